"""Simulated depth images of single objects on a floor. Lengths are in metres, and z is up."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d
import shapely
import trimesh
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]
LIBRARIES = ["BlendSwap-CC-0", "BlendSwap-CC-BY", "KatorLegaz", "Scopia"]
FOCAL = 525 / 640
"""In widths of the image."""
FRAME = [-0.5 / FOCAL, 0.5 / FOCAL, -0.375 / FOCAL, 0.375 / FOCAL]


class Thing:
    """A mesh that stands on z = 0. It need not be closed: its inside is what no scanner could see."""

    def __init__(self, name: str, vertices: Array, triangles: NDArray[np.int64]) -> None:
        low, high = vertices.min(0), vertices.max(0)
        self.name, self.triangles, self.extent = name, triangles, high - low
        self.vertices = vertices - [*(low + high)[:2] / 2, low[2]]
        self.size = float(np.linalg.norm(self.extent))
        scene: Any = o3d.t.geometry.RaycastingScene(nthreads=1)
        scene.add_triangles(self.vertices.astype(np.float32), triangles.astype(np.uint32))
        self.scene = scene

    def is_enclosed(self, places: Array) -> NDArray[np.bool_]:
        enclosed = np.ones(len(places), bool)
        for i in range(40):
            z, turn = 1 - i / 40, 2.4 * i
            way = [np.cos(turn) * (1 - z * z) ** 0.5, np.sin(turn) * (1 - z * z) ** 0.5, z]
            rays = np.c_[places[enclosed], np.tile(way, (enclosed.sum(), 1))].astype(np.float32)
            enclosed[enclosed] = self.scene.test_occlusions(rays, nthreads=1).numpy()
        return enclosed & (places[:, 2] > 0)

    def distance(self, places: Array) -> Array:
        return np.array(self.scene.compute_distance(places.astype(np.float32), nthreads=1).numpy(), float)

    def outside(self, count: int) -> Array:
        """Samples of the surface that a scanner could reach, and of the underside where that rests on the floor."""
        mesh = trimesh.Trimesh(self.vertices, self.triangles, process=False)
        points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)[:2]
        step = 0.002 * self.size * mesh.face_normals[faces]
        return np.array(points[~(self.is_enclosed(points + step) & self.is_enclosed(points - step))])


def furniture(folder: Path, split: str) -> Iterator[Thing]:
    """What stands free in Sweet Home 3D's libraries. One model in eight is for `validation`, and the rest for `train`."""
    for library in LIBRARIES:
        archive = zipfile.ZipFile(folder / f"{library}.sh3f")
        models: dict[str, dict[str, str]] = {}
        catalogue = archive.read("PluginFurnitureCatalog.properties").decode("latin1")
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", catalogue, re.MULTILINE):
            models.setdefault(number, {})[key] = value
        for model in models.values():
            extent = np.array([float(model[key]) for key in ["width", "depth", "height"]]) / 100
            hangs = float(model.get("elevation", 0)) > 0 or model.get("doorOrWindow") == "true"
            is_held_out = zlib.crc32(model["id"].encode()) % 8 == 0
            if hangs or extent.min() < 0.15 * extent.max() or is_held_out != (split == "validation"):
                continue
            vertices, triangles = read_obj(archive.read(model["model"].lstrip("/")).decode("latin1"))
            turn = np.array(model.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
            vertices = (vertices @ turn.T)[:, [0, 2, 1]] * [1, -1, 1]
            yield Thing(Path(model["model"]).stem, vertices * extent / np.ptp(vertices, axis=0), triangles)


def read_obj(text: str) -> tuple[Array, NDArray[np.int64]]:
    vertices = np.array(re.findall(r"^v +(\S+) +(\S+) +(\S+)", text, re.MULTILINE), float)
    faces = (re.sub(r"/\S*", "", line).split() for line in re.findall(r"^f (.*)", text, re.MULTILINE))
    triangles = [(face[0], face[i - 1], face[i]) for face in faces for i in range(2, len(face))]
    return vertices, np.array(triangles, np.int64) - 1


def primitive(random: Generator) -> Thing:
    """A box, a can, a turned or extruded shape, a ball, a bent tube, or a few of them together."""

    def one() -> trimesh.Trimesh:
        a, b, c = np.exp(random.uniform(-1.5, 0, 3))
        match random.choice(["box", "box", "box", "can", "can", "turned", "prism", "ball", "tube"]):
            case "box":
                mesh = trimesh.creation.box([a, b, c])
            case "can":
                mesh = trimesh.creation.cylinder(a / 2, c, sections=64)
            case "turned":
                radii = a / 2 * ndimage.zoom(random.uniform(0.4, 1, random.integers(2, 5)), 6, order=2)
                wall = np.c_[radii, np.linspace(0, c, len(radii))]
                inner = (wall * [0.93, 0.95] + [0, 0.05 * c])[::-1] if random.random() < 0.5 else wall[-1:]
                return trimesh.creation.revolve(np.r_[[[0, 0]], wall, inner, inner[-1:] * [0, 1]], sections=48)
            case "prism":
                outline = shapely.MultiPoint(random.uniform(0, [a, b], (7, 2))).convex_hull.buffer(0.05 * a)
                ring = np.array(outline.exterior.coords)
                mesh = trimesh.convex.convex_hull(np.r_[np.c_[ring, 0 * ring[:, 0]], np.c_[ring, 0 * ring[:, 0] + c]])
            case "ball":
                mesh = trimesh.creation.icosphere(3).apply_scale([a, a, a] if random.random() < 0.6 else [a, b, c])
            case _:
                path = ndimage.zoom(random.normal(0, 0.3, (4, 3)), (12, 1), order=2)
                radii = np.linspace(random.uniform(0.04, 0.2), random.uniform(0.04, 0.2), len(path))
                ball = trimesh.creation.icosphere(2)
                return trimesh.Trimesh(
                    (path[:, None] + radii[:, None, None] * ball.vertices).reshape(-1, 3),
                    (ball.faces + len(ball.vertices) * np.arange(len(path))[:, None, None]).reshape(-1, 3),
                )
        lies = random.random() < 0.25
        return mesh.apply_transform(trimesh.transformations.rotation_matrix(lies * np.pi / 2, [1, 0, 0]))

    mesh = one()
    for _ in range(random.choice([0, 0, 0, 0, 1, 2])):
        other = one().apply_scale(random.uniform(0.4, 1))
        mesh += other.apply_translation(mesh.vertices[random.integers(len(mesh.vertices))] * 0.8 - other.centroid)
    return Thing("primitive", np.array(mesh.vertices) * np.exp(random.uniform(-2, 0.3)), np.array(mesh.faces))


@dataclass
class View:
    depth: Array
    """0 where there is none."""
    turn: Array
    """The camera's axes, as rows: right, down and ahead."""
    eye: Array

    @property
    def floor(self) -> Array:
        return np.array([*self.turn[:, 2], self.eye[2]])

    def points(self) -> Array:
        """One a pixel, in the camera's coordinates."""
        return (rays(self.depth.shape[1]) * np.where(self.depth > 0, self.depth, np.nan)[..., None]).reshape(-1, 3)


def rays(width: int) -> Array:
    v, u = np.mgrid[: width * 3 // 4, :width]
    return np.dstack([(u - u.mean()) / (FOCAL * width), (v - v.mean()) / (FOCAL * width), np.ones(u.shape)])


def look(thing: Thing, random: Generator, width: int, flaws: float, with_floor: bool = False) -> View:
    """From above and aside, as a person holds a camera. `flaws` of 1 are a structured-light camera's at 1.5 m."""
    azimuth, elevation = random.uniform(0, 2 * np.pi), np.radians(random.uniform(8, 50))
    back = np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    turn = Rotation.from_rotvec(random.normal(0, 0.05, 3)).as_matrix() @ [right, np.cross(right, back), -back]
    distance = thing.size * np.exp(random.uniform(-0.2, 0.6))
    eye = np.array([0, 0, thing.extent[2] / 2]) + back * distance

    def waves(length: float) -> Array:
        """Smooth noise of deviation about 1, over a `length` of pixels at a width of 640."""
        cells = int(160 / length) + 1
        noise = random.normal(size=(3 * cells, 4 * cells)).astype(np.float32)
        return 1.5 * np.array(Image.fromarray(noise).resize((width, width * 3 // 4), Image.Resampling.BILINEAR), float)

    ways = rays(width)
    ways[..., :2] += flaws * 0.8 / 525 * np.dstack([waves(4), waves(4)])
    ways = ways @ turn
    hits = thing.scene.cast_rays(np.dstack([np.broadcast_to(eye, ways.shape), ways]).astype(np.float32), nthreads=1)
    depth = hits["t_hit"].numpy().astype(float)
    facing = np.abs((hits["primitive_normals"].numpy() * ways).sum(2)) / np.linalg.norm(ways, axis=2)
    is_seen = np.isfinite(depth) & (facing > flaws * random.uniform(0.05, 0.2))
    if flaws > 0 and random.random() < 0.5:
        # Thin, dark and shiny parts give no depth.
        is_seen = ndimage.binary_opening(is_seen & (waves(25) < random.uniform(1.8, 4)), np.ones((2, 2)))
    if with_floor:
        is_floor = ~np.isfinite(depth) & (ways[..., 2] * 3 * distance < -eye[2])
        depth[is_floor], is_seen = -eye[2] / ways[is_floor, 2], is_seen | is_floor
    depth = np.where(is_seen, depth, 0)
    errors = 0.0015 * waves(3) + 0.001 * waves(12) + 0.002 * waves(150)
    return View(depth + flaws * errors * depth**2 / distance, turn, eye)
