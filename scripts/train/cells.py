"""A cloud's cells as the selector sees them, and what it should say about each."""

import io
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from truth import Cloud, Floats

ABSENT = 2**32 - 1
# What a clean level needs is this many doublings below its spacing. Beyond either end, the exact figure is of no use.
FEWEST, MOST = -0.62, 1.7
# A part's own walls are as close together as noise is deep, so noise is no reason to leave it fewer points than this.
PART_POINTS = 10_000
# Fine detail looks much like foliage, and taking it for that loses a part's creases for good.
PART_CLUTTER_WEIGHT = 4
# Noise reads no higher than this many spacings, and each level's means keep about this share of it.
DEEPEST, KEPT = 0.6, 0.75
# The statistic that holds the fourth root of the residual of a plane through 17 points.
RESIDUAL = 2


@dataclass
class Cells:
    """All levels from 1 up, one after another."""

    statistics: NDArray[np.floating]
    neighbours: NDArray[np.int32]
    parents: NDArray[np.int32]  # -1 for none
    depths: NDArray[np.int8]
    targets: NDArray[np.float32]  # doublings, clutter, feature, noise
    weights: NDArray[np.float32]


def describe(program: Path, points: Floats, *flags: str) -> tuple[Any, Any, list[list[Any]]]:
    """What the `cells` example writes: the rows' indices, level 0's parents, and six arrays for each further level."""
    written = subprocess.run([program, *flags], input=points.tobytes(), stdout=subprocess.PIPE, check=True).stdout
    stream, arrays = io.BytesIO(written), []
    while stream.tell() < len(written):
        arrays.append(np.load(stream))
    return arrays[0], arrays[1], [arrays[first : first + 6] for first in range(2, len(arrays), 6)]


def joined(levels: list[list[Any]]) -> Cells:
    """Without targets."""
    _, neighbours, parents, statistics, _, _ = zip(*levels)
    starts = np.cumsum([0, *map(len, parents)])
    above = [np.where(own == ABSENT, -1, own.astype(int) + start) for own, start in zip(parents, starts[1:])]
    return Cells(
        statistics=np.concatenate(statistics).reshape(starts[-1], -1),
        neighbours=np.concatenate([own + start for own, start in zip(neighbours, starts)]).astype(np.int32),
        parents=np.concatenate(above).astype(np.int32),
        depths=np.repeat(np.arange(len(levels), dtype=np.int8), np.diff(starts)),
        targets=np.zeros((starts[-1], 4), np.float32),
        weights=np.zeros((starts[-1], 4), np.float32),
    )


def labelled(program: Path, cloud: Cloud) -> Cells:
    indices, parents, levels = describe(program, cloud.points)
    cells, owners = joined(levels), indices
    values = np.c_[np.ones(len(owners)), cloud.resolution, cloud.noise, cloud.clutter]
    trees = [cKDTree(points, balanced_tree=False, compact_nodes=False) for points in (cloud.creases, cloud.rims)]
    for depth, (centres, _, above, _, spacings, _) in enumerate(levels):
        finer, owners = len(parents), parents[owners]
        owners, values, parents = owners[owners != ABSENT], values[owners != ABSENT], above
        rows, *sums = (np.bincount(owners, column, len(centres)) for column in values.T)
        resolution, noise, clutter = (total / rows for total in sums)

        doublings = np.log2(np.maximum(resolution / spacings, 2 ** (FEWEST - depth)))
        if cloud.is_part:
            # A level that noise has called for is not narrowed for having few points.
            doublings = np.minimum(doublings, max(0.5 * np.log2(finer / PART_POINTS), 0.3 if depth else FEWEST))
        # A finer level may hand on to this one by mistake, and then it must stop here.
        is_reached = (doublings > -1.2) | (clutter > 0.5) & (depth < 3)
        is_worked = is_reached & (doublings < 1.0)

        reach = np.maximum(2.6 * spacings, 0.9 * resolution)[is_worked]
        limit = np.percentile(reach, 99) if is_worked.any() else 0
        to_crease, to_rim = (tree.query(centres[is_worked], distance_upper_bound=limit)[0] for tree in trees)
        feature = np.zeros(len(centres))
        feature[is_worked] = (to_crease < reach) | (to_rim < 0.7 * reach)

        # Only the noise that shows between neighbours counts, and not that of wide bumps.
        residual = cells.statistics[cells.depths == depth, RESIDUAL] ** 4
        noise = np.minimum(DEEPEST * np.tanh(noise * KEPT**depth / spacings / DEEPEST), 1.3 * residual)

        # Coarse levels have few cells, and large clouds many, but each is one example of a scale.
        weight = len(centres) ** -0.5 * (len(centres) > 100)
        cells.targets[cells.depths == depth] = np.c_[doublings.clip(FEWEST, MOST), clutter, feature, noise]
        on_surface = is_worked & (clutter < 0.5)
        cells.weights[cells.depths == depth] = weight * np.c_[is_reached, is_worked, on_surface, on_surface]
    cells.weights[:, 1] *= PART_CLUTTER_WEIGHT if cloud.is_part else 1
    cells.statistics = cells.statistics.astype(np.float16)
    return cells
