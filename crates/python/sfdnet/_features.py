"""The classical methods. A length left as None is derived from the cloud's spacing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, Singles, rows, triples
from ._files import geometry, height_scale, surface

SAMPLES = 100_000
"""Of a mesh."""


class Keypoints(NamedTuple):
    rows: NDArray[np.intp]
    strengths: Doubles


@dataclass(frozen=True, eq=False)
class Fit:
    transform: Doubles
    """4 x 4, for columns `x y z 1`."""
    overlap: float
    """The share of the moved cloud's surface that lies on the other's."""
    residual: float
    """The root mean square distance between them there."""


@dataclass(frozen=True, eq=False)
class Registration(Fit):
    round: bool
    """The overlap is round about an axis, so any turn about that fits as well."""
    voxel: float


@dataclass(frozen=True, eq=False)
class Pose(Fit):
    score: float


class AmbiguousPoseError(RuntimeError):
    """Several poses fit alike."""

    transforms: Doubles
    """K x 4 x 4, best first."""


def _poses(text: str) -> Any:
    found = json.loads(text)
    if "ambiguous" in found:
        error = AmbiguousPoseError(found["message"])
        error.transforms = np.array(found["ambiguous"])
        raise error
    return found


def _pair(**clouds: ArrayLike) -> tuple[tuple[Doubles, Doubles], tuple[float, float]]:
    """Points on two surfaces, and what their heights were multiplied by."""
    (a, first), (b, second) = clouds.items()
    return (surface(first, a, SAMPLES), surface(second, b, SAMPLES)), (height_scale(first), height_scale(second))


def _keypoints(found: tuple[list[int], list[float]]) -> Keypoints:
    return Keypoints(np.array(found[0], np.intp), np.array(found[1]))


def _given(normals: ArrayLike | None) -> Doubles | None:
    return None if normals is None else triples(normals, "normals")


def _with_matrix(fit: dict[str, Any]) -> dict[str, Any]:
    return {**fit, "transform": np.array(fit["transform"])}


def normals(
    points: ArrayLike,
    *,
    radius: float | None = None,
    viewpoint: Sequence[float] | None = None,
    threads: int | None = None,
) -> Doubles:
    """Unit normals that face `viewpoint`, or else agree with their neighbours and point outwards."""
    return rows(_native.normals(geometry(points), radius, viewpoint, threads), np.float64)


def iss(
    points: ArrayLike,
    *,
    radius: float | None = None,
    suppression_radius: float | None = None,
    weighted: bool = False,
    threads: int | None = None,
) -> Keypoints:
    """ISS keypoints."""
    return _keypoints(_native.iss(geometry(points), (radius, suppression_radius), weighted, threads))


def harris(
    points: ArrayLike,
    *,
    normals: ArrayLike | None = None,
    intensity: ArrayLike | None = None,
    radius: float | None = None,
    suppression_radius: float | None = None,
    threshold: float | None = None,
    threads: int | None = None,
) -> Keypoints:
    """Harris 3D keypoints or, with an `intensity` for each point, Harris 6D."""
    values = None if intensity is None else np.asarray(intensity, np.float64).tolist()
    radii = radius, suppression_radius
    return _keypoints(_native.harris(geometry(points), _given(normals), values, radii, threshold, threads))


def describe(
    points: ArrayLike,
    method: Literal["fpfh", "pfh", "vfh"] = "fpfh",
    *,
    normals: ArrayLike | None = None,
    radius: float | None = None,
    viewpoint: Sequence[float] | None = None,
    threads: int | None = None,
) -> Singles:
    """Histograms as PCL has them: N x 33 for FPFH, N x 125 for PFH, and 1 x 308 for VFH, which has no radius."""
    values = _native.describe(geometry(points), method, _given(normals), radius, viewpoint, threads)
    return rows(values, np.float32, {"fpfh": 33, "pfh": 125, "vfh": 308}[method])


def recognise(
    points: ArrayLike, known: Mapping[str, ArrayLike], *, threads: int | None = None
) -> list[tuple[str, float]]:
    """The known parts' names with their VFH distances, from 0 to 1, the most alike first."""
    names, clouds = list(known), [surface(part, name, SAMPLES) for name, part in known.items()]
    ranking = _native.recognise(surface(points, "points", SAMPLES), clouds, threads)
    return [(names[part], distance) for part, distance in ranking]


def register(
    source: ArrayLike,
    target: ArrayLike,
    *,
    voxel: float | None = None,
    keypoints: bool = False,
    min_overlap: float | None = None,
    initial: ArrayLike | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Registration:
    """The rigid motion that lays `source` on `target`, near the rough 4 x 4 pose `initial` if that is given.

    Raises RuntimeError if it finds no alignment, and AmbiguousPoseError if several poses fit alike.
    """
    clouds = _pair(source=source, target=target)
    if initial is not None and np.shape(initial) != (4, 4):
        raise ValueError(f"initial must be 4 x 4, not {np.shape(initial)}")
    rough = None if initial is None else np.asarray(initial, np.float64).tolist()
    found = _poses(_native.register(clouds, (voxel, keypoints), min_overlap, rough, seed, threads))
    return Registration(**_with_matrix(found))


def locate(
    model: ArrayLike,
    scene: ArrayLike,
    *,
    step: float | None = None,
    instances: int | None = None,
    min_score: float | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> list[Pose]:
    """The poses of `model` in `scene`, best first. Raises AmbiguousPoseError if each instance fits several alike."""
    clouds = _pair(model=model, scene=scene)
    poses = _poses(_native.locate(clouds, step, instances, min_score, seed, threads))
    return [Pose(**_with_matrix(pose)) for pose in poses]
