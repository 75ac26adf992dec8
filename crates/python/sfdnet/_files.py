"""Reading and writing."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, rows, triples

AnyPath = str | os.PathLike[str]
Crs = AnyPath | int
"""An EPSG code such as `25832`, `"EPSG:25832"` or `"EPSG:2263+5703"`, WKT, or the path of a .prj file."""


@dataclass
class Origin:
    """All that a file said besides its rows. Another process gets it by reading the file again."""

    request: dict[str, object]
    source: _native.Source | None
    count: int

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "source": None}

    def open(self) -> _native.Source:
        return self.source or _native.read(self.request)[3]


@dataclass(frozen=True)
class Mesh:
    """The triangles over a cloud's rows."""

    triangles: bytes
    is_coarse: bool
    samples: int | None
    """How many points stand for it if it is coarse, unless that is left to it."""


@dataclass(eq=False)
class Cloud:
    """Points with their attributes. It stands for its points wherever an array is wanted."""

    points: Doubles
    fields: dict[str, NDArray[Any]] = field(default_factory=dict)
    used: NDArray[np.bool_] | None = None
    """The rows that are computed with, unless all are: those that are chosen, and neither withheld nor noise."""
    _origin: Origin | None = field(default=None, repr=False)
    _same_rows: bool = field(default=True, repr=False)
    _height_scale: float = field(default=1.0, repr=False)
    _degrees: bool | None = field(default=None, repr=False)
    _mesh: Mesh | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.points, dtype) if copy else np.asarray(self.points, dtype)

    def select(self, which: NDArray[Any] | slice) -> "Cloud":
        """The rows that a mask, indices or a slice pick, with their attributes and coordinate system."""
        fields = {name: values[which] for name, values in self.fields.items()}
        used = None if self.used is None else self.used[which]
        return replace(self, points=self.points[which], fields=fields, used=used, _same_rows=False, _mesh=None)


def geometry(points: ArrayLike, name: str = "points") -> Doubles:
    """The points to compute with: in one unit, and NaN where a row is not used. Degrees are refused."""
    cloud = points if isinstance(points, Cloud) else Cloud(triples(points, name))
    array = triples(cloud.points, name)
    if note := _native.check_points(array, cloud._degrees):
        warnings.warn(f"{name}: {note}", stacklevel=3)
    if cloud._height_scale != 1:
        array = array * [1, 1, cloud._height_scale]
    return array if cloud.used is None else np.where(cloud.used[:, None], array, np.nan)


def height_scale(points: ArrayLike) -> float:
    """What `geometry` multiplies z by."""
    return points._height_scale if isinstance(points, Cloud) else 1.0


def _samples(cloud: Cloud, mesh: Mesh, count: int | None, seed: int) -> Doubles:
    samples, notes = _native.surface(geometry(cloud), mesh.triangles, count, seed)
    for note in notes:
        warnings.warn(note, stacklevel=4)
    return rows(samples, np.float64)


def samples_if_coarse(points: ArrayLike, seed: int) -> Doubles:
    """Points on the surface of a mesh that is too coarse to be a cloud, and none for anything else."""
    if isinstance(points, Cloud) and points._mesh and points._mesh.is_coarse:
        return _samples(points, points._mesh, points._mesh.samples, seed)
    return np.empty((0, 3))


def surface(points: ArrayLike, name: str, count: int) -> Doubles:
    """So many samples of a mesh, or else the points to compute with."""
    if isinstance(points, Cloud) and points._mesh:
        return _samples(points, points._mesh, count, 0)
    return geometry(points, name)


def native_rows(cloud: Cloud, fields: Mapping[str, ArrayLike], crs: Crs | None) -> dict[str, object]:
    """A cloud with more `fields`, and all that its file said, for the native half."""
    origin = cloud._origin
    return {
        "points": triples(cloud),
        "fields": [(name, _column(name, values, len(cloud))) for name, values in {**cloud.fields, **fields}.items()],
        "source": origin.open() if origin else None,
        "same_rows": origin is not None and cloud._same_rows and origin.count == len(cloud),
        "crs": None if crs is None else str(crs),
    }


