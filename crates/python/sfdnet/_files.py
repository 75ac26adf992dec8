"""Reading and writing."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, rows, triples

AnyPath = str | os.PathLike[str]


@dataclass
class Origin:
    """All that a file said besides its rows. Another process gets it by reading the file again."""

    arguments: tuple[Path, list[str] | None, int | None]
    source: _native.Source | None
    count: int

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "source": None}

    def open(self) -> _native.Source:
        return self.source or _native.read(*self.arguments)[3]


@dataclass(eq=False)
class Cloud:
    """Points with their attributes. It stands for its points wherever an array is wanted."""

    points: Doubles
    fields: dict[str, NDArray[Any]] = field(default_factory=dict)
    _origin: Origin | None = field(default=None, repr=False)
    _same_rows: bool = field(default=True, repr=False)

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.points, dtype) if copy else np.asarray(self.points, dtype)

    def select(self, which: NDArray[Any] | slice) -> "Cloud":
        """The rows that a mask, indices or a slice pick, with their attributes and coordinate system."""
        fields = {name: values[which] for name, values in self.fields.items()}
        return replace(self, points=self.points[which], fields=fields, _same_rows=False)


def read(path: AnyPath, *, columns: Sequence[str] | None = None, samples: int | None = 100_000) -> Cloud:
    """Reads any format that `sfd` does.

    `columns` names those of a text or NPY file. An STL, OBJ or OFF mesh gives `samples` points on its surface,
    or with `samples=None` its vertices.
    """
    arguments = Path(path).absolute(), None if columns is None else list(columns), samples
    os.stat(path)  # A missing file raises what it does everywhere in Python.
    points, fields, notes, source = _native.read(*arguments)
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    cloud = Cloud(rows(points, np.float64))
    for column, (name, values) in enumerate(fields, 4):
        array = np.frombuffer(values[1], values[0]) if isinstance(values, tuple) else np.array(values)
        cloud.fields[name or f"column_{column}"] = array
    cloud._origin = Origin(arguments, source, len(cloud))
    return cloud


def write(path: AnyPath, cloud: Cloud | ArrayLike, fields: Mapping[str, ArrayLike] | None = None) -> None:
    """Writes points in the format of the extension, with their own fields and these. It appears whole or not at all.

    A cloud from `read` keeps its file's coordinate system and, unless rows were selected, its faces.
    """
    cloud = cloud if isinstance(cloud, Cloud) else Cloud(triples(cloud))
    columns = [(name, _column(name, values, len(cloud))) for name, values in {**cloud.fields, **(fields or {})}.items()]
    origin = cloud._origin
    same_rows = origin is not None and cloud._same_rows and origin.count == len(cloud)
    for note in _native.write(Path(path), triples(cloud), columns, origin.open() if origin else None, same_rows):
        warnings.warn(f"{path}: {note}", stacklevel=2)


def _column(name: str, values: ArrayLike, count: int) -> tuple[str, bytes] | list[str]:
    array = np.asarray(values)
    if array.shape != (count,):
        raise ValueError(f"the field {name!r} must have the shape ({count},), not {array.shape}")
    if array.dtype.kind in "UOT":
        return [str(word) for word in array]
    code = {"b1": "u1", "f2": "f4"}.get(array.dtype.str[1:], array.dtype.str[1:])
    return code, array.astype(code).tobytes()
