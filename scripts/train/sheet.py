"""A generated cloud with its truth. Lengths are in spacings."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from truth import Floats

Flags = NDArray[np.bool_]


@dataclass
class Sheet:
    clean: Floats
    points: Floats
    creases: Floats
    rim: Flags
    clutter: Flags
    gap: float = 1.0  # between scan lines
    noise: float = 0.0
    blur: float = 0.0
    gaps: Floats | None = None  # in place of `gap`, where it varies


def scaled(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def rolled(points: Floats, radius: float) -> Floats:
    """Bent about the y axis, so that z points outwards."""
    x, y, z = points.T
    return np.c_[(radius + z) * np.sin(x / radius), y, (radius + z) * np.cos(x / radius)]


def tables(sheet: Sheet, random: Generator) -> tuple[Floats, Floats]:
    """The cloud and its resolution as a prepared set holds them. One in five also gets points all around it."""
    band = max(1, sheet.gap / 2)
    away, nearest = cKDTree(sheet.creases).query(sheet.clean, distance_upper_bound=4 * band)
    offsets = np.r_[sheet.creases, np.full((1, 3), np.nan)][nearest] - sheet.points
    cloud = np.c_[sheet.points, offsets, sheet.rim & (away > band), away <= band]
    count = int(scaled(random, 3, 400)) if random.random() < 0.2 else 0
    reach = np.ptp(sheet.points, axis=0).max() * scaled(random, 0.6, 12)
    strays = sheet.points.mean(0) + random.uniform(-reach, reach, (count, 3))
    cloud = np.r_[cloud, np.c_[strays, np.full((count, 3), np.nan), np.zeros((count, 2))]]
    resolution = np.c_[
        np.tile([sheet.gap, sheet.noise, sheet.blur], (len(cloud), 1)), np.r_[sheet.clutter, np.ones(count)]
    ]
    if sheet.gaps is not None:
        resolution[: len(sheet.gaps), 0] = sheet.gaps
    return cloud, resolution
