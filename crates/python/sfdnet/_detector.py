"""Sharp points, curves and the descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Singles, rows
from ._faces import EVERY_CURVE, Segmentation, Wireframe, finding, finishing, reconstruct
from ._files import AnyPath, Cloud, Crs, geometry, height_scale, samples_if_coarse

Device = Literal["auto", "cpu", "wgpu", "cuda"]


@dataclass(frozen=True, eq=False)
class Detection:
    """The result for each row. One that is not finite, or not used, scores 0."""

    score: Singles
    """The probability of lying on a crease."""
    sharp: NDArray[np.bool_]
    boundary: NDArray[np.bool_]
    """Whether the point lies on an open rim."""
    offset: Singles | None
    """N x 3: from a sharp point to its crease. SFD-Net gives none."""
    threshold: float
    noise: float | None
    """The median that SFD-Local saw, in spacings."""
    spacing: Singles | None = None
    """The spacing that SFD-Local looked at each row with, in the cloud's units."""

    @property
    def fields(self) -> dict[str, NDArray[Any]]:
        """What `sfd detect` adds to a file, for `write`."""
        return {"sharp_score": self.score, "sharp": self.sharp, "boundary": self.boundary}


def native_labels(
    detection: Detection | None, points: ArrayLike, *choices: float | None
) -> tuple[bytes | None, ...] | None:
    """A detection of some points, for the native half. The `choices` that only a model could use are refused with it."""
    if detection is None:
        return None
    if any(choice is not None for choice in choices):
        raise ValueError("with a detection no model is run, so give the threshold and the scale to `detect`")
    offset = None if detection.offset is None else detection.offset * np.array([1, 1, height_scale(points)])
    arrays = detection.score, detection.sharp, detection.boundary, offset, detection.spacing
    kinds = "f4", "?", "?", "f4", "f4"
    return tuple(None if array is None else np.asarray(array, kind).tobytes() for array, kind in zip(arrays, kinds))


