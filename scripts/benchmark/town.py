"""Writes an airborne survey of a generated town as LAZ: `town.py POINTS strips|shuffled OUT.laz`."""

import sys
from collections.abc import Iterator

import laspy
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# In metres. Each lot has a house, and every other one a tree. The ground is level in the west, and rolls beyond.
LOT, NOISE, SWATH = 48.0, 0.02, 300.0
DENSITY = 10
OVERLAP = 0.15
BATCH = 1_000_000
ORIGIN = np.array([500_000.0, 5_400_000.0, 0.0])


def drawn(lots: NDArray[np.int64], salt: int) -> Array:
    """For each lot, a number from 0 to 1 that is always the same."""
    bits = (lots[:, 0] * 73_856_093 + lots[:, 1] * 19_349_663 + salt * 83_492_791).astype(np.uint64)
    for factor in 0xBF58476D1CE4E5B9, 0x94D049BB133111EB:
        bits = (bits ^ bits >> np.uint64(29)) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


def terrain(places: Array) -> Array:
    return 50 + 3 * np.sin(np.maximum(places[:, 0] - 400, 0) / 170) * np.cos(places[:, 1] / 230)


def heights(places: Array, random: np.random.Generator) -> Array:
    lots = np.floor(places / LOT).astype(np.int64)
    centres = (lots + 0.5) * LOT
    local, turn = places - centres, np.pi * drawn(lots, 0)
    along = np.abs(local[:, 0] * np.cos(turn) + local[:, 1] * np.sin(turn))
    across = np.abs(local[:, 1] * np.cos(turn) - local[:, 0] * np.sin(turn))
    length, width, slope = 5 + 3 * drawn(lots, 1), 3.5 + 1.5 * drawn(lots, 2), 0.45 + 0.5 * drawn(lots, 3)
    rise = np.where(drawn(lots, 4) < 0.5, np.minimum(length - along, width - across), width - across)
    ground = terrain(places)
    height = np.where((along < length) & (across < width), terrain(centres) + 5 + slope * rise, ground)
    crown = 2.2**2 - ((local - 9.5) ** 2).sum(1)
    in_tree = (crown > 0) & (drawn(lots, 5) < 0.5) & (random.random(len(places)) < 0.8)
    leaves = ground + 6 + np.sqrt(np.abs(crown)) * random.uniform(-1, 1, len(places))
    return np.where(in_tree, leaves, height) + random.normal(0, NOISE, len(places))


def batches(count: int, order: str, random: np.random.Generator) -> Iterator[Array]:
    """Places in the order of their rows. Strips are flown there and back, and overlap."""
    side = np.sqrt(count / DENSITY)
    strips = max(round(side / SWATH), 1)
    for first in range(0, count, BATCH):
        rows = np.arange(first, min(first + BATCH, count))
        strip, share = np.divmod((rows / count if order == "strips" else random.random(len(rows))) * strips, 1)
        across = strip + random.uniform(-OVERLAP / 2, 1 + OVERLAP / 2, len(rows))
        yield side * np.c_[np.where(strip % 2, 1 - share, share), across / strips]


def write(count: int, order: str, path: str) -> None:
    random, header = np.random.default_rng(0), laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets, first = np.full(3, 0.001), ORIGIN, 0
    with laspy.open(path, "w", header=header) as file:
        for places in batches(count, order, random):
            points = laspy.ScaleAwarePointRecord.zeros(len(places), header=header)
            points.x, points.y, points.z = (np.c_[places, heights(places, random)] + ORIGIN).T
            points.intensity = random.integers(0, 4096, len(places))
            points.gps_time = 1e-5 * (first + np.arange(len(places)))
            points.return_number[:] = points.number_of_returns[:] = 1
            file.write_points(points)
            first += len(places)


if __name__ == "__main__":
    write(int(sys.argv[1]), sys.argv[2], sys.argv[3])
