"""Height fields with fine detail, which is no noise, and with rounded heights, which are. Lengths are in spacings."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, map_coordinates

from sheet import Sheet, rolled, scaled
from truth import Floats

# From places, as complex numbers, to heights.
Height = Callable[[np.ndarray], Floats]

# The grid on which creases are looked for, and on which a surface is blurred.
FINE = 0.3


def lattice(side: float, step: float) -> np.ndarray:
    run = np.arange(0, side, step)
    return run[:, None] + 1j * run


def normals(height: Height, at: np.ndarray) -> Floats:
    here = height(at)
    upward = np.stack([(here - height(at + 1e-5)) * 1e5, (here - height(at + 1e-5j)) * 1e5, np.ones_like(here)], -1)
    return upward / np.linalg.norm(upward, axis=-1, keepdims=True)


def lifted(height: Height, at: np.ndarray) -> Floats:
    return np.c_[at.real, at.imag, height(at)]


def creases_of(height: Height, side: float) -> Floats:
    """Where the normal jumps by over 18°, found by bisection between a fine grid's points."""
    grid, found, limit = lattice(side, FINE) + 0.01 + 0.02j, [], np.cos(np.radians(18))
    upward = normals(height, grid)
    for step, before, after in (FINE, np.s_[:-1], np.s_[1:]), (FINE * 1j, np.s_[:, :-1], np.s_[:, 1:]):
        jumps = (upward[before] * upward[after]).sum(-1) < limit
        at, first, second = grid[before][jumps], upward[before][jumps], upward[after][jumps]
        for halving in range(1, 5):
            is_before = (normals(height, at + step / 2**halving) * (first - second)).sum(-1) > 0
            at = at + is_before * step / 2**halving
        found.append(at[(normals(height, at) * normals(height, at + step / 16)).sum(-1) < limit])
    return lifted(height, np.concatenate(found))


def scanned(height: Height, side: float, blur: float, sigma: float, pattern: str, random: Generator) -> Sheet:
    """Sampled evenly by `area`, or from above at `random` or on a `grid`. The noise is as blurred as the surface."""
    at = lattice(side, 1).ravel() if pattern == "grid" else random.uniform(0, side, (int(side**2), 2)) @ [1, 1j]
    if pattern == "area":
        at = random.uniform(0, side, (int(6 * side**2), 2)) @ [1, 1j]
        at = at[random.random(len(at)) < 1 / (6 * normals(height, at)[:, 2])]
    clean = lifted(height, at)
    points = clean + random.normal(0, sigma, clean.shape)
    if blur:
        raster = gaussian_filter(height(lattice(side + 1, FINE)), blur / FINE, mode="nearest")
        bumps = gaussian_filter(random.normal(size=raster.shape), blur / FINE)
        points = np.c_[clean[:, :2], map_coordinates(raster + sigma * bumps / bumps.std(), clean.T[:2] / FINE, order=1)]
    rim = np.minimum(clean[:, :2], side - clean[:, :2]).min(1) < 1
    return Sheet(clean, points, creases_of(height, side), rim, np.zeros_like(rim), noise=sigma, blur=blur)


