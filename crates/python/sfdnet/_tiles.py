"""A folder of adjacent tiles, labelled here or on a Dask cluster."""

import json
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _native
from ._arrays import Doubles, rows, triples
from ._detector import Detector
from ._files import AnyPath, Crs, reading

# Says what the outputs beside it were made from, so that only those count as done.
RECORD = ".sfdnet-tiles.json"

Outline = tuple[Path, Doubles, object]
"""A file, a sample of its points, and its coordinate system."""


@dataclass
class Job:
    """What every step needs."""

    detector: Detector
    reading: dict[str, object]
    threshold: float | None
    scale: float | None
    threads: int | None

    def outline(self, file: Path) -> Outline:
        points, system = _native.outline(file, self.reading, self.scale, self.threads)
        return file, rows(points, np.float64), system


class Survey:
    """The tiles as one cloud. Each process works out for itself which are adjacent."""

    def __init__(self, job: Job, outlines: list[Outline]) -> None:
        self.job, self.outlines = job, outlines

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "native"}

    @cached_property
    def native(self) -> _native.Survey:
        # An array that came over the network may not be aligned.
        outlines = [(file, triples(points), system) for file, points, system in self.outlines]
        return _native.Survey(outlines, self.job.reading)

    def label(self, tile: int, output: Path) -> list[str]:
        job = self.job
        notes = self.native.label((tile, output), job.detector._model, (job.threshold, job.scale), job.threads)
        return [f"{output}: {note}" for note in notes]


def detect_tiles(
    folder: AnyPath,
    out: AnyPath,
    model: AnyPath | Detector = "scan",
    *,
    client: Any = None,
    format: str | None = None,
    threshold: float | None = None,
    scale: float | None = None,
    classes: Sequence[int] | None = None,
    returns: Literal["first", "last", "only"] | None = None,
    columns: Sequence[str] | None = None,
    not_degrees: bool = False,
    crs: Crs | None = None,
    threads: int | None = None,
) -> list[Path]:
    """Does what `sfd detect FOLDER --adjacent` does, and returns the outputs. Those of an earlier call are kept.

    With a Dask `client`, whose workers must all see both folders, each tile is a task of one thread, or of `threads`.
    """
    detector = model if isinstance(model, Detector) else Detector(model)
    detector._model.check_for_tiles(threshold, scale)
    options = reading(columns=columns, classes=classes, returns=returns, not_degrees=not_degrees, crs=crs)
    job = Job(detector, options, threshold, scale, 1 if threads is None and client is not None else threads)
    jobs, skipped = _native.outputs_for(Path(folder).absolute(), Path(out).absolute(), format, options)
    for note in skipped:
        warnings.warn(note, stacklevel=2)
    inputs, outputs = zip(*jobs)
    _claim(Path(out), job, inputs, outputs)
    if left := [(tile, output) for tile, output in enumerate(outputs) if not output.exists()]:
        # Every step is a task, and no data is scattered, so Dask can make again whatever a lost worker held.
        submit = _call if client is None else lambda *task: client.submit(*task, pure=False)
        shared = submit(lambda: job)
        survey = submit(Survey, shared, [submit(Job.outline, shared, file) for file in inputs])
        notes = [submit(Survey.label, survey, tile, output) for tile, output in left]
        for note in (note for own in (notes if client is None else client.gather(notes)) for note in own):
            warnings.warn(note, stacklevel=2)
    for path in filter(_native.is_half_written, Path(out).iterdir()):
        path.unlink()
    return [output for output in outputs if output.exists()]


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _claim(out: Path, job: Job, inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Refuses outputs that were made from other tiles or settings."""
    tiles = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in inputs]
    weights = zlib.crc32(job.detector._model.to_bytes())
    made_from = json.dumps([_native.VERSION, weights, job.reading, job.threshold, job.scale, tiles]).encode()
    record = out / RECORD
    if record.exists() and record.read_bytes() == made_from:
        return
    if any(output.exists() for output in outputs):
        raise FileExistsError(f"{out} holds outputs of other tiles or settings; delete them, or choose another folder")
    record.write_bytes(made_from)
