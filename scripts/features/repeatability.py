"""How often each kind of keypoint is found again after rotation, noise and thinning.

    sfd prepare abc --obj OBJ --feat FEAT --split SPLIT --sampling surface --points 60000 --noise none --out data/dense
    python scripts/features/repeatability.py data/dense --count 20

The first cloud is 10,000 noise-free points of a part. Each changed cloud is also turned at random, and is searched with
the first one's default radii. A keypoint of either is repeated if the other has one within two of the first's spacings.
Chance is the same score for as many points drawn at random. For Harris 6D the parts are painted with a checker.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import Array, Sfd, ids, load_part, move, parts_parser, print_table, random_motion, save, spacing
from scipy.spatial import KDTree

POINTS = 10_000

METHODS = {
    "ISS": ("iss", 6),
    "ISS, weighted": ("iss --weighted", 6),
    "Harris 3D": ("harris3d", 4),
    "Harris 6D": ("harris6d", 4),
    "corners": ("corners", 0),
}
"""Each one's options, and its radius in spacings."""

CHANGES = {
    "rotation": (slice(POINTS), 0),
    "noise 0.125%": (slice(POINTS), 0.00125),
    "noise 0.6%": (slice(POINTS), 0.006),
    "1/2 of the points": (slice(POINTS // 2), 0),
    "1/4": (slice(POINTS // 4), 0),
    "other points": (slice(POINTS, 2 * POINTS), 0),
}
"""Which of the part's points are taken, and the noise as a share of the diagonal."""


def keypoints(sfd: Sfd, clean: Array, points: Array, pose: Array, gap: float) -> dict[str, Array]:
    """Of each kind, back in the part's frame."""
    paint, found = np.floor(clean / 0.2 + 0.37).sum(1) % 2, {}
    with tempfile.TemporaryDirectory() as work:
        cloud, out = save(Path(work, "in.npy"), np.c_[move(points, pose), paint]), Path(work, "out.npy")
        for name, (method, spacings) in METHODS.items():
            radii = f"--radius {spacings * gap}" if spacings else ""
            radii += f" --normal-radius {3 * gap}" if "harris" in method else ""
            sfd.attempt(
                "keypoints", cloud, "--out", out, *f"--columns x,y,z,intensity --method {method} {radii}".split()
            )
            table = np.load(out)
            rows = np.c_[table["x"], table["y"], table["z"]] if table.dtype.names else table
            found[name] = move(rows, np.linalg.inv(pose))
    return found


def repeated(first: Array, second: Array, reach: float) -> Array:
    """How many of both are repeated, and how many there are."""
    count = sum((KDTree(a).query(b)[0] < reach).sum() for a, b in [(first, second), (second, first)] if len(a))
    return np.array([count, len(first) + len(second)], np.float64)


def main() -> None:
    arguments = parts_parser(__doc__).parse_args()
    names = ids(arguments.data, arguments.split)[: arguments.count]
    totals: dict[tuple[str, str], Array] = defaultdict(lambda: np.zeros(2))
    for number, name in enumerate(names):
        random, part = np.random.default_rng([arguments.seed, number]), load_part(arguments.data, name)
        gap = spacing(part[:POINTS])
        firsts = keypoints(arguments.sfd, part[:POINTS], part[:POINTS], np.eye(4), gap)
        for change, (rows, noise) in CHANGES.items():
            points = part[rows] + random.normal(0, noise, part[rows].shape)
            for method, found in keypoints(arguments.sfd, part[rows], points, random_motion(random, 1), gap).items():
                totals[method, change] += repeated(firsts[method], found, 2 * gap)
        for method, found in firsts.items():
            totals[method, "chance"] += repeated(found, random.choice(part, len(found)), 2 * gap)

    columns = [*CHANGES, "chance"]
    table = [
        [method, round(totals[method, "chance"][1] / 2 / len(names))]
        + [f"{100 * np.divide(*totals[method, column]):.0f}" for column in columns]
        for method in METHODS
    ]
    print_table(["repeated, %", "keypoints a part", *columns], table)


if __name__ == "__main__":
    main()