def reading(
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    classes: Sequence[int] | None = None,
    returns: str | None = None,
    not_degrees: bool = False,
    intrinsics: Sequence[float] | None = None,
    depth_unit: float | None = None,
    crs: Crs | None = None,
) -> dict[str, object]:
    """How a file is read, for the native half."""
    return {
        "columns": None if columns is None else list(columns),
        "drop": drop,
        "classes": None if classes is None else [int(number) for number in classes],
        "returns": returns,
        "not_degrees": not_degrees,
        "intrinsics": None if intrinsics is None else list(intrinsics),
        "depth_unit": depth_unit,
        "crs": None if crs is None else str(crs),
    }


def read(
    path: AnyPath,
    *,
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    classes: Sequence[int] | None = None,
    returns: Literal["first", "last", "only"] | None = None,
    not_degrees: bool = False,
    intrinsics: Sequence[float] | None = None,
    depth_unit: float | None = None,
    crs: Crs | None = None,
    samples: int | Literal["auto"] | None = "auto",
) -> Cloud:
    """Reads any format that `sfd` does. The arguments are its flags.

    `columns` names those of a table, and `drop` leaves fields out. `classes` and `returns` choose the rows of a lidar
    file that are `used`. `intrinsics` are a depth image's `fx, fy, cx, cy`. `crs` replaces the file's coordinate system.

    A mesh gives the rows that `sfd detect` writes: a scan's vertices, or samples of a CAD export. `samples` asks for so
    many samples, or with `None` for the vertices as they are. A coarse PLY mesh always keeps its rows.
    """
    count = None if samples == "auto" else samples
    request: dict[str, object] = {
        "path": Path(path).absolute(),
        "reading": reading(columns, drop, classes, returns, not_degrees, intrinsics, depth_unit, crs),
        "sampled": samples is not None,
        "samples": count,
    }
    os.stat(path)  # A missing file raises what it does everywhere in Python.
    points, fields, notes, source, (used, scale, degrees, mesh) = _native.read(request)
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    cloud = Cloud(rows(points, np.float64), _height_scale=scale, _degrees=degrees)
    cloud.used = None if used is None else np.frombuffer(used, np.bool_)
    cloud._mesh = None if mesh is None else Mesh(bytes(mesh[0]), mesh[1], count)
    for column, (name, values) in enumerate(fields, 4):
        array = np.frombuffer(values[1], values[0]) if isinstance(values, tuple) else np.array(values)
        cloud.fields[name or f"column_{column}"] = array
    cloud._origin = Origin(request, source, len(cloud))
    return cloud


def write(
    path: AnyPath, cloud: Cloud | ArrayLike, fields: Mapping[str, ArrayLike] | None = None, *, crs: Crs | None = None
) -> None:
    """Writes points in the format of the extension, with their own fields and these. It appears whole or not at all.

    A cloud from `read` keeps its file's coordinate system unless `crs` is given, and its faces unless rows were selected.
    """
    cloud = cloud if isinstance(cloud, Cloud) else Cloud(triples(cloud))
    for note in _native.write(Path(path), native_rows(cloud, fields or {}, crs)):
        warnings.warn(f"{path}: {note}", stacklevel=2)


def _column(name: str, values: ArrayLike, count: int) -> tuple[str, bytes] | list[str]:
    array = np.asarray(values)
    if array.shape != (count,):
        raise ValueError(f"the field {name!r} must have the shape ({count},), not {array.shape}")
    if array.dtype.kind in "UOT":
        return [str(word) for word in array]
    code = {"b1": "u1", "f2": "f4"}.get(array.dtype.str[1:], array.dtype.str[1:])
    return code, array.astype(code).tobytes()
