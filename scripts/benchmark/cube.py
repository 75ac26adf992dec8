"""The sharp F1 of `sfd detect` on a noisy cube, sampled ever more densely, against the band of 10,000 points."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

BAND = (6 / 10_000) ** 0.5


def f1(sfd: str, folder: Path, count: int, noise: float, seed: int) -> float:
    rng, rows = np.random.default_rng(seed), np.arange(count)
    points = rng.random((count, 3))
    points[rows, rows % 3] = rows % 2
    truth = np.sort(np.minimum(points, 1 - points), 1)[:, 1] < BAND
    np.save(folder / "cube.npy", points + rng.normal(0, noise * 3**0.5, points.shape))
    subprocess.check_output([sfd, "detect", folder / "cube.npy", "--out", folder / "out.npy", "--quiet"])
    sharp = np.load(folder / "out.npy")["sharp"] > 0
    return float(200 * (sharp & truth).sum() / (sharp.sum() + truth.sum()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sfd", default="sfd")
    sfd = parser.parse_args().sfd
    with tempfile.TemporaryDirectory() as scratch:
        for noise in 0.006, 0.012:
            for count in 10_000, 20_000, 40_000, 80_000, 160_000:
                mean = np.mean([f1(sfd, Path(scratch), count, noise, seed) for seed in range(100, 105)])
                print(f"{noise:.1%} noise, {count:,} points: {mean:.1f}")


if __name__ == "__main__":
    main()
