"""Meshes of CAD parts as a scanner's software would hand them over, with their true faces, for `sfd eval --faces`.

It takes what `scripts/step_to_mesh.py --faces` wrote. Each part is warped by 0.04% of its diagonal, measured with noise
of 0.03%, and meshed by screened Poisson, which smooths the noise and rounds the edges. The simulator that the detector
learns from works another way, so never train on these. It needs `pip install pymeshlab trimesh`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pymeshlab  # type: ignore[import-untyped, import-not-found, unused-ignore]
import trimesh  # type: ignore[import-not-found, unused-ignore]
from scipy.spatial import cKDTree

WARP, NOISE, SAMPLES = 4e-4, 3e-4, 200_000


def scan(source: Path, target: Path, seed: int) -> None:
    """Write the mesh, whose field `label` is each vertex's true face, and beside it the faces' kinds."""
    random, faces = np.random.default_rng(seed), json.loads(source.with_suffix(".json").read_text())["faces"]
    part = trimesh.load_mesh(source, process=False)
    part.fix_normals(multibody=True)
    size = np.linalg.norm(part.extents)
    points, triangles = trimesh.sample.sample_surface(part, SAMPLES, seed=seed)[:2]
    normals = part.face_normals[triangles]
    waves = np.sin(points @ random.normal(size=(3, 8)) * 6 / size + random.uniform(0, 7, 8))
    points = points + waves @ random.normal(size=(8, 3)) * WARP * size / 2
    measured = points + normals * random.normal(0, NOISE * size, (len(points), 1))

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(measured, v_normals_matrix=normals))
    meshes.generate_surface_reconstruction_screened_poisson(depth=8, samplespernode=3, threads=1)
    mesh = trimesh.Trimesh(meshes.current_mesh().vertex_matrix(), meshes.current_mesh().face_matrix())
    labels = np.array(faces["labels"], np.int32)[triangles]
    mesh.vertex_attributes["label"] = labels[cKDTree(points).query(mesh.vertices)[1]]
    mesh.export(target)
    np.savez(target.with_suffix(".npz"), kind=faces["kinds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for source in sorted(arguments.meshes.glob("*.obj")):
        scan(source, arguments.out / f"{source.stem}.ply", arguments.seed)


if __name__ == "__main__":
    main()