def relief(random: Generator) -> Sheet:
    """Grooves, threads, flutes, knurls, ornament or lettering, on a plane or a cylinder."""
    side, width = scaled(random, 70, 130), scaled(random, 1.9, 6)
    pattern = random.choice(["area", "random", "grid"], p=[0.5, 0.25, 0.25])
    angle = np.radians(random.uniform(25, 75 if pattern == "area" else 60))
    run, slope = width * np.cos(angle) * random.uniform(0.9, 1.5), np.tan(angle)
    floor, crest = width * random.uniform(1, 2.2, 2) * (random.random(2) < 0.7)
    period, heading = floor + crest + 2 * run, np.exp(1j * random.uniform(0, np.pi) * (random.random() < 0.7))
    tile, skew = period * random.integers(2, 7) + 4, np.exp(1j * random.uniform(0.8, 1.6))

    def wave(across: Floats) -> Floats:
        return slope * (abs(across % period - period / 2) - floor / 2).clip(0, run)

    def within(at: np.ndarray) -> np.ndarray:
        return at.real % tile + 1j * (at.imag % tile) - tile * (0.5 + 0.5j)

    ends = random.integers(-1, 2, (random.integers(2, 6), 2, 2)) @ [0.3 * tile, 0.3j * tile]

    def from_strokes(at: np.ndarray) -> Floats:
        along = [((at - a) * np.conj(b - a)).real / max(abs(b - a) ** 2, 1e-9) for a, b in ends]
        return np.min([abs(at - a - (b - a) * share.clip(0, 1)) for (a, b), share in zip(ends, along)], 0)

    designs: list[Height] = [
        lambda at: wave(at.real),
        lambda at: np.minimum(wave(at.real), wave((at * skew).real)),
        lambda at: wave(abs(within(at))),
        lambda at: wave(np.maximum(abs(within(at).real), abs(within(at).imag))),
        lambda at: slope * (from_strokes(within(at)) - floor / 2).clip(0, run),
        lambda at: 0.5 * width * slope.clip(max=1.2) * abs(np.sin(at.real / width)),
        # Smooth, since its tightest radius is four spacings or more.
        lambda at: width**2 / max(4, 2 * width) * np.sin(at.real / width),
    ]
    design = designs[random.choice(7, p=[0.2, 0.15, 0.13, 0.15, 0.2, 0.1, 0.07])]
    sign, reach = random.choice([-1, 1]), side * random.choice([random.uniform(0.2, 0.45), 9])

    def height(at: np.ndarray) -> Floats:
        at = (at - side * (0.5 + 0.5j)) * heading
        return sign * np.minimum(design(at), slope * (reach - np.maximum(abs(at.real), abs(at.imag))).clip(0))

    blur = width * random.uniform(0.12, 0.3) * (random.random() < 0.35)
    sigma = scaled(random, 0.01, 0.07 * width) * (random.random() < 0.75)
    sheet = scanned(height, side, blur, sigma, pattern, random)
    if random.random() < 0.35:
        radius = max(side / 6, 5 * slope * run) * scaled(random, 1, 3)
        sheet.clean, sheet.points, sheet.creases = (
            rolled(own, radius) for own in (sheet.clean, sheet.points, sheet.creases)
        )
    return sheet


def low_step(random: Generator) -> Sheet:
    """A lap joint or a raised panel, as a camera that blurs sees it, or sampled evenly."""
    side, is_image = scaled(random, 90, 170), random.random() < 0.7
    blur = random.uniform(0.7, 2) * is_image
    rise = max(blur, 0.9) * random.uniform(2, 4.5)
    run, heading = rise * random.uniform(0.2, 0.8), np.exp(1j * random.uniform(0, np.pi) * (random.random() < 0.6))
    half, tilt = side * random.uniform(0.15, 0.4, 2) * random.choice([1, 9], 2), random.normal(0, 0.15, 2) @ [1, 1j]
    half[0], centre = min(half[0], 0.4 * side), side * (random.uniform(0.3, 0.7, 2) @ [1, 1j])

    def height(at: np.ndarray) -> Floats:
        own = (at - centre) * heading
        inside = np.minimum(half[0] - abs(own.real), half[1] - abs(own.imag))
        return rise * (inside / max(run, 0.7)).clip(0, 1) + (at * tilt).real

    return scanned(height, side, blur, rise * scaled(random, 0.01, 0.13), "grid" if is_image else "area", random)


def terrain(random: Generator) -> Sheet:
    """Smooth hills on a grid, with heights in whole units."""
    side, step = scaled(random, 100, 200), scaled(random, 0.4, 1.5)
    waves = random.normal(size=(4, 2)) @ [1, 1j] / scaled(random, 15, 80)
    heights, phases = scaled(random, 0.02, 0.2) / abs(waves), random.uniform(0, 7, 4)
    clean = lifted(lambda at: np.sin(np.outer(at, waves).real + phases) @ heights, lattice(side, 1).ravel())
    points = np.c_[clean[:, :2], (clean[:, 2] / step).round() * step]
    rim = np.minimum(clean[:, :2], clean[:, :2].max(0) - clean[:, :2]).min(1) < 1
    return Sheet(clean, points, np.zeros((0, 3)), rim, np.zeros_like(rim), noise=0.8 * step)