class Detector:
    """A model: `scan`, `abc`, a run's folder, a .safetensors file or the authors' .pth. A pickle holds its weights."""

    def __init__(self, model: AnyPath = "scan", *, device: Device = "auto") -> None:
        self._model, self._device = _native.Model.load(Path(model), device), device

    def __getstate__(self) -> tuple[bytes, Device]:
        return self._model.to_bytes(), self._device

    def __setstate__(self, state: tuple[bytes, Device]) -> None:
        self._model, self._device = _native.Model.from_bytes(*state), state[1]

    def detect(
        self,
        points: ArrayLike,
        *,
        threshold: float | None = None,
        scale: float | None = None,
        margin: ArrayLike | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Detection:
        """Labels N x 3 points.

        `scale` asks for coarser features, as if the points were that far apart. `margin` holds points around these,
        which SFD-Local looks at but does not label, so that a cut is no boundary. A model that was trained on
        `model.fields` takes a `Cloud` that has those.
        """
        held = points.fields if isinstance(points, Cloud) else {}
        wanted = {name.lower() for name in self._model.fields}
        fields = [(name, np.ascontiguousarray(held[name], np.float64)) for name in held if name.lower() in wanted]
        stretch = np.array([1, 1, height_scale(points)])
        beside = geometry(np.empty((0, 3)) if margin is None else margin, "margin")
        around = beside if isinstance(margin, Cloud) else beside * stretch, samples_if_coarse(points, seed)
        arrays, used, noise = self._model.detect(geometry(points), fields, around, (threshold, scale, seed), threads)
        score, sharp, boundary, offset, spacing = arrays
        return Detection(
            score=np.frombuffer(score, np.float32),
            sharp=np.frombuffer(sharp, np.bool_),
            boundary=np.frombuffer(boundary, np.bool_),
            offset=(rows(offset, np.float32) / stretch).astype(np.float32) if offset else None,
            spacing=np.frombuffer(spacing, np.float32) if spacing else None,
            threshold=used,
            noise=noise,
        )

    def curves(
        self,
        points: ArrayLike,
        *,
        min_angle: float = 0,
        max_angle: float | None = None,
        min_length: float = 0,
        convex: bool | None = None,
        boundaries: bool = True,
        viewpoint: ArrayLike | None = None,
        detection: Detection | None = None,
        out: AnyPath | None = None,
        crs: Crs | None = None,
        threshold: float | None = None,
        scale: float | None = None,
        threads: int | None = None,
    ) -> Wireframe:
        """Finds corners and curves. With `out`, also writes a .json, .geojson, .fgb, .obj, .ply or .dxf file.

        `convex` keeps only the convex creases, or only the concave ones. `viewpoint` is a place outside the material.
        `crs` replaces the coordinate system, as in `read`. With the points' `detection`, the model is not run again.
        """
        finish = finishing((min_angle, max_angle, min_length, convex, not boundaries), False, out)
        labels, choices = native_labels(detection, points, threshold, scale), (threshold, scale, 0)
        request = {
            "choices": choices,
            "detection": labels,
            "finding": finding(viewpoint, None, None),
            "threads": threads,
        }
        return reconstruct(self._model, points, crs, finish, **request).wireframe

    def faces(
        self,
        points: ArrayLike,
        *,
        viewpoint: ArrayLike | None = None,
        detection: Detection | None = None,
        out: AnyPath | None = None,
        crs: Crs | None = None,
        threshold: float | None = None,
        scale: float | None = None,
        tolerance: float | None = None,
        kinds: str | Sequence[str] | None = None,
        threads: int | None = None,
    ) -> Segmentation:
        """Finds faces, bores and fillets. With `out`, also writes a .json, .geojson, .fgb, .obj or .dxf file.

        A `tolerance` is how far from its face a point may lie, and `kinds` are those that faces may have.
        """
        labels, choices = native_labels(detection, points, threshold, scale), (threshold, scale, 0)
        request = {
            "choices": choices,
            "detection": labels,
            "finding": finding(viewpoint, tolerance, kinds),
            "threads": threads,
        }
        return reconstruct(self._model, points, crs, finishing(EVERY_CURVE, True, out), **request)


def detect(
    points: ArrayLike,
    model: AnyPath = "scan",
    *,
    threshold: float | None = None,
    scale: float | None = None,
    threads: int | None = None,
) -> Detection:
    """`Detector(model).detect`."""
    return Detector(model).detect(points, threshold=threshold, scale=scale, threads=threads)


def curves(
    points: ArrayLike,
    model: AnyPath = "scan",
    *,
    min_angle: float = 0,
    max_angle: float | None = None,
    min_length: float = 0,
    convex: bool | None = None,
    boundaries: bool = True,
    viewpoint: ArrayLike | None = None,
    detection: Detection | None = None,
    out: AnyPath | None = None,
    crs: Crs | None = None,
    scale: float | None = None,
    threads: int | None = None,
) -> Wireframe:
    """`Detector(model).curves`."""
    return Detector(model).curves(
        points,
        min_angle=min_angle,
        max_angle=max_angle,
        min_length=min_length,
        convex=convex,
        boundaries=boundaries,
        viewpoint=viewpoint,
        detection=detection,
        out=out,
        crs=crs,
        scale=scale,
        threads=threads,
    )


def faces(
    points: ArrayLike,
    model: AnyPath = "scan",
    *,
    viewpoint: ArrayLike | None = None,
    detection: Detection | None = None,
    out: AnyPath | None = None,
    crs: Crs | None = None,
    scale: float | None = None,
    tolerance: float | None = None,
    kinds: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Segmentation:
    """`Detector(model).faces`."""
    return Detector(model).faces(
        points,
        viewpoint=viewpoint,
        detection=detection,
        out=out,
        crs=crs,
        scale=scale,
        tolerance=tolerance,
        kinds=kinds,
        threads=threads,
    )


def lgd(
    points: ArrayLike, variant: Literal["invariant", "authors"] = "invariant", *, threads: int | None = None
) -> Singles:
    """The local geometric descriptor, N x 3. A row that is not finite gets NaN."""
    return rows(_native.lgd(geometry(points), variant, threads), np.float32)
