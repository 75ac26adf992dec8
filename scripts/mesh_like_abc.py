"""Meshes STEP files as finely as ABC does, and writes them in its layout for `sfd prepare abc`. It needs Gmsh.

ABC's edge length follows a part's diagonal, and not its area. So a thin part has few vertices, and many are sharp.
"""

import argparse
import math
import sys
from pathlib import Path

import gmsh  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np

LINE, TRIANGLE = 1, 2  # Gmsh's numbers for the element types.
# The median edge of ABC's models 00000006 and 00000952, as a share of the diagonal.
EDGE = 0.0093
CREASE = math.radians(18)


def is_sharp(curve: int) -> bool:
    """Whether two faces meet at an angle in the middle of a curve."""
    faces = gmsh.model.getAdjacencies(1, curve)[0]
    if len(set(faces)) < 2:
        return False
    middle = gmsh.model.getValue(1, curve, [np.mean(gmsh.model.getParametrizationBounds(1, curve))])
    first, second = (gmsh.model.getNormal(face, gmsh.model.getParametrization(2, face, middle)) for face in faces[:2])
    return bool(abs(first @ second) < math.cos(CREASE))


def convert(step: Path, folder: Path) -> None:
    gmsh.clear()
    gmsh.model.occ.importShapes(str(step), format="step")
    gmsh.model.occ.synchronize()
    box = gmsh.model.getBoundingBox(-1, -1)
    gmsh.option.setNumber("Mesh.MeshSizeMax", EDGE * math.dist(box[:3], box[3:]))
    gmsh.model.mesh.generate(2)

    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    rows = np.zeros(int(tags.max()) + 1, int)
    rows[tags] = np.arange(len(tags))
    triangles = rows[gmsh.model.mesh.getElementsByType(TRIANGLE)[1]].reshape(-1, 3)
    obj = [f"v {x} {y} {z}\n" for x, y, z in coordinates.reshape(-1, 3)]
    obj += [f"f {a} {b} {c}\n" for a, b, c in triangles + 1]
    features = ["curves:\n"]
    for _, curve in gmsh.model.getEntities(1):
        ends = rows[gmsh.model.mesh.getElementsByType(LINE, curve)[1]].tolist()
        if ends and is_sharp(curve):
            features.append(f"- sharp: true\n  vert_indices: {ends[:1] + ends[1::2]}\n")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{step.stem}_trimesh_000.obj").write_text("".join(obj))
    (folder / f"{step.stem}_features_000.yml").write_text("".join(features))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=Path, nargs="+", help="STEP files, named by their ids")
    parser.add_argument("--out", type=Path, required=True, help="a folder")
    arguments = parser.parse_args()
    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    gmsh.option.setNumber("Mesh.MeshSizeExtendFromBoundary", 0)
    for step in arguments.steps:
        try:
            convert(step, arguments.out / step.stem)
        except Exception as error:  # noqa: BLE001 (Gmsh raises nothing narrower)
            print(f"{step}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
