"""From a scan of one object to a closed solid."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, rows
from ._detector import Detection, Detector, native_labels
from ._faces import finding, native_cloud
from ._files import AnyPath


@dataclass(frozen=True, eq=False)
class Solid:
    """A boundary model with the fields of `sfd solid`'s JSON, and its watertight mesh."""

    vertices: Doubles
    edges: list[dict[str, Any]]
    faces: list[dict[str, Any]]
    bodies: list[list[list[int]]]
    """The faces of each body's outer shell, and then of its voids."""
    relations: list[dict[str, Any]]
    volume: float
    distance: dict[str, float]
    """Of the scan from the solid: `rms`, `p95` and `max`."""
    unseen: float
    """The share of its area that closes gaps in the scan."""
    table: bool
    """Whether a table was left out."""
    mesh_vertices: Doubles
    triangles: NDArray[np.uint32]
    triangle_faces: NDArray[np.uint32]
    _solid: _native.Solid = field(repr=False)

    def write(self, path: AnyPath) -> None:
        """As .step, .stl, .obj, .ply, .glb or .json."""
        self._solid.write(Path(path))


def solid(
    points: ArrayLike,
    model: AnyPath = "scan",
    *,
    out: AnyPath | None = None,
    unit: str | None = None,
    viewpoint: ArrayLike | None = None,
    detection: Detection | None = None,
    scale: float | None = None,
    tolerance: float | None = None,
    kinds: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Solid:
    """Does what `sfd solid` does. The `unit` is the file's own by default, or else "mm".

    Points that bound no volume raise `ValueError`.
    """
    request = native_cloud(points, None) | {
        "choices": (None, scale, 0),
        "detection": native_labels(detection, points, None, scale),
        "finding": finding(viewpoint, tolerance, kinds),
        "threads": threads,
    }
    native = _native.Solid(Detector(model)._model, request, unit, None if out is None else Path(out))
    fields, (vertices, triangles, faces), notes = native.contents()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    for edge in fields["edges"]:
        edge["points"] = rows(edge["points"], np.float64)
    fields["vertices"] = rows(fields["vertices"] or bytearray(), np.float64)
    found = Solid(
        **fields,
        mesh_vertices=rows(vertices, np.float64),
        triangles=rows(triangles, np.uint32),
        triangle_faces=np.frombuffer(faces, np.uint32),
        _solid=native,
    )
    if out is not None:
        found.write(out)
    return found
