"""Writes simulated views to validate `sfd complete` on: a depth image in mm for each, and its truth beside it.

python scripts/train/validation_views.py SOURCE OUT

SOURCE is Sweet Home 3D's furniture folder, whose held-out models of a chair's size are masked and given their floor; or
a folder of PLY meshes in mm, which are seen twice each with the floor that they rest on. The intrinsics are
525,525,319.5,239.5.
"""

import sys
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from views import Thing, furniture, look


def resting(file: Path) -> Thing:
    mesh = trimesh.load_mesh(file).apply_scale(0.001)
    # The centroid is lowest in the steadiest pose.
    hull = mesh.convex_hull
    heights = ((hull.triangles_center - hull.centroid) * hull.face_normals).sum(1)
    mesh.apply_transform(trimesh.geometry.align_vectors(hull.face_normals[heights.argmin()], [0, 0, -1]))
    return Thing(file.stem, np.array(mesh.vertices), np.array(mesh.faces))


def main(source: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    random, parts = np.random.default_rng(0), [resting(file) for file in sorted(source.glob("*.ply"))]
    things = 2 * parts or (thing for thing in furniture(source, "validation") if 0.7 < thing.size < 2.8)
    for number, thing in enumerate(things):
        view = look(thing, random, 640, 1, with_floor=bool(parts))
        Image.fromarray(np.round(1000 * view.depth).astype(np.uint16)).save(out / f"{thing.name}-{number}.png")
        whole = trimesh.Trimesh(thing.vertices, thing.triangles).sample(50_000) if parts else thing.outside(100_000)
        truth = {"truth_mm": 1000 * (whole - view.eye) @ view.turn.T, "true_floor" if parts else "floor": view.floor}
        np.savez(out / f"{thing.name}-{number}.npz", allow_pickle=False, **truth)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
