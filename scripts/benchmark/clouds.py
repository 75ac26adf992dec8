"""Writes a benchmark cloud: `clouds.py COUNT NOISE shuffled|ordered OUT.npy`. It is a plate with a boss and a bore."""

import sys

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
SIZE = np.array([2.0, 1.4, 0.3])
BOSS, BORE, TOP = 0.4, 0.2, 0.8


def part(count: int, random: np.random.Generator) -> Points:
    """Evenly by area."""
    faces = np.repeat(SIZE.prod() / SIZE, 2)
    areas = np.r_[faces, 2 * np.pi * BOSS * (TOP - SIZE[2]), 2 * np.pi * BORE * TOP]
    face = random.choice(len(areas), int(1.1 * count) + 100, p=areas / areas.sum())
    points = random.random((len(face), 3)) * SIZE
    flat = np.flatnonzero(face < 6)
    points[flat, face[flat] // 2] = face[flat] % 2 * SIZE[face[flat] // 2]
    points[:, :2] -= SIZE[:2] / 2
    radius = np.hypot(points[:, 0], points[:, 1])
    points[(face == 5) & (radius < BOSS), 2] = TOP
    for index, wall, bottom in (6, BOSS, SIZE[2]), (7, BORE, 0):
        angle = random.uniform(0, 2 * np.pi, (face == index).sum())
        points[face == index] = np.c_[
            wall * np.cos(angle), wall * np.sin(angle), random.uniform(bottom, TOP, len(angle))
        ]
    return points[(face >= 6) | (radius >= BORE)][:count]


def ordered(points: Points) -> Points:
    """Along a Morton curve."""
    cells = ((points - points.min(0)) / np.ptp(points, axis=0).max() * 1023).astype(np.int64)
    codes = sum((cells[:, axis] >> bit & 1) << 3 * bit + axis for bit in range(10) for axis in range(3))
    return points[np.argsort(codes)]


if __name__ == "__main__":
    count, noise, order, out = sys.argv[1:]
    random = np.random.default_rng(0)
    cloud = part(int(count), random)
    cloud += random.normal(0, float(noise) / 100 * np.linalg.norm(np.ptp(cloud, axis=0)), cloud.shape)
    np.save(out, ordered(cloud) if order == "ordered" else cloud)
