"""Turn STEP files into fine, even OBJ meshes for `sfd prepare meshes`. `sfd prepare step` runs this.

Needs Gmsh, and NumPy for --faces: pip install gmsh numpy
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path

import gmsh  # type: ignore[import-untyped, import-not-found, unused-ignore]

TRIANGLE = 2  # Gmsh's number for the element type.
# Steps of 9 degrees keep the facets of a curved face short of the 18 that make a crease.
STEPS_A_TURN = 40


def mesh(step: Path, vertices: int) -> str:
    """Return the surface of a STEP file as OBJ text."""
    gmsh.clear()
    gmsh.model.occ.importShapes(str(step), format="step")
    gmsh.model.occ.synchronize()
    area = sum(gmsh.model.occ.getMass(*face) for face in gmsh.model.getEntities(2))
    if not area > 0:
        raise ValueError("it has no faces")
    size = math.sqrt(area / (vertices * math.sqrt(3) / 2))
    gmsh.option.setNumber("Mesh.MeshSizeMax", size)
    gmsh.option.setNumber("Mesh.MeshSizeMin", size / 20)
    gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", STEPS_A_TURN)
    gmsh.option.setNumber("Mesh.MeshSizeExtendFromBoundary", 0)
    gmsh.model.mesh.generate(2)

    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    rows = {tag: row for row, tag in enumerate(tags, start=1)}
    faces = gmsh.model.getEntities(2)
    ends = [rows[tag] for _, face in faces for tag in gmsh.model.mesh.getElementsByType(TRIANGLE, face)[1]]
    lines = ["v {} {} {}\n".format(*coordinates[at : at + 3]) for at in range(0, len(coordinates), 3)]
    lines += ["f {} {} {}\n".format(*ends[at : at + 3]) for at in range(0, len(ends), 3)]
    return "".join(lines)


def convert(step: Path, target: Path, vertices: int, with_faces: bool) -> None:
    """Write the mesh whole, or not at all."""
    text = mesh(step, vertices)
    if with_faces:
        try:
            from step_faces import truth

            target.with_suffix(".json").write_text(json.dumps(truth()))
        except Exception as error:  # noqa: BLE001 (the mesh is of use without them)
            print(f"{step}: no true faces: {error}", file=sys.stderr)
    partial = target.with_name(f".{target.name}.partial")
    partial.write_text(text)
    partial.replace(target)


def main() -> int:
    """Convert each file, go on past a bad one, and fail if there was one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="a STEP file, or a folder of them")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the meshes; those in it are kept")
    parser.add_argument("--vertices", type=int, default=16_000, help="the least a mesh has, roughly (%(default)s)")
    parser.add_argument("--faces", action="store_true", help="also write each triangle's face and the corners, as JSON")
    arguments = parser.parse_args()

    source: Path = arguments.input
    paths = sorted(source.iterdir()) if source.is_dir() else [source]
    steps = [path for path in paths if path.suffix.lower() in {".step", ".stp"} and path.is_file()]
    if not steps:
        parser.error(f"{source}: found no .step or .stp file")
    if len({step.stem for step in steps}) < len(steps):
        parser.error(f"{source}: two files differ only in their extension; rename one")
    if arguments.vertices < 100:
        parser.error("--vertices must be at least 100")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"{arguments.out}: {error.strerror}")

    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    failures = 0
    for step in steps:
        target = arguments.out / f"{step.stem}.obj"
        if target.exists():
            print(f"{target}: already there")
            continue
        try:
            convert(step, target, arguments.vertices, arguments.faces)
            print(target)
        except Exception as error:  # noqa: BLE001 (Gmsh raises nothing narrower)
            print(f"{step}: {error}", file=sys.stderr)
            failures += 1
    gmsh.finalize()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
