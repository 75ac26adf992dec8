"""Runs `sfd solid` on each scan of a folder, and judges it with OpenCascade against the STEP file of the same name.

valid     closed solids and nothing else, which pass OpenCascade's check with no tolerance over 1e-4 of the diagonal
close     valid, and 99% of each surface is within 0.5% of the diagonal of the other
editable  close, with at most 1.5 times the true faces plus 2, and at least 90% as much area on analytic faces
exact     close, with the true number of faces of each kind. Neighbours on one surface count once.
cut       valid, and still so after a hole is cut through it
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import open3d
import trimesh
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepPrimAPI import BRepPrimAPI_MakeCylinder
from OCP.GeomAPI import GeomAPI_ProjectPointOnSurf
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.ShapeAnalysis import ShapeAnalysis_ShapeTolerance
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE, TopAbs_SHAPE, TopAbs_SHELL, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Face, TopoDS_Shape
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

ANALYTIC = "Plane", "Cylinder", "Cone", "Sphere", "Torus"
MOST_FACES = 2000


def pieces(shape: TopoDS_Shape, kind: object, outside: object = TopAbs_SHAPE) -> list[TopoDS_Shape]:
    found, explorer = [], TopExp_Explorer(shape, kind, outside)
    while explorer.More():
        found.append(explorer.Current())
        explorer.Next()
    return found


def triangles(face: TopoDS_Face) -> np.ndarray:
    place = TopLoc_Location()
    mesh = BRep_Tool.Triangulation_s(face, place)
    if mesh is None:
        return np.zeros((0, 3, 3))
    nodes = np.array([mesh.Node(n + 1).Transformed(place.Transformation()).Coord() for n in range(mesh.NbNodes())])
    return nodes[np.array([mesh.Triangle(n + 1).Get() for n in range(mesh.NbTriangles())]) - 1]


class Part:
    def __init__(self, path: str) -> None:
        reader = STEPControl_Reader()
        reader.ReadFile(path)
        reader.TransferRoots()
        self.shape, box = reader.OneShape(), Bnd_Box()
        BRepBndLib.AddOptimal_s(self.shape, box, False)
        self.size = box.SquareExtent() ** 0.5
        self.is_valid = bool(
            pieces(self.shape, TopAbs_SOLID)
            and not pieces(self.shape, TopAbs_FACE, TopAbs_SOLID)
            and all(BRep_Tool.IsClosed_s(shell) for shell in pieces(self.shape, TopAbs_SHELL))
            and BRepCheck_Analyzer(self.shape).IsValid()
            and ShapeAnalysis_ShapeTolerance().Tolerance(self.shape, 1) <= 1e-4 * self.size
        )
        BRepMesh_IncrementalMesh(self.shape, 3e-4 * self.size, False, 0.2)
        self.faces = [TopoDS.Face(face) for face in pieces(self.shape, TopAbs_FACE)]
        names = [BRepAdaptor_Surface(face).GetType().name.removeprefix("GeomAbs_") for face in self.faces]
        self.kinds = [name if name in ANALYTIC else "Freeform" for name in names]
        self.patches = [triangles(face) for face in self.faces]
        self.mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate(self.patches)), process=False)
        areas = [trimesh.triangles.area(patch).sum() for patch in self.patches]
        self.analytic = sum(area for area, kind in zip(areas, self.kinds) if kind in ANALYTIC) / sum(areas)

    def takes_a_hole(self) -> bool:
        """Through the middle of its largest triangle, and a little aslant."""
        triangle = self.mesh.area_faces.argmax()
        way = self.mesh.face_normals[triangle] + [0.11, 0.07, 0.05]
        start = self.mesh.triangles_center[triangle] - way * self.size
        drill = BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(*start), gp_Dir(*way)), 0.03 * self.size, 3 * self.size)
        cut = BRepAlgoAPI_Cut(self.shape, drill.Shape())
        is_cut = cut.IsDone() and len(pieces(cut.Shape(), TopAbs_FACE)) > len(self.faces)
        return bool(is_cut and pieces(cut.Shape(), TopAbs_SOLID) and BRepCheck_Analyzer(cut.Shape()).IsValid())

    def lies_on(self, first: int, second: int) -> bool:
        surface, nodes = BRep_Tool.Surface_s(self.faces[second]), self.patches[first].reshape(-1, 3)
        feet = [GeomAPI_ProjectPointOnSurf(gp_Pnt(*node), surface) for node in nodes[:: len(nodes) // 7 + 1]]
        return bool(feet) and all(foot.NbPoints() and foot.LowerDistance() < 1e-5 * self.size for foot in feet)

    def counts(self) -> Counter[str]:
        if len(self.faces) > MOST_FACES:
            return Counter(self.kinds)
        first: dict[int, int] = {}
        joins = [(0, 0)]
        for number, face in enumerate(self.faces):
            for edge in pieces(face, TopAbs_EDGE):
                other = first.setdefault(hash(edge), number)
                if other != number and self.kinds[other] == self.kinds[number] and self.lies_on(number, other):
                    joins.append((other, number))
        groups = connected_components(
            coo_matrix((np.ones(len(joins)), np.transpose(joins)), (len(self.faces),) * 2), directed=False
        )[1]
        return Counter(self.kinds[number] for number in np.unique(groups, return_index=True)[1])


def distances(source: trimesh.Trimesh, target: trimesh.Trimesh) -> np.ndarray:
    scene: Any = open3d.t.geometry.RaycastingScene()
    centre = target.centroid
    scene.add_triangles((target.vertices - centre).astype(np.float32), target.faces.astype(np.uint32))
    points = trimesh.sample.sample_surface(source, 50_000, seed=0)[0] - centre
    return scene.compute_distance(np.asarray(points, np.float32)).numpy()


def judge(found_path: str, true_path: str) -> dict[str, float]:
    found, truth = Part(found_path), Part(true_path)
    away = max(np.quantile(distances(a.mesh, b.mesh), 0.99) for a, b in ((found, truth), (truth, found))) / truth.size
    ours, theirs = found.counts(), truth.counts()
    close = found.is_valid and bool(away <= 0.005)
    return {
        "valid": found.is_valid,
        "close": close,
        "editable": close and ours.total() <= 1.5 * theirs.total() + 2 and bool(found.analytic >= 0.9 * truth.analytic),
        "exact": close and ours == theirs,
        "cut": found.is_valid and found.takes_a_hole(),
        "faces": ours.total(),
        "true_faces": theirs.total(),
        "distance_percent": round(100 * float(away), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scans", type=Path)
    parser.add_argument("steps", type=Path)
    parser.add_argument("--sfd", default="sfd")
    arguments, rows = parser.parse_args(), []
    for scan in sorted(path for path in arguments.scans.iterdir() if path.suffix in (".ply", ".npy")):
        truth = str(arguments.steps / f"{scan.stem}.step")
        if len(pieces(Part(truth).shape, TopAbs_SOLID)) == 1:
            with tempfile.TemporaryDirectory() as folder:
                command = [arguments.sfd, "solid", scan, "--out", f"{folder}/found.step"]
                has_failed = subprocess.run(command, capture_output=True, check=False).returncode
                rows.append({} if has_failed else judge(f"{folder}/found.step", truth))
            print(scan.stem, rows[-1], flush=True)
    for name in "valid", "close", "editable", "exact", "cut":
        print(f"{name}: {100 * np.mean([row.get(name, False) for row in rows]):.0f}% of {len(rows)}")


if __name__ == "__main__":
    main()
