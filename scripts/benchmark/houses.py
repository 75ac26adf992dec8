"""Scores `sfd curves` on generated roofs, as a laser in an aircraft sees them. Edges and corners include the rims."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

Array = NDArray[np.float64]

DENSITY, NOISE = 20, 0.03
EDGE_TOLERANCE, CORNER_TOLERANCE = 0.3, 0.5
STEP = 0.05


@dataclass
class Block:
    """A roof over the rectangle `x0 x1 y0 y1`: the lowest of some planes `z = a x + b y + c`."""

    box: tuple[float, float, float, float]
    planes: list[tuple[float, float, float]]


def house(random: np.random.Generator) -> list[Block]:
    """A gabled or hipped roof, and at random a dormer, a chimney and a lower annex."""
    x, y, slope = random.uniform(5, 8), random.uniform(3.5, 5), np.tan(np.radians(random.uniform(25, 45)))
    ridge, is_hipped = 5 + slope * y, random.random() < 0.5
    hips = [(side * slope, 0.0, 5 + slope * x) for side in (-1, 1) if is_hipped]
    blocks = [Block((-x, x, -y, y), [(0, slope, ridge), (0, -slope, ridge), *hips])]
    if random.random() < 0.5:
        middle, half, front = random.uniform(-0.3, 0.3), random.uniform(1, 1.4), random.uniform(0.6, 0.9) - y
        top = min(ridge + slope * front + 0.6 * half + 0.8, ridge - 0.3)
        gable = [(side * 0.6, 0.0, top - side * 0.6 * middle) for side in (-1, 1)]
        blocks.append(Block((middle - half, middle + half, front, 0), gable))
    if random.random() < 0.5:
        at, width, depth = random.uniform(-1, 0), random.uniform(0.7, 1.2), random.uniform(0.7, 1.2)
        blocks.append(Block((at, at + width, 1, 1 + depth), [(0, 0, ridge + 0.5)]))
    if random.random() < 0.5:
        start, fall = random.uniform(0.8 - y, -1), random.choice([0, 0.2])
        box = x, x + random.uniform(2.5, 4), start, start + random.uniform(3, y + 0.2)
        blocks.append(Block(box, [(-fall, 0, 3.5 + fall * x)]))
    return blocks


def seen(blocks: list[Block], places: Array) -> tuple[Array, NDArray[np.int64]]:
    """The height and the number of the plane that is on top at each place, or -1."""
    height, plane, first = np.full(len(places), -np.inf), np.full(len(places), -1), 0
    x, y = places.T
    for block in blocks:
        own = np.c_[places, np.ones(len(places))] @ np.transpose(block.planes)
        x0, x1, y0, y1 = block.box
        above = (x0 < x) & (x < x1) & (y0 < y) & (y < y1) & (own.min(1) > height)
        height[above], plane[above] = own.min(1)[above], first + own.argmin(1)[above]
        first += len(block.planes)
    return height, plane


def truth(blocks: list[Block]) -> tuple[Array, Array]:
    """Every side of what shows of each plane, as segments, and the places where those turn."""
    planes = np.concatenate([block.planes for block in blocks])
    lines = [np.array([rank < 2, rank >= 2, -at], float) for block in blocks for rank, at in enumerate(block.box)]
    lines += [a - b for a, b in combinations(planes, 2) if np.any(a[:2] != b[:2])]
    segments = {}
    for line in (line / np.hypot(*line[:2]) for line in lines):
        across, along = line[:2], np.array([-line[1], line[0]])
        start = -line[2] * across
        cuts = [-(other[:2] @ start + other[2]) / slant for other in lines if abs(slant := other[:2] @ along) > 1e-9]
        for span in pairwise(np.unique(np.round(cuts, 7))):
            ends = start + np.outer(span, along)
            beside = seen(blocks, ends.mean(0) + np.outer([-1e-6, 1e-6], across))[1]
            for plane in planes[beside[(beside >= 0) & (beside != beside[::-1])]] if np.ptp(span) > 1e-4 else []:
                segment = np.c_[ends, np.c_[ends, [1, 1]] @ plane]
                segments[tuple(sorted(map(tuple, segment.round(3) + 0.0)))] = segment
    leaving: dict[tuple[float, ...], list[Array]] = {}
    for ends, (a, b) in segments.items():
        for end in ends:
            leaving.setdefault(end, []).append((b - a) / np.linalg.norm(b - a))
    corners = [end for end, ways in leaving.items() if np.abs(np.dot(ways, ways[0])).min() < 0.99]
    return np.array(list(segments.values())), np.array(corners)


def scan(blocks: list[Block], random: np.random.Generator, sag: float = 0.0) -> Array:
    """The main roof's ridge and the middles of its rafters each hang by `sag`."""
    places = random.uniform(-15, 15, (900 * DENSITY, 2))
    height, plane = seen(blocks, places)
    x, y = np.minimum(abs(places) / blocks[0].box[1::2], 1).T
    height -= sag * ((1 - x**2) * (1 - y) + np.sin(np.pi * y)) * (x < 1)
    points = np.c_[places, height][plane >= 0]
    return points + random.normal(0, NOISE, points.shape)


def marks(segments: Array) -> Array:
    """Points along the segments, each of which stands for about the same length."""
    counts = np.round(np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1) / STEP).astype(int)
    runs = [a + np.outer((np.arange(count) + 0.5) / max(count, 1), b - a) for (a, b), count in zip(segments, counts)]
    return np.concatenate([np.empty((0, 3)), *runs])


def agreement(found: Array, true: Array, tolerance: float) -> list[int]:
    """How many were found and are right, and how many are true and were found."""
    right, recalled = (int((cKDTree(b).query(a)[0] < tolerance).sum()) for a, b in ((found, true), (true, found)))
    return [len(found), right, len(true), recalled]


def counts(blocks: list[Block], result: Path) -> list[list[int]]:
    (segments, corners), found = truth(blocks), json.loads(result.read_text())
    runs = [curve["points"] + curve["points"][: curve["closed"]] for curve in found["curves"]]
    traced = np.reshape([pair for run in runs for pair in pairwise(run)], (-1, 2, 3))
    turns = np.reshape(found["corners"] + found["boundary_corners"], (-1, 3))
    return [agreement(marks(traced), marks(segments), EDGE_TOLERANCE), agreement(turns, corners, CORNER_TOLERANCE)]


def report(totals: NDArray[np.int64]) -> None:
    for name, (found, right, true, recalled) in zip(("edges", "corners"), totals):
        precision, recall = 100 * right / found, 100 * recalled / true
        print(f"{name}: F {2 / (1 / precision + 1 / recall):.1f}, precision {precision:.1f}, recall {recall:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sfd", default="sfd")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--first", type=int, default=0, help="the first seed; those from 1000 up were used for tuning")
    parser.add_argument("--sag", type=float, default=0.0, help="how far ridges and rafters hang, in metres")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clouds, results, houses = Path(scratch) / "clouds", Path(scratch) / "results", {}
        clouds.mkdir()
        for seed in range(arguments.first, arguments.first + arguments.count):
            random = np.random.default_rng(seed)
            houses[seed] = house(random)
            np.save(clouds / f"{seed}.npy", scan(houses[seed], random, arguments.sag))
        command = [arguments.sfd, "curves", clouds, "--out", results, "--not-degrees", "--quiet"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        report(np.sum([counts(blocks, results / f"{seed}.json") for seed, blocks in houses.items()], 0))


if __name__ == "__main__":
    main()
