"""The best sharp F1 that noise allows, on the validation clouds of a set from `sfd prepare`.

A noisy point's score is the share of sharp ones among its 64 nearest clean points, weighted by the likelihood that it
came from each. No detector sees those, so none should do better.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

LEVELS = {"small": 0.00125, "medium": 0.006, "large": 0.012}


def scored(data: Path, name: str, level: str) -> np.ndarray:
    """[points, 2]: the score and the label."""
    clean, noisy = (np.load(data / f"noise_{own}/{name}.npy") for own in ("none", level))
    sigma = LEVELS[level] * json.loads((data / f"creases/{name}.json").read_text())["diagonal"]
    distances, nearest = KDTree(clean[:, :3]).query(noisy[:, :3], 64)
    likelihoods = np.exp((distances[:, :1] ** 2 - distances**2) / (2 * sigma**2))
    return np.c_[np.average(clean[nearest, -1], axis=1, weights=likelihoods), noisy[:, -1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    ids = json.loads((data / "train_test_split/shuffled_val_file_list.json").read_text())
    for level in LEVELS:
        scores, labels = np.concatenate([scored(data, name, level) for name in ids]).T
        hits = labels[np.argsort(-scores)].cumsum()
        print(f"noise_{level}: sharp F1 {(200 * hits / (np.arange(1, len(hits) + 1) + hits[-1])).max():.1f}")


if __name__ == "__main__":
    main()
