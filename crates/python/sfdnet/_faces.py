"""Faces, and the curves between them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, rows, triples
from ._files import AnyPath, Cloud, Crs, geometry, native_rows

Selection = tuple[float, float | None, float, bool | None, bool]
"""The least and the greatest angle, the least length, the side, and whether rims are left out."""
EVERY_CURVE: Selection = 0, None, 0, None, False


@dataclass(frozen=True, eq=False)
class Curve:
    """A crease or an open rim. Only circles and arcs have a centre, a normal and a radius."""

    kind: Literal["line", "circle", "arc", "polyline"]
    closed: bool
    boundary: bool
    angle_deg: float | None
    points: Doubles
    centre: Doubles | None = None
    normal: Doubles | None = None
    radius: float | None = None
    faces: tuple[int, ...] = ()
    """The numbers of the faces beside it, as `faces` gives them."""
    residual: float = 0.0
    convex: bool | None = None


@dataclass(frozen=True, eq=False)
class Wireframe:
    corners: Doubles
    curves: list[Curve]
    boundary_corners: Doubles = field(default_factory=lambda: np.empty((0, 3)))
    crs: str | None = None
    """The coordinate system as WKT, if one is known."""


@dataclass(frozen=True, eq=False)
class Face:
    """A smooth part of the surface, with the parameters that its kind has."""

    kind: Literal["plane", "cylinder", "cone", "sphere", "torus", "freeform"]
    count: int
    residual: float
    convex: bool | None
    """Whether the material is inside a round face, if that is known."""
    point: Doubles | None = None
    normal: Doubles | None = None
    centre: Doubles | None = None
    axis: Doubles | None = None
    radius: float | None = None
    major_radius: float | None = None
    half_angle_deg: float | None = None
    outline: list[Doubles] | None = None
    """A plane's closed loops, the outer one first."""
    tolerance: float = 0.0
    """How far from its surface a point was allowed to lie."""
    area: float | None = None
    flatness: float | None = None
    radius_uncertainty: float | None = None
    """Like the others, a standard uncertainty."""
    major_radius_uncertainty: float | None = None
    half_angle_uncertainty_deg: float | None = None
    loops: list[Doubles] | None = None
    """The closed loops around a round or free-form face."""


@dataclass(frozen=True, eq=False)
class Hole:
    face: int
    centre: Doubles
    axis: Doubles
    diameter: float
    depth: float
    through: bool | None
    """None if an end was not seen."""
    diameter_uncertainty: float = 0.0
    depth_uncertainty: float = 0.0


@dataclass(frozen=True)
class Fillet:
    face: int
    radius: float
    convex: bool | None
    radius_uncertainty: float = 0.0


@dataclass(frozen=True, eq=False)
class Segmentation:
    labels: NDArray[np.int32]
    """Each row's number in `faces`, or -1. For a coarse mesh the rows are samples of its surface."""
    faces: list[Face]
    holes: list[Hole]
    fillets: list[Fillet]
    wireframe: Wireframe

    @property
    def fields(self) -> dict[str, NDArray[Any]]:
        """What `sfd faces` adds to a cloud, for `write`."""
        return {"face": self.labels}


def finding(
    viewpoint: ArrayLike | None, tolerance: float | None, kinds: str | Sequence[str] | None
) -> dict[str, object]:
    """How faces are found, for the native half."""
    return {
        "viewpoint": None if viewpoint is None else np.asarray_chkfinite(viewpoint, float).tolist(),
        "tolerance": tolerance,
        "kinds": kinds if kinds is None or isinstance(kinds, str) else ",".join(kinds),
    }


def finishing(selection: Selection, faces: bool, out: AnyPath | None) -> dict[str, object]:
    """What is kept and written, for the native half."""
    return {"selection": selection, "faces": faces, "out": None if out is None else Path(out)}


def native_cloud(points: ArrayLike, crs: Crs | None) -> dict[str, object]:
    """The rows to compute with, and the samples of a coarse mesh, for the native half."""
    cloud = points if isinstance(points, Cloud) else Cloud(triples(points))
    table = native_rows(cloud, {}, crs)
    if cloud.used is not None:
        table["points"] = np.where(cloud.used[:, None], triples(cloud), np.nan)
    if cloud._origin is None:
        geometry(cloud)  # It has not had the reader's checks.
    return {"rows": table, "samples": cloud._mesh.samples if cloud._mesh else None}


def reconstruct(
    model: _native.Model, points: ArrayLike, crs: Crs | None, finish: dict[str, object], **request: object
) -> Segmentation:
    _native.check_finishing(finish)
    found, labels, notes = _native.reconstruct(model, request | native_cloud(points, crs), finish)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return segmentation(found, labels)


def segmentation(found: dict[str, Any], labels: bytearray) -> Segmentation:
    """From the fields of the JSON format, in which a list of points is the bytes of an array."""
    corners, boundary_corners = (
        rows(found[name] or bytearray(), np.float64) for name in ("corners", "boundary_corners")
    )
    curves = [Curve(**_with_arrays(curve)) for curve in found["curves"]]
    return Segmentation(
        labels=np.frombuffer(labels, np.int32),
        faces=[Face(**_with_arrays(face)) for face in found["faces"]],
        holes=[Hole(**_with_arrays(hole)) for hole in found["holes"]],
        fillets=[Fillet(**fillet) for fillet in found["fillets"]],
        wireframe=Wireframe(corners, curves, boundary_corners, found.get("crs")),
    )


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    def converted(name: str, value: object) -> object:
        if isinstance(value, bytearray):
            return rows(value, np.float64)
        if not isinstance(value, list):
            return value
        if name in ("outline", "loops"):
            return [rows(loop, np.float64) for loop in value]
        return tuple(value) if name == "faces" else np.array(value)

    return {name: converted(name, value) for name, value in fields.items()}
