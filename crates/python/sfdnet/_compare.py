"""A scan against its nominal."""

import json
import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, rows, triples
from ._files import AnyPath, Cloud, native_rows


@dataclass(frozen=True, eq=False)
class Comparison:
    """Lengths and places are in the nominal's unit and frame."""

    points: Doubles
    deviation: Doubles
    """Positive outside the nominal."""
    face: NDArray[np.int32]
    """The nominal's face that each row belongs to, or -1."""
    transform: Doubles
    """4 x 4, from the scan to the nominal."""
    passed: bool | None
    """None without a tolerance."""
    report: dict[str, Any]
    """What `sfd compare --json` prints."""
    _inspection: _native.Inspection = field(repr=False)

    def write(self, path: AnyPath, *, azimuth: float = -55, elevation: float = 30, cutaway: bool = False) -> None:
        """Writes an .html page, a .png picture, or the scan with the fields `deviation` and `nominal_face`."""
        for note in self._inspection.write(Path(path), False, (azimuth, elevation, cutaway)):
            warnings.warn(f"{path}: {note}", stacklevel=2)

    def write_report(self, path: AnyPath) -> None:
        """As CSV if the name ends so, and else as JSON."""
        self._inspection.write(Path(path), True, (0, 0, False))


def _input(given: AnyPath | ArrayLike, name: str) -> Path | dict[str, object]:
    if isinstance(given, str | os.PathLike):
        os.stat(given)  # A missing file raises what it does everywhere in Python.
        return Path(given)
    return native_rows(given if isinstance(given, Cloud) else Cloud(triples(given, name)), {}, None)


def compare(
    scan: AnyPath | ArrayLike,
    nominal: AnyPath | ArrayLike,
    *,
    tolerance: float | None = None,
    align: Literal["best", "none"] = "best",
    unit: Literal["um", "mm", "cm", "m", "in", "ft"] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """Lays `scan` on `nominal` and measures it, as `sfd compare` does. Each is a path, a cloud or an array.

    Give a STEP file or a mesh by its path, since `read` makes samples of it. Raises RuntimeError if it finds no alignment.
    """
    if align not in ("best", "none"):
        raise ValueError(f"align must be 'best' or 'none', not {align!r}")
    inputs = _input(scan, "scan"), _input(nominal, "nominal")
    inspection = _native.Inspection(inputs, tolerance, align == "best", unit, seed, threads)
    points, deviation, face, text, notes = inspection.contents()
    report = json.loads(text)
    for warning in notes + report["warnings"]:
        warnings.warn(warning, stacklevel=2)
    columns = rows(points, np.float64), np.frombuffer(deviation, np.float64), np.frombuffer(face, np.int32)
    return Comparison(*columns, np.array(report["transform"]), report["passed"], report, inspection)
