"""Scores `sfd complete` on depth images with a whole shape as truth: score_completion.py SFD FOLDER

The folder is as scripts/train/validation_views.py writes it. A distance is the mean of the two mean nearest distances,
in mm. `kept` is the percentage of the seen points that the mesh passes within a Kinect's noise of: twice 1.425 mm times
the depth in metres squared, and the 0.5 mm that the image rounds by.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import open3d as o3d
import trimesh
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import cKDTree

FOCAL, CENTRE = 525, (319.5, 239.5)


def chamfer(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    def one_way(queries: NDArray[np.float64], points: NDArray[np.float64]) -> float:
        some = np.random.default_rng(0).choice(queries, 3000)
        return float(cKDTree(points, compact_nodes=False, balanced_tree=False).query(some)[0].mean())

    return (one_way(first, second) + one_way(second, first)) / 2


def score(sfd: str, image: Path) -> list[float]:
    truth, depth = np.load(image.with_suffix(".npz")), np.array(Image.open(image), float)
    floor = ["--floor=" + ",".join(map(str, truth["floor"]))] if "floor" in truth else []
    with tempfile.TemporaryDirectory() as home:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        intrinsics = f"--intrinsics={FOCAL},{FOCAL},{CENTRE[0]},{CENTRE[1]}"
        subprocess.run(
            [sfd, "complete", image, intrinsics, "--out", f"{home}/whole.stl", *floor], check=True, capture_output=True
        )
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        mesh = trimesh.load_mesh(f"{home}/whole.stl").apply_scale(1000)

    v, u = np.nonzero(depth)
    seen = np.c_[(np.c_[u, v] - CENTRE) / FOCAL, np.ones(len(u))] * depth[v, u, None]
    if "true_floor" in truth:
        height = seen @ truth["true_floor"][:3] + 1000 * truth["true_floor"][3]
        is_near = np.all((seen > truth["truth_mm"].min(0) - 3) & (seen < truth["truth_mm"].max(0) + 3), axis=1)
        seen = seen[is_near & (height > 2)]
    scene, some = o3d.t.geometry.RaycastingScene(), seen[:: len(seen) // 3000 + 1]
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    kept = np.mean(scene.compute_distance(some.astype(np.float32)).numpy() < 0.5 + 2.85e-6 * some[:, 2] ** 2)
    distances = [chamfer(points, truth["truth_mm"]) for points in [mesh.sample(100_000), seen]]
    return [*distances, distances[0] / distances[1], 100 * float(kept), seconds, mesh.body_count, mesh.is_watertight]


if __name__ == "__main__":
    rows = {image.stem: score(sys.argv[1], image) for image in sorted(Path(sys.argv[2]).glob("*.png"))}
    table = np.array(list(rows.values()))
    print(
        f"{'':28}"
        + "".join(f"{name:>11}" for name in ["completed", "input", "ratio", "kept", "seconds", "pieces", "watertight"])
    )
    for name, row in (rows | {"mean": table.mean(0), "least": table.min(0), "most": table.max(0)}).items():
        print(f"{name:28}" + "".join(f"{value:11.2f}" for value in row))
