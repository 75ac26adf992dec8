"""The classical baseline: a point is sharp where its surface variation is above a threshold.

    python scripts/surface_variation.py PREPARED_SET [--metric macro|sharp]

For each noise level, the neighbourhood size and the threshold are tuned on the validation clouds of a set from
`sfd prepare`, and scored on its test clouds.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

SIZES = (6, 8, 12, 16, 24, 32, 48, 64, 96)
THRESHOLDS = np.geomspace(1e-3, 1 / 3, 120)


def variations(points: np.ndarray, sizes: tuple[int, ...]) -> np.ndarray:
    """[sizes, points]: the smallest eigenvalue of each neighbourhood's covariance, over their sum."""
    nearest = KDTree(points).query(points, max(sizes))[1]
    columns = []
    for size in sizes:
        patch = points[nearest[:, :size]]
        patch -= patch.mean(1, keepdims=True)
        values = np.linalg.eigvalsh(patch.transpose(0, 2, 1) @ patch)
        columns.append(values[:, 0] / values.sum(1).clip(min=1e-30))
    return np.stack(columns)


def measure(level: Path, split: str, sizes: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The variations and the labels of all the clouds of a split."""
    ids = json.loads((level.parent / f"train_test_split/shuffled_{split}_file_list.json").read_text())
    clouds = [np.load(level / f"{name}.npy").astype(np.float64) for name in ids]
    values = np.concatenate([variations(cloud[:, :3], sizes) for cloud in clouds], axis=1)
    return values, np.concatenate([cloud[:, -1] == 1 for cloud in clouds])


def f1(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    errors = np.count_nonzero(predicted != truth)
    right = np.count_nonzero(predicted & truth), np.count_nonzero(~predicted & ~truth)
    sharp, plain = (float(200 * count / (2 * count + errors)) for count in right)
    return {"macro": (sharp + plain) / 2, "sharp": sharp}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--metric", choices=["macro", "sharp"], default="sharp", help="the F1 to tune for")
    arguments = parser.parse_args()
    for level in sorted(arguments.data.glob("noise_*")):
        values, truth = measure(level, "val", SIZES)
        _, size, threshold = max(
            (f1(column > threshold, truth)[arguments.metric], size, threshold)
            for size, column in zip(SIZES, values)
            for threshold in THRESHOLDS
        )
        values, truth = measure(level, "test", (size,))
        scores = f1(values[0] > threshold, truth)
        tuned = f"{level.name}: {size} neighbours, threshold {threshold:.4f}"
        print(f"{tuned}, macro F1 {scores['macro']:.2f}, sharp F1 {scores['sharp']:.2f}")


if __name__ == "__main__":
    main()
