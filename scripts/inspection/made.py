"""Parts made with OpenCascade, with and without defects, and scans of them."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d
import trimesh
from numpy.typing import NDArray
from OCP.BRep import BRep_Tool
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeVertex
from OCP.BRepClass3d import BRepClass3d_SolidClassifier
from OCP.BRepExtrema import BRepExtrema_DistShapeShape
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.Message import Message
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Reader, STEPControl_Writer
from OCP.TopAbs import TopAbs_FACE, TopAbs_IN, TopAbs_REVERSED, TopAbs_SHELL, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

Shape = Any
Array = NDArray[np.float64]

Message.DefaultMessenger_s().ChangePrinters().Clear()
DENT = np.array([30.0, 30.0, 20.0])


def box(corner: tuple[float, ...], sides: tuple[float, ...]) -> Shape:
    return BRepPrimAPI_MakeBox(gp_Pnt(*corner), *sides).Shape()


def cylinder(x: float, y: float, diameter: float, low: float = -1, length: float = 50) -> Shape:
    return BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(x, y, low), gp_Dir(0, 0, 1)), diameter / 2, length).Shape()


def cut(shape: Shape, *tools: Shape) -> Shape:
    for tool in tools:
        shape = BRepAlgoAPI_Cut(shape, tool).Shape()
    return shape


def block(moved: float = 0, widened: float = 0, raised: float = 0) -> Shape:
    """100 x 60 x 20, with a pad and three bores. The first bore can be moved, the second widened, and the pad raised."""
    body = BRepAlgoAPI_Fuse(box((0, 0, 0), (100, 60, 20)), box((55, 10, 20), (25, 30, 8 + raised))).Shape()
    return cut(body, cylinder(12 + moved, 12, 10), cylinder(12, 47, 12 + widened), cylinder(89, 49, 8))


def housing() -> Shape:
    """Open below, with walls of 2, and a bore in its top."""
    return cut(box((0, 0, 0), (100, 60, 20)), box((2, 2, -1), (96, 56, 19)), cylinder(80, 20, 12))


def write_step(shape: Shape, path: Path | str) -> None:
    writer = STEPControl_Writer()
    writer.Transfer(shape, STEPControl_AsIs)
    writer.Write(str(path))


def read_step(path: Path) -> Shape:
    reader = STEPControl_Reader()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    return reader.OneShape()


def meshed(shape: Shape, deflection: float = 0.002) -> Any:
    BRepMesh_IncrementalMesh(shape, deflection, False, 0.3, False)
    vertices: list[tuple[float, ...]] = []
    faces, triangles = TopExp_Explorer(shape, TopAbs_FACE), []
    while faces.More():
        face, place = TopoDS.Face(faces.Current()), TopLoc_Location()
        if own := BRep_Tool.Triangulation_s(face, place):
            order = -1 if face.Orientation() == TopAbs_REVERSED else 1
            corners = [own.Triangle(number + 1).Get()[::order] for number in range(own.NbTriangles())]
            triangles.append(np.array(corners) - 1 + len(vertices))
            vertices += [own.Node(at + 1).Transformed(place.Transformation()).Coord() for at in range(own.NbNodes())]
        faces.Next()
    return trimesh.Trimesh(vertices, np.vstack(triangles))


def foot(shape: Shape, point: Array) -> Array:
    """The nearest place on the exact surface."""
    shells, vertex, feet = TopExp_Explorer(shape, TopAbs_SHELL), BRepBuilderAPI_MakeVertex(gp_Pnt(*point)), []
    while shells.More():
        feet.append(BRepExtrema_DistShapeShape(vertex.Vertex(), shells.Current()).PointOnShape2(1).Coord())
        shells.Next()
    return np.array(min(feet, key=lambda place: math.dist(place, point)))


def distance(shape: Shape, point: Array) -> float:
    return math.dist(foot(shape, point), point)


def signed_distance(shape: Shape, point: Array) -> float:
    solids, is_inside = TopExp_Explorer(shape, TopAbs_SOLID), False
    while solids.More():
        is_inside |= BRepClass3d_SolidClassifier(solids.Current(), gp_Pnt(*point), 1e-7).State() == TopAbs_IN
        solids.Next()
    return (-1 if is_inside else 1) * distance(shape, point)


def scene_of(mesh: Any) -> Any:
    scene: Any = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(np.float32(mesh.vertices), np.uint32(mesh.faces))
    return scene


def without_slivers(mesh: Any, error: float) -> Any:
    """The same surface, with triangles halved until single precision finds a foot on each within `error`."""
    triangles, done = mesh.triangles, []
    while len(triangles):
        sides = np.linalg.norm(np.roll(triangles, -1, 1) - triangles, axis=2)
        length, area = sides.max(1), trimesh.triangles.area(triangles)
        # The barycentric coordinates are differences of terms of the length's fourth power, over the squared area.
        is_fine = length * np.minimum(1e-7 * length**4, 4 * area**2) < error * 4 * area**2
        done.append(triangles[is_fine])
        # Those with no width to speak of are covered by their neighbours.
        rows = np.flatnonzero(~is_fine & (area > 0.005 * error * length))
        a, b, c = (triangles[rows, (sides[rows].argmax(1) + step) % 3] for step in range(3))
        triangles = np.r_[np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)]
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate(done)), process=False)


def scan(shape: Shape, seed: int, dent: float = 0, noise: float = 0.03, spacing: float = 0.4) -> Array:
    """What is seen from above of a part on a table, with a dent 10 wide, and noise that neighbours share.

    The noise is averaged over 7 points, and is `noise` after that.
    """
    random, part = np.random.default_rng(seed), meshed(shape)
    table = trimesh.Trimesh([[-25, -30, 0], [130, -30, 0], [130, 85, 0], [-25, 85, 0]], [[0, 1, 2], [0, 2, 3]])
    whole: Any = trimesh.util.concatenate([part, table])
    points, triangles = trimesh.sample.sample_surface(whole, int(whole.area / spacing**2), seed=seed)
    normals, scene, seen = whole.face_normals[triangles], scene_of(whole), np.zeros(len(points), bool)
    for angle in np.arange(8) * np.pi / 4:
        way = np.array([np.cos(angle), np.sin(angle), 1 + 2 * (angle % (np.pi / 2) > 0.1)])
        rays = np.float32(np.c_[points + 0.01 * normals, np.broadcast_to(way, points.shape)])
        seen |= (normals @ way > 0.1) & ~scene.test_occlusions(rays).numpy()
    points, normals = points[seen], normals[seen]
    errors = random.normal(size=len(points))[cKDTree(points).query(points, 7)[1]].mean(1)
    depths = dent * np.cos(np.minimum(np.linalg.norm(points - DENT, axis=1) / 5, 1) * np.pi / 2) ** 2
    return points + normals * (noise * errors / errors.std() - depths * (normals[:, 2] > 0.9))[:, None]


def posed(points: Array, seed: int) -> Array:
    """In a random pose."""
    return Rotation.random(random_state=seed).apply(points) + np.random.default_rng(seed).normal(0, np.ptp(points), 3)


def write_pair(nominal: Shape, points: Array, folder: Path = Path()) -> tuple[Path, Path]:
    write_step(nominal, folder / "part.step")
    np.save(folder / "scan.npy", points)
    return folder / "scan.npy", folder / "part.step"
