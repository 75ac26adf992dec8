"""How well `sfd faces` measures bores and angles, on drilled 100 mm blocks: 200,000 points with 0.1 mm of noise."""

import argparse
import json
import subprocess
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]

POINTS, NOISE = 200_000, 0.1


def part(random: np.random.Generator) -> tuple[Array, Array, Array]:
    """A block with two leaning sides and six bores: its points, its planes' normals, and each `x y radius floor`."""
    length, width, height = 100, random.uniform(60, 100), random.uniform(15, 40)
    lean, other = random.uniform(0, 0.3, 2)
    normals = np.array([[-1, 0, lean], [1, 0, other], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
    offsets = np.array([0, length, 0, width, 0, height]) / np.linalg.norm(normals, axis=1)
    normals = normals / np.linalg.norm(normals, axis=1)[:, None]
    floors = np.where(random.random(6) < 0.5, 0, random.uniform(2, height - 10, 6))
    bores = np.c_[[25, 50, 75] * 2, np.repeat([0.3, 0.7], 3) * width, 1.5 * 5 ** random.random(6), floors]

    density, points = 12, []
    for normal, offset in zip(normals, offsets):
        middle = np.array([length, width, height]) / 2
        flat = random.uniform(-75, 75, (150**2 * density, 2)) @ np.linalg.svd(normal[None])[2][1:]
        own = middle + (offset - middle @ normal) * normal + flat
        own = own[(own @ normals.T < offsets + 1e-9).all(1)]
        is_drilled = [(np.hypot(*(own[:, :2] - b[:2]).T) < b[2]) & (own[:, 2] > b[3] - 1e-9) for b in bores]
        points.append(own[~np.any(is_drilled, 0)])
    for x, y, radius, floor in bores:
        wall, disc = (
            int(density * 2 * np.pi * radius * (height - floor)),
            int(density * np.pi * radius**2 * (floor > 0)),
        )
        radii = radius * np.r_[np.ones(wall), np.sqrt(random.random(disc))]
        turns, heights = (
            random.uniform(0, 2 * np.pi, wall + disc),
            np.r_[random.uniform(floor, height, wall), [floor] * disc],
        )
        points.append(np.c_[x + radii * np.cos(turns), y + radii * np.sin(turns), heights])
    return random.permutation(np.concatenate(points))[:POINTS], normals, bores


def smoothed(points: Array) -> Array:
    """Each point moved most of the way to its neighbours' mean, twice, as a scanner's software would."""
    near = cKDTree(points).query(points, 8)[1]
    for _ in range(2):
        points = 0.3 * points + 0.7 * points[near].mean(1)
    return points


def errors(sfd: str, work: Path, seed: int, smooth: bool) -> tuple[Array, Array, Array]:
    """Of each bore's diameter, its stated uncertainty, and of each angle between the planes. A miss is infinite."""
    random = np.random.default_rng(seed)
    (points, normals, bores), pose = part(random), Rotation.random(random_state=seed)
    points = points + random.normal(0, NOISE, points.shape)
    np.save(work / "in.npy", pose.apply(smoothed(points) if smooth else points))
    command = [sfd, "faces", f"{work}/in.npy", "--out", f"{work}/out.json", "--not-degrees", "--quiet"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    found = json.loads((work / "out.json").read_text())
    holes = [(pose.inv().apply(hole["centre"])[:2], hole) for hole in found["holes"]]

    def error(bore: Array) -> tuple[float, float]:
        near = [hole for at, hole in holes if np.hypot(*(at - bore[:2])) < 1]
        return min(((abs(h["diameter"] - 2 * bore[2]), h["diameter_uncertainty"]) for h in near), default=(np.inf, 0))

    diameters, uncertainties = np.transpose([error(bore) for bore in bores])
    planes = pose.inv().apply([face["normal"] for face in found["faces"] if face["kind"] == "plane"][:6])
    fitted = planes[(normals @ planes.T).argmax(1)]
    pairs = (
        [np.arccos(np.clip(own[a] @ own[b], -1, 1)) for own in (fitted, normals)] for a, b in combinations(range(6), 2)
    )
    return diameters, uncertainties, np.degrees([abs(own - true) for own, true in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sfd", default="sfd")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--smooth", action="store_true", help="smooth the noise, which shrinks the bores")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = [errors(arguments.sfd, Path(scratch), seed, arguments.smooth) for seed in range(arguments.count)]
    diameters, uncertainties, angles = map(np.concatenate, zip(*parts))
    for name, own, limit in ("diameters", diameters, 0.02), ("angles", angles, 0.2):
        print(f"{name}: {(own < limit).sum()} of {len(own)} within {limit}, the worst {own.max():.3f}")
    covered = (diameters <= 2 * uncertainties).sum()
    print(f"{covered} diameters within twice their uncertainty, whose median is {np.median(uncertainties):.4f}")


if __name__ == "__main__":
    main()
