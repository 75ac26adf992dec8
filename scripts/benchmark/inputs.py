"""Writes an input that `calls.py` names: `inputs.py cloud|moved|view|mesh COUNT OUT`. It is a skew pyramid's stump."""

import sys

import numpy as np
from calls import VIEWPOINT
from numpy.typing import NDArray

# With no symmetry, so that it has one pose.
BASE, APEX, HEIGHT = np.array([[0, 0, 0], [2, 0, 0], [2.4, 1, 0], [1.2, 1.7, 0], [-0.2, 1.1, 0]]), [0.7, 0.6, 2.5], 0.35
NOISE = 0.0005


def triangles() -> NDArray[np.float64]:
    low, high = BASE, BASE + HEIGHT * (APEX - BASE)
    sides = [[low[i - 1], low[i], high[i]] for i in range(5)] + [[low[i - 1], high[i], high[i - 1]] for i in range(5)]
    caps = [[high[0], high[i], high[i + 1]] for i in (1, 2, 3)] + [[low[0], low[i + 1], low[i]] for i in (1, 2, 3)]
    return np.array(sides + caps)


def samples(kind: str, count: int) -> NDArray[np.float64]:
    random, (a, b, c) = np.random.default_rng(len(kind) + (kind == "moved")), triangles().transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) * (((VIEWPOINT - a) * normals).sum(1) > 0 if kind == "view" else 1)
    own, weights = random.choice(len(a), count, p=areas / areas.sum()), random.dirichlet([1, 1, 1], count)
    points: NDArray[np.float64] = np.einsum("ij,ijk->ik", weights, triangles()[own]) + random.normal(
        0, NOISE, (count, 3)
    )
    return points[:, [1, 2, 0]] + [3, 1, 2] if kind == "moved" else points


if __name__ == "__main__":
    kind, count, out = sys.argv[1:]
    if kind == "mesh":
        corners = "".join(f"v {x} {y} {z}\n" for x, y, z in triangles().reshape(-1, 3))
        with open(out, "w") as file:
            file.write(corners + "".join(f"f {i} {i + 1} {i + 2}\n" for i in range(1, 3 * len(triangles()), 3)))
    else:
        np.save(out, samples(kind, int(count)))
