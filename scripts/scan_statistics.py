"""Prints how rough clouds are at several scales, to set simulated scans beside real ones.

    python scripts/scan_statistics.py data/depth/noise_none real/depth-boxes3.npy

Each argument is an NPY file whose first columns are x y z, or a folder of them. A file gives one row, and a folder the
10th, 50th and 90th percentiles over its files. At 1, 2, 4 and 8 times a cloud's spacing, a quadric is fitted to 40
neighbours. `smooth` is the 15th percentile of its residual, in those spacings, and `usual` the median.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

Array = NDArray[np.float64]
SCALES = (1, 2, 4, 8)
NEIGHBOURS = 40
PROBES = 400


def neighbourhoods(points: Array) -> Array:
    """The offsets from a fixed sample of the points to their neighbours: [probes, neighbours, 3]."""
    probes = points[np.random.default_rng(0).integers(len(points), size=PROBES)]
    rows = cKDTree(points, balanced_tree=False).query(probes, min(NEIGHBOURS, len(points)))[1]
    return np.asarray(points[rows] - probes[:, None])


def spacing(offsets: Array) -> float:
    """The root of the area a point, from the median disc."""
    return float(np.median(np.linalg.norm(offsets[:, -1], axis=1)) * np.sqrt(np.pi / offsets.shape[1]))


def residuals(offsets: Array) -> Array:
    """The RMS distance of each neighbourhood from its quadric, in spacings."""
    centred = (offsets - offsets.mean(1, keepdims=True)) / spacing(offsets)
    height, u, v = np.moveaxis(centred @ np.linalg.eigh(centred.mT @ centred)[1], 2, 0)
    terms = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], 2)
    fitted = (terms @ np.linalg.pinv(terms) @ height[..., None])[..., 0]
    return np.asarray(np.sqrt(np.mean((height - fitted) ** 2, 1)))


def one_per_voxel(points: Array, side: float) -> Array:
    cells = np.floor(points / side).astype(np.int64) @ np.array([1, 1 << 20, 1 << 40])
    return points[np.unique(cells, return_index=True)[1]]


def statistics(path: Path) -> Array:
    """`smooth` at each scale, then `usual`."""
    points = np.random.default_rng(0).permutation(np.load(path)[:, :3].astype(float))
    finest = spacing(neighbourhoods(points))
    levels = [one_per_voxel(points, finest * (1.15 * scale if scale > 1 else 0.1)) for scale in SCALES]
    return np.asarray(np.percentile([residuals(neighbourhoods(level)) for level in levels], [15, 50], axis=1).ravel())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--limit", type=int, default=30, help="the most files to take from a folder")
    arguments = parser.parse_args()
    print(f"{'':34}" + "".join(f"{f'{name} {scale}':>10}" for name in ("smooth", "usual") for scale in SCALES))
    for path in arguments.paths:
        if path.is_dir():
            table = [statistics(file) for file in sorted(path.glob("*.npy"))[: arguments.limit]]
            rows = {f"{path} {share}%": np.percentile(table, share, axis=0) for share in (10, 50, 90)}
        else:
            rows = {path.name: statistics(path)}
        for name, row in rows.items():
            print(f"{name[-34:]:34}" + "".join(f"{value:10.3f}" for value in row))


if __name__ == "__main__":
    main()
