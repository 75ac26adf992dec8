"""Faces, and the curves between them."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, triples
from ._files import AnyPath, Cloud, Crs, geometry, native_rows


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


def reconstruct(
    model: _native.Model,
    points: ArrayLike,
    viewpoint: ArrayLike | None,
    out: AnyPath | None,
    crs: Crs | None,
    tolerance: float | None,
    kinds: str | Sequence[str] | None,
    **request: object,
) -> Segmentation:
    cloud = points if isinstance(points, Cloud) else Cloud(triples(points))
    rows = native_rows(cloud, {}, crs)
    if cloud.used is not None:
        rows["points"] = np.where(cloud.used[:, None], triples(cloud), np.nan)
    if cloud._origin is None:
        geometry(cloud)  # It has not had the reader's checks.
    request |= {
        "rows": rows,
        "samples": cloud._mesh.samples if cloud._mesh else None,
        "viewpoint": None if viewpoint is None else np.asarray_chkfinite(viewpoint, float).tolist(),
        "tolerance": tolerance,
        "kinds": kinds if kinds is None or isinstance(kinds, str) else ",".join(kinds),
        "out": None if out is None else Path(out),
    }
    text, labels, notes = _native.reconstruct(model, request)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    found = json.loads(text)
    corners, boundary_corners = (np.array(found[name]).reshape(-1, 3) for name in ("corners", "boundary_corners"))
    curves = [Curve(**_with_arrays(curve)) for curve in found["curves"]]
    return Segmentation(
        labels=np.frombuffer(labels, np.int32),
        faces=[Face(**_with_arrays(face)) for face in found["faces"]],
        holes=[Hole(**_with_arrays(hole)) for hole in found["holes"]],
        fillets=[Fillet(**fillet) for fillet in found["fillets"]],
        wireframe=Wireframe(corners, curves, boundary_corners, found.get("crs")),
    )


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    def converted(name: str, values: list[Any]) -> object:
        if name == "outline":
            return [np.array(loop) for loop in values]
        return tuple(values) if name == "faces" else np.array(values)

    return {name: converted(name, value) if isinstance(value, list) else value for name, value in fields.items()}
