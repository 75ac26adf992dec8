"""What the measurements share: the binary, the parts, rigid motions, and when a pose is right."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

Array = NDArray[np.floating[Any]]

DEGREES = 5
"""A right pose is this near in angle, and `SHIFT` of the diagonal in position."""
SHIFT = 0.02


@dataclass
class Sfd:
    """The `sfd` binary."""

    path: str

    def attempt(self, *arguments: str | Path | float) -> Any:
        """The JSON result, or None if the command finds no alignment or no instance."""
        done = subprocess.run(
            [self.path, *map(str, arguments), "--json", "--quiet"], check=False, capture_output=True, text=True
        )
        if done.returncode and "found no" not in done.stderr:
            raise RuntimeError(done.stderr)
        return None if done.returncode else json.loads(done.stdout)


def parser(description: str | None) -> argparse.ArgumentParser:
    """With `--sfd`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sfd", type=Sfd, default=os.environ.get("SFD", "sfd"), help="default: $SFD, or sfd")
    return parser


def parts_parser(description: str | None) -> argparse.ArgumentParser:
    """Also with a prepared set, and which of its parts to take."""
    parts = parser(description)
    parts.add_argument("data", type=Path, help="a set from `sfd prepare`")
    parts.add_argument("--split", choices=["train", "val", "test"], default="test")
    parts.add_argument("--count", type=int, help="take only the first so many parts")
    parts.add_argument("--seed", type=int, default=0)
    return parts


def ids(data: Path, split: str) -> list[str]:
    return list(json.loads((data / f"train_test_split/shuffled_{split}_file_list.json").read_text()))


def load_part(data: Path, name: str) -> Array:
    """A part's noise-free points in a fixed random order, around their mean and with a diagonal of one."""
    points = np.load(data / f"noise_none/{name}.npy")[:, :3].astype(np.float64)
    points = (points - points.mean(0)) / np.linalg.norm(np.ptp(points, axis=0))
    return np.random.default_rng(0).permutation(points)


def save(path: Path, points: Array) -> Path:
    np.save(path, points)
    return path


def with_sfd(sfd: Sfd, source: Array, target: Array) -> Array | None:
    with tempfile.TemporaryDirectory() as work:
        found = sfd.attempt("register", save(Path(work, "a.npy"), source), save(Path(work, "b.npy"), target))
    return np.array(found["transform"]) if found else None


def spacing(points: Array) -> float:
    """As `sfd info` measures it."""
    radii = KDTree(points).query(points[:: len(points) // 1000 + 1], [13])[0]
    return float(np.median(radii) * np.sqrt(np.pi / 12))


def direction(random: np.random.Generator) -> Array:
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


def motion(rotation: Rotation, shift: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), shift
    return matrix


def random_motion(random: np.random.Generator, reach: float) -> Array:
    return motion(Rotation.random(rng=random), random.uniform(-reach, reach, 3))


def move(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def size_of(matrix: Array) -> tuple[float, float]:
    """A motion's angle in degrees, and how far it takes the origin."""
    return float(np.degrees(Rotation.from_matrix(matrix[:3, :3]).magnitude())), float(np.linalg.norm(matrix[:3, 3]))


def is_small(error: Array) -> bool:
    angle, shift = size_of(error)
    return angle <= DEGREES and shift <= SHIFT


def is_right(error: Array, part: Array) -> bool:
    """Whether `error`, a motion in the part's frame, is near to no motion or to a symmetry of the part.

    The symmetry is sought by ICP from `error`. It must leave 99.9% of the points within two spacings of the part.
    """
    if is_small(error):
        return True
    tree, reach, symmetry = KDTree(part), 2 * spacing(part), error
    for _ in range(8):
        if np.isinf(tree.query(move(part[:10_000], symmetry), distance_upper_bound=reach)[0]).mean() <= 0.001:
            return is_small(np.linalg.inv(symmetry) @ error)
        for _ in range(5):
            moved = move(part[:600], symmetry)
            nearest = part[tree.query(moved)[1]]
            turn = Rotation.align_vectors(nearest - nearest.mean(0), moved - moved.mean(0))[0]
            symmetry = motion(turn, nearest.mean(0) - turn.apply(moved.mean(0))) @ symmetry
    return False


def visible(points: Array, towards: Array) -> NDArray[np.bool_]:
    """Which points of a dense cloud a depth buffer shows, from far off along the unit vector `towards`."""
    pixel = 2.5 * spacing(points)
    seen = Rotation.align_vectors([0, 0, 1], towards)[0].apply(points)
    cells = ((seen[:, :2] - seen[:, :2].min(0)) / pixel).astype(int)
    front = np.full(cells.max(0) + 1, -np.inf)
    np.maximum.at(front, tuple(cells.T), seen[:, 2])
    return np.asarray(seen[:, 2] > front[tuple(cells.T)] - 1.5 * pixel)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown."""
    for row in [heads, ["---"] * len(heads), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
