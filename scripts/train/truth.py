"""A prepared set's clouds, with the truth that the selector learns."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The spacing at which each defect stops hiding the surface, in units of the defect.
GAP, NOISE, BLUR = 0.65, 2.3, 1.5
PART_NOISE = np.array([0, 0, 0.06, 0.125, 0.3, 0.6, 0.6, 1.2, 1.2]) / 100
# A part is drawn again, with other noise, until it has given about this many points.
PART_DRAWS = 30_000


@dataclass
class Cloud:
    points: Floats
    resolution: Floats  # the finest spacing that shows the surface, at each point
    noise: Floats
    clutter: NDArray[np.bool_]
    creases: Floats
    rims: Floats
    is_part: bool


def clouds(folder: Path, split: str, random: Generator) -> Iterator[Cloud]:
    """A scan as it is stored, and a part with fresh noise."""
    level = folder / "noise_none"
    for name in json.loads((folder / "train_test_split" / f"shuffled_{split}_file_list.json").read_text()):
        table = np.load(level / f"{name}.npy").astype(float)
        points, sharp = table[:, :3], (table[:, 7] > 0) & np.isfinite(table[:, 3])
        creases, rims = (points + table[:, 3:6])[sharp], points[table[:, 6] > 0]
        if (level / "resolution").is_dir():
            gap, noise, blur, clutter = np.load(level / "resolution" / f"{name}.npy").astype(float).T
            resolution = np.maximum(GAP * gap, np.hypot(NOISE * noise, BLUR * blur))
            yield Cloud(points, resolution, noise, clutter > 0, creases, rims, is_part=False)
            continue
        for _ in range(max(PART_DRAWS // len(points), 1)):
            sigma = random.choice(PART_NOISE) * random.uniform(0.7, 1.3) * np.linalg.norm(np.ptp(points, axis=0))
            noisy, noise = points + random.normal(0, sigma, points.shape), np.full(len(points), sigma)
            yield Cloud(noisy, NOISE * noise, noise, np.zeros(len(points), bool), creases, rims, is_part=True)
