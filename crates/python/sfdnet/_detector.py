"""Sharp points, curves and the descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Singles, rows
from ._faces import Segmentation, Wireframe, reconstruct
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
        out: AnyPath | None = None,
        crs: Crs | None = None,
        threshold: float | None = None,
        scale: float | None = None,
        threads: int | None = None,
    ) -> Wireframe:
        """Finds corners and curves. With `out`, also writes a .json, .geojson, .fgb, .obj, .ply or .dxf file.

        `convex` keeps only the convex creases, or only the concave ones. `viewpoint` is a place outside the material.
        `crs` replaces the coordinate system, as in `read`.
        """
        selection = min_angle, max_angle, min_length, convex, not boundaries
        request = {"choices": (threshold, scale, 0), "selection": selection, "faces": False, "threads": threads}
        return reconstruct(self._model, points, viewpoint, out, crs, None, None, **request).wireframe

    def faces(
        self,
        points: ArrayLike,
        *,
        viewpoint: ArrayLike | None = None,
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
        everything = 0, None, 0, None, False
        request = {"choices": (threshold, scale, 0), "selection": everything, "faces": True, "threads": threads}
        return reconstruct(self._model, points, viewpoint, out, crs, tolerance, kinds, **request)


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
    out: AnyPath | None = None,
    crs: Crs | None = None,
    scale: float | None = None,
    tolerance: float | None = None,
    kinds: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Segmentation:
    """`Detector(model).faces`."""
    return Detector(model).faces(
        points, viewpoint=viewpoint, out=out, crs=crs, scale=scale, tolerance=tolerance, kinds=kinds, threads=threads
    )


def lgd(
    points: ArrayLike, variant: Literal["invariant", "authors"] = "invariant", *, threads: int | None = None
) -> Singles:
    """The local geometric descriptor, N x 3. A row that is not finite gets NaN."""
    return rows(_native.lgd(geometry(points), variant, threads), np.float32)
