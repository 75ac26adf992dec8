"""A file of any size, or a folder of adjacent ones, worked on in tiles here or on a Dask cluster."""

import json
import shutil
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._detector import Detector
from ._faces import EVERY_CURVE, Segmentation, Wireframe, finding, finishing, segmentation
from ._files import AnyPath, Crs, reading

# Says what the files beside it were made from, so that only those count as done.
RECORD = ".sfdnet-tiles.json"


class Tiling(TypedDict, total=False):
    """The arguments that all work in tiles takes. Most are the command's flags, or those of `read`."""

    client: Any
    """Dask's, whose workers must all see the input and the output. Each step is then a task of one thread."""
    memory: str | None
    """For one task, as in `"2G"`."""
    crop: Sequence[float] | None
    """The lowest x, y and z, then the highest."""
    voxel: float | None
    threshold: float | None
    scale: float | None
    classes: Sequence[int] | None
    returns: Literal["first", "last", "only"] | None
    columns: Sequence[str] | None
    drop: Sequence[str]
    not_degrees: bool
    crs: Crs | None
    threads: int | None


@dataclass
class Steps:
    """What every task needs. Each process works out the tiles for itself, from what was spilled to the `folder`."""

    files: list[Path]
    folder: Path
    detector: Detector
    request: dict[str, object]
    threads: int | None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "native"}

    @cached_property
    def native(self) -> _native.Survey:
        return _native.Survey(self.files, self.folder, self.detector._model, self.request, self.threads)

    def take(self, step: str, arguments: tuple[Any, ...]) -> Any:
        return getattr(self.native, step)(*arguments)


class Survey:
    """Hands out the steps. Their work is kept beside `out` until it is all done, so that another call goes on."""

    def __init__(self, source: AnyPath, out: Path, model: AnyPath | Detector, tiling: Tiling, **task: object) -> None:
        if unknown := set(tiling) - set(Tiling.__annotations__):
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given: dict[str, Any] = dict(tiling)
        self.source, self.client = Path(source).absolute(), given.pop("client", None)
        threads = given.pop("threads", None) or (None if self.client is None else 1)
        crop = given.pop("crop", None)
        request = {name: given.pop(name, None) for name in ("memory", "voxel", "threshold", "scale")}
        self.reading = reading(**given)
        request |= {"crop": None if crop is None else tuple(np.reshape(crop, (2, 3)).tolist()), "reading": self.reading}
        request |= {"sharp_only": False, "colour": False, "finding": None, **task}
        files, skipped = _native.inputs_in(self.source, self.reading) if self.source.is_dir() else ([self.source], [])
        _warn(skipped)
        detector = model if isinstance(model, Detector) else Detector(model)
        self.steps = Steps(files, out.with_name(f".{out.name}.tiles"), detector, request, threads)
        self.native = self.steps.native
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        self.made_from = json.dumps([_native.VERSION, zlib.crc32(detector._model.to_bytes()), request, stamps]).encode()

    def outputs(self, out: Path, format: str | None) -> list[Path]:
        return [output for _, output in _native.outputs_for(self.source, out, format, self.reading)]

    def is_recorded(self, folder: Path) -> bool:
        return (folder / RECORD).exists() and (folder / RECORD).read_bytes() == self.made_from

    @contextmanager
    def tiled(self, files: Sequence[int]) -> Iterator[Callable[[str, Sequence[tuple[Any, ...]]], list[Any]]]:
        """Works on the tiles that hold some files' points, and gives a way to take the last steps."""
        folder = self.steps.folder
        if not self.is_recorded(folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (folder / RECORD).write_bytes(self.made_from)
        # Results are on disk, and no data is scattered, so Dask can do again whatever a lost worker held.
        steps = self.steps
        shared = None if self.client is None else self.client.submit(lambda: steps, pure=False)

        def each(step: str, calls: Sequence[tuple[Any, ...]]) -> list[Any]:
            if shared is None:
                return [steps.take(step, arguments) for arguments in calls]
            return list(
                self.client.gather([self.client.submit(Steps.take, shared, step, own, pure=False) for own in calls])
            )

        try:
            self.native.check_room()
            each("spill", [(file,) for file in range(len(steps.files))])
            ((tiles, notes),) = each("tiles_of", [(list(files),)])
            _warn(notes)
            each("work_on", [(tile,) for tile in tiles])
            yield each
        except ValueError:
            # Another call would only be refused again.
            shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)

    def shapes(self, finish: dict[str, object], rows: Sequence[Path] = ()) -> Segmentation:
        _native.check_finishing(finish)
        with self.tiled(range(len(self.steps.files))) as each:
            ((found, notes),) = each("shapes", [(finish,)])
            _warn(notes + [note for own in each("write", list(enumerate(rows))) for note in own])
        return segmentation(found, bytearray())


def detect_tiles(
    folder: AnyPath,
    out: AnyPath,
    model: AnyPath | Detector = "scan",
    *,
    format: str | None = None,
    sharp_only: bool = False,
    colour: bool = False,
    **tiling: Unpack[Tiling],
) -> list[Path]:
    """Does what `sfd detect` does to a file of any size, or with `--adjacent` to a folder, and returns the outputs.

    A call that was cut off is taken up by the next. Of a folder's outputs, those of an earlier call are kept.
    """
    out = Path(out).absolute()
    beside = out / "survey" if Path(folder).is_dir() else out
    survey = Survey(folder, beside, model, tiling, sharp_only=sharp_only, colour=colour)
    outputs = survey.outputs(out, format)
    if out.is_dir() and not survey.is_recorded(out):
        if any(output.exists() for output in outputs):
            raise FileExistsError(
                f"{out} holds outputs of other tiles or settings; delete them, or choose another folder"
            )
        (out / RECORD).write_bytes(survey.made_from)
    if left := [(file, output) for file, output in enumerate(outputs) if not (out.is_dir() and output.exists())]:
        with survey.tiled([file for file, _ in left]) as each:
            _warn([note for own in each("write", left) for note in own])
    _native.clear_beside(beside)
    if not (written := [output for output in outputs if output.exists()]):
        raise ValueError(f"{folder}: there are no points to write")
    return written


def curves_tiles(
    source: AnyPath,
    out: AnyPath,
    model: AnyPath | Detector = "scan",
    *,
    min_angle: float = 0,
    max_angle: float | None = None,
    min_length: float = 0,
    convex: bool | None = None,
    boundaries: bool = True,
    viewpoint: ArrayLike | None = None,
    **tiling: Unpack[Tiling],
) -> Wireframe:
    """`curves` for a file of any size or a folder of adjacent ones, which writes the file `out`."""
    out = Path(out).absolute()
    survey = Survey(source, out, model, tiling, finding=finding(viewpoint, None, None))
    return survey.shapes(finishing((min_angle, max_angle, min_length, convex, not boundaries), False, out)).wireframe


def faces_tiles(
    source: AnyPath,
    out: AnyPath,
    model: AnyPath | Detector = "scan",
    *,
    rows: AnyPath | None = None,
    format: str | None = None,
    viewpoint: ArrayLike | None = None,
    tolerance: float | None = None,
    kinds: str | Sequence[str] | None = None,
    **tiling: Unpack[Tiling],
) -> Segmentation:
    """The same for `faces`. Its `labels` are empty: `rows` names a file or a folder for the rows with their `face`."""
    out = Path(out).absolute()
    survey = Survey(source, out, model, tiling, finding=finding(viewpoint, tolerance, kinds))
    outputs = [] if rows is None else survey.outputs(Path(rows).absolute(), format)
    return survey.shapes(finishing(EVERY_CURVE, True, out), outputs)


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
