"""Writes a prepared set of plain shapes with one defect each, which scenes hold too seldom to teach.

Lengths are in spacings.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_dilation, gaussian_filter
from scipy.spatial.transform import Rotation

from reliefs import low_step, relief, terrain
from sheet import Sheet, rolled, scaled, tables
from truth import Floats


def folds(random: Generator, low: float, high: float) -> tuple[Floats, Floats]:
    """Where a profile folds and by how many degrees: at creases, and at shallow folds, facets and fillets, which are
    smooth. None comes within 2° of the limit of 18°."""
    places, turns, heading = [low], [0.0], 0.0
    for _ in range(random.integers(0, 5)):
        kind, radius = (
            random.choice(["crease", "shallow", "facets", "fillet"], p=[0.45, 0.25, 0.2, 0.1]),
            scaled(random, 3, 20),
        )
        count, turn, width = {
            "crease": (1, scaled(random, 20, 120), 0.0),
            "shallow": (1, 18 - scaled(random, 2, 16), 0.0),
            "facets": (int(random.integers(3, 12)), random.uniform(5, 14), scaled(random, 3, 30)),
            "fillet": (int(random.integers(30, 100)), 1.0, radius * np.pi / 180),
        }[kind]
        start, turn = places[-1] + random.uniform(4, 4 + (high - low) / 2), -turn if heading > 0 else turn
        places, turns = places + list(start + width * np.arange(count)), turns + [turn] * count
        heading += turn * count
    return np.array(places), np.array(turns)


def folded(random: Generator) -> Sheet:
    """A rectangle, sampled at random, on a grid or in lines, and then folded and bent."""
    count, aspect = scaled(random, 1500, 40_000), scaled(random, 0.5, 2)
    sides = np.sqrt(count * np.array([aspect, 1 / aspect]))
    pattern = random.choice(["random", "grid", "lines"], p=[0.55, 0.2, 0.25])
    gap = min(scaled(random, 1, 10), sides[1] / 12) if pattern == "lines" else 1.0
    if pattern == "random":
        flat = random.uniform(0, sides, (int(count), 2))
    else:
        flat = np.stack(np.meshgrid(np.arange(0, sides[0], 1 / gap), np.arange(0, sides[1], gap)), -1).reshape(-1, 2)
    turn = random.choice([0, np.pi / 2, random.uniform(0, np.pi)], p=[0.2, 0.2, 0.6])
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    across = flat @ axes[:, 0]
    places, turns = folds(random, across.min(), across.max())
    headings = np.radians(np.cumsum(turns) - np.cumsum(turns).mean())
    knots = np.r_[places, places[-1] + 2 * sides.sum()]
    profile = np.r_[0, np.cumsum(np.diff(knots) * np.exp(1j * headings))]
    bend = random.normal(0, 0.5, 2) / sides * (random.random() < 0.25)

    def lifted(flat: Floats) -> Floats:
        across, along = (flat @ axes).T
        section = np.interp(across, knots, profile)
        return np.c_[section.real, along, section.imag + (flat - sides / 2) ** 2 @ bend]

    low, high, run = flat.min(0), flat.max(0), np.arange(-sides.sum(), sides.sum(), 0.1)
    lines = np.stack(np.meshgrid(places[abs(turns) > 18], run), -1).reshape(-1, 2) @ axes.T
    creases, points = lifted(lines[((low <= lines) & (lines <= high)).all(1)]), lifted(flat)
    rim = (np.minimum(flat - low, high - flat) < max(1, gap / 2)).any(1)
    return with_defect(Sheet(points, points, creases, rim, np.zeros(len(flat), bool), gap), random)


def with_defect(sheet: Sheet, random: Generator) -> Sheet:
    """Noise on all axes or in height alone, rounded coordinates, near-duplicates, or nothing."""
    defect, count = (
        random.choice(["none", "noise", "rounding", "repeats"], p=[0.25, 0.45, 0.22, 0.08]),
        len(sheet.clean),
    )
    if defect == "noise":
        sigma, axes = min(scaled(random, 0.05, 6), count**0.5 / 40), [1, 1, 1] if random.random() < 0.5 else [0, 0, 1]
        return replace(sheet, points=sheet.clean + random.normal(0, sigma, (count, 3)) * axes, noise=sigma)
    if defect == "rounding":
        step, turn = random.uniform(0.2, 2), Rotation.from_rotvec(random.normal(0, random.choice([0.03, 0.1, 1]), 3))
        # Terraces hide more than white noise of the same size does.
        return replace(
            sheet, points=turn.inv().apply((turn.apply(sheet.clean) / step).round() * step), noise=0.8 * step
        )
    if defect == "repeats" and count < 12_000:
        rows = np.repeat(np.arange(count), random.choice([2, 3, 4, 8, 30 if count < 2500 else 2]))
        points = sheet.clean[rows] + random.normal(0, scaled(random, 0.002, 0.13), (len(rows), 3))
        return Sheet(
            sheet.clean[rows], points, sheet.creases, sheet.rim[rows], sheet.clutter[rows], max(sheet.gap, 1.6)
        )
    return sheet


def cards(random: Generator) -> Sheet:
    """A depth image of cards before a wall, blurred across the jumps so that mixed pixels join them."""
    size, distance = random.integers(80, 200, 2), scaled(random, 250, 1000)
    pixels = np.stack(np.meshgrid(*(np.arange(side) - side / 2 for side in size), indexing="ij"), -1)
    depth, layer = distance + pixels @ random.normal(0, 0.2, 2), np.zeros(size, int)
    for number in range(1, random.integers(2, 4)):
        turn = random.uniform(0, np.pi) * (random.random() < 0.6)
        own = (pixels - random.uniform(-0.3, 0.3, 2) * size) @ [
            [np.cos(turn), -np.sin(turn)],
            [np.sin(turn), np.cos(turn)],
        ]
        inside = (
            np.linalg.norm(own / (random.uniform(0.1, 0.3, 2) * size), random.choice([2, np.inf, np.inf]), axis=-1) < 1
        )
        depth[inside] = (depth.min() * (1 - scaled(random, 0.05, 0.3)) + own @ random.normal(0, 0.15, 2))[inside]
        layer[inside] = number
    blur, sigma = random.uniform(0.4, 2), scaled(random, 0.02, 0.6)
    mixed = gaussian_filter(depth, blur, mode="nearest")
    clutter = abs(mixed - depth) > 1.5
    rim = binary_dilation(np.pad(clutter | (np.hypot(*np.gradient(layer)) > 0), 1, constant_values=True))[1:-1, 1:-1]
    rays = np.c_[pixels.reshape(-1, 2) / distance, np.ones(depth.size)]
    clean, points = rays * mixed.reshape(-1, 1), rays * (mixed + random.normal(0, sigma, size)).reshape(-1, 1)
    return Sheet(clean, points, np.zeros((0, 3)), (rim & ~clutter).ravel(), clutter.ravel(), noise=sigma)


def volume(random: Generator) -> Sheet:
    """A box or a ball that is filled with points."""
    points = random.uniform(-1, 1, (int(scaled(random, 1500, 30_000)), 3))
    if random.random() < 0.5:
        points = points[np.linalg.norm(points, axis=1) < 1]
    points *= random.uniform(0.5, 1, 3) * len(points) ** (1 / 3)
    return Sheet(points, points, np.zeros((0, 3)), np.zeros(len(points), bool), np.ones(len(points), bool))


def overlaid(random: Generator) -> Sheet:
    """A surface whose points were each read twice, or two scans of it that are not quite aligned."""
    sheet = folded(random)
    while sheet.noise or sheet.gap > 1 or len(sheet.clean) > 20_000:
        sheet = folded(random)
    if random.random() < 0.5:
        clean, rim = np.tile(sheet.clean, (2, 1)), np.tile(sheet.rim, 2)
        points = clean + random.normal(0, scaled(random, 0.005, 0.1), clean.shape)
        return Sheet(clean, points, sheet.creases, rim, np.zeros_like(rim), gap=1.6)
    shift = random.normal(0, scaled(random, 0.03, 0.2), 3)
    points = sheet.clean + np.outer(random.choice([-0.5, 0.5], len(sheet.clean)), shift)
    return replace(sheet, points=points, noise=float(np.linalg.norm(shift)) / 3)


def walls(random: Generator) -> Sheet:
    """Two close walls, which are no noise: a plate or a tube, whose narrow sides are there or not."""
    side, is_closed, is_tube = scaled(random, 35, 120), random.random() < 0.6, random.random() < 0.5
    size = np.array([side * scaled(random, 0.6, 1.6), side, random.uniform(0.4, 3)])
    areas = np.repeat(size.prod() / size * [is_closed and not is_tube, is_closed, 1], 2)
    face = random.choice(6, int(areas.sum()), p=areas / areas.sum())
    points = random.uniform(0, size, (len(face), 3))
    if random.random() < 0.5:
        # A mesher gives each wall a lattice of its own.
        for wall in 4, 5:
            rows = np.flatnonzero(face == wall)
            columns = round((len(rows) * size[0] / size[1]) ** 0.5 * random.uniform(0.93, 1.07))
            line, column = np.divmod(np.arange(len(rows)), columns)
            points[rows, :2] = (
                np.c_[(column + line % 2 * random.choice([0, 0.5])) / columns, line / line[-1]] * size[:2]
            )
    points[np.arange(len(face)), face // 2] = face % 2 * size[face // 2]
    run = np.linspace(0, 1, int(5 * size.max()))
    edges = [
        np.roll(np.c_[run, np.full((len(run), 2), corner)], axis, 1) * size
        for axis in ([0] if is_tube else [0, 1])
        for corner in np.ndindex(2, 2)
    ]
    at_end = np.minimum(points, size - points)[:, int(is_tube) : 2].min(1) < 1
    creases = np.concatenate(edges)[: None if is_closed else 0]
    if is_tube:
        points, creases = (rolled(own, size[0] / (2 * np.pi)) for own in (points, creases))
    sigma = scaled(random, 0.01, 0.15) * (random.random() < 0.4)
    noisy = points + random.normal(0, sigma, points.shape)
    return Sheet(points, noisy, creases, at_end & (not is_closed), np.zeros_like(at_end), noise=sigma)


def plate(random: Generator) -> Sheet:
    """A thin part whose narrow sides have far more than their share of the points. It has no noise yet."""
    size = np.array([scaled(random, 0.5, 2), 1, scaled(random, 0.015, 0.1)])
    areas = np.repeat((size.prod() / size) ** random.uniform(0, 0.6), 2)
    face = random.choice(6, int(random.uniform(5000, 12_000)), p=areas / areas.sum())
    size *= (2 * len(face) * areas[5] / areas.sum() / size[0]) ** 0.5
    points = random.uniform(0, size, (len(face), 3))
    points[np.arange(len(face)), face // 2] = face % 2 * size[face // 2]
    none = np.zeros(len(face), bool)
    return Sheet(points, points, points[face < 4], none, none)


def rings(random: Generator) -> Sheet:
    """A ceiling over a rotating laser, whose rings crowd towards the middle."""
    count, widest = int(random.integers(16, 80)), random.uniform(0.7, 1.3)
    around = int(min(scaled(random, 200, 1500), 35_000 / count))
    radii = count / widest * np.tan(widest * (np.arange(count) + random.uniform(0.3, 3)) / (count + 3))
    flat = np.outer(radii, np.exp(2j * np.pi * np.arange(around) / around)).ravel()
    clean, sigma = np.c_[flat.real, flat.imag, np.zeros(len(flat))], scaled(random, 0.02, 0.4)
    gaps = np.maximum(np.gradient(radii), 2 * np.pi * radii / around).repeat(around)
    points, rim = clean + random.normal(0, sigma, clean.shape), np.arange(len(flat)) >= len(flat) - around
    return Sheet(clean, points, np.zeros((0, 3)), rim, np.zeros(len(flat), bool), noise=sigma, gaps=gaps)


def slope(random: Generator) -> Sheet:
    """A gentle slope, with rounded coordinates or with deep noise."""
    side, step, sigma = scaled(random, 60, 170), random.uniform(0.8, 2), random.uniform(1.3, 3)
    flat = random.uniform(0, side, (int(side**2), 2))
    clean, rim = np.c_[flat, flat @ random.normal(0, 0.05, 2)], np.minimum(flat, side - flat).min(1) < 1
    sheet = Sheet(
        clean, clean + random.normal(0, sigma, clean.shape), np.zeros((0, 3)), rim, np.zeros_like(rim), noise=sigma
    )
    return sheet if random.random() < 0.6 else replace(sheet, points=(clean / step).round() * step, noise=0.8 * step)


# Each mix's kinds, with their shares.
MIXES = {
    "plain": {folded: 0.84, cards: 0.11, volume: 0.05},
    "rare": {overlaid: 0.15, walls: 0.25, volume: 0.13, rings: 0.14, slope: 0.17, terrain: 0.16},
    "detail": {relief: 0.75, low_step: 0.25},
    "plates": {plate: 1.0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--mix", choices=MIXES, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    level, lists = arguments.out / "noise_none", arguments.out / "train_test_split"
    # Without a resolution the clouds are parts, which get fresh noise.
    folders = [level] if arguments.mix == "plates" else [level, level / "resolution"]
    for folder in *folders, lists:
        folder.mkdir(parents=True)
    random, names = np.random.default_rng(arguments.seed), [f"{number:06}" for number in range(arguments.count)]
    kinds, shares = zip(*MIXES[arguments.mix].items())
    for name in names:
        make = kinds[random.choice(len(kinds), p=shares)]
        for folder, table in zip(folders, tables(make(random), random)):
            np.save(folder / name, table.astype(np.float32))
    held_out = arguments.count // 10
    for split, ids in ("train", names[held_out:]), ("val", names[:held_out]), ("test", []):
        (lists / f"shuffled_{split}_file_list.json").write_text(json.dumps(ids))
    recipe = {"points": 2_000_000, "noise": ["none"], "sampling": "scan" if folders[1:] else "surface", "seed": 0}
    manifest = {"format": 1, "source": "sheets", "recipe": recipe, "finished": True}
    (arguments.out / "sfd-dataset.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    main()
