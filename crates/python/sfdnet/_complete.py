"""The whole of an object that was seen from one side."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, Singles, rows, triples
from ._files import AnyPath, Cloud, native_rows

Diffusion = Callable[[Singles, str, float, int], ArrayLike]
"""From a square RGB render, a prompt, the guidance scale and a seed, to the loss's gradient for that render."""


@dataclass(frozen=True, eq=False)
class Completion:
    """A watertight mesh, and a cloud of the seen points and then the inferred ones."""

    vertices: Doubles
    triangles: NDArray[np.uint32]
    points: Doubles
    inferred: NDArray[np.bool_]
    rows: NDArray[np.intp]
    """The rows of the input that are the object's, and so the first of `points`."""
    floor: Doubles | None
    """The plane a x + b y + c z + d = 0, if it was given or found."""
    mirrors: Doubles
    """The mirror planes that the view bears out, one a row."""


def callback(diffusion: AnyPath | Diffusion) -> Callable[[bytearray, int, str, float, int], Singles]:
    """A model as the native half calls it."""
    if callable(diffusion):
        model = diffusion
    else:
        from .diffusion import StableDiffusion

        model = StableDiffusion(diffusion)

    def gradient(pixels: bytearray, side: int, prompt: str, guidance: float, seed: int) -> Singles:
        render = np.frombuffer(pixels, np.float32).reshape(side, side, 3)
        return np.ascontiguousarray(model(render, prompt, guidance, seed), np.float32)

    return gradient


def complete(
    points: ArrayLike,
    *,
    viewpoint: ArrayLike | None = None,
    floor: ArrayLike | Literal["none"] | None = None,
    out: AnyPath | None = None,
    prompt: str | None = None,
    diffusion: AnyPath | Diffusion | None = None,
    settings: Mapping[str, float] | None = None,
    state: AnyPath | None = None,
    progress: Callable[[int, int], object] | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
) -> Completion:
    """Completes the object in a depth image that `read` gave, or in a cloud that was seen from `viewpoint`.

    The `floor` is found if it is in view. With a `prompt`, SDS-Complete goes on from there: `diffusion` is the hub name
    or folder of Stable Diffusion 1 or 2, or a function. That run is kept in the file `state`, and resumes from it.
    """
    if (prompt is None) != (diffusion is None) or (prompt is not None and not prompt.strip()):
        raise ValueError("a prompt and a diffusion model go together")
    if prompt is None and (settings or state):
        raise ValueError("settings and state are SDS-Complete's, which needs a prompt")
    cloud = points if isinstance(points, Cloud) else Cloud(triples(points))
    if cloud.used is not None:
        cloud = replace(cloud, points=np.where(cloud.used[:, None], cloud.points, np.nan))
    request = {
        "rows": native_rows(cloud, {}, None),
        "viewpoint": None if viewpoint is None else triples(np.reshape(viewpoint, (1, -1)), "viewpoint")[0].tolist(),
        "floor": floor if floor is None or isinstance(floor, str) else ",".join(map(str, np.ravel(floor).tolist())),
        "guide": None if diffusion is None else (prompt, callback(diffusion)),
        "settings": [f"{key}={value}" for key, value in (settings or {}).items()],
        "state": None if state is None else os.fspath(state),
        "progress": progress,
        "seed": seed,
        "device": device,
        "out": None if out is None else os.fspath(out),
        "threads": threads,
    }
    vertices, triangles, whole, seen, plane, mirrors, notes = _native.complete(request)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    all_points = rows(whole, np.float64)
    return Completion(
        rows(vertices, np.float64),
        rows(triangles, np.uint32),
        all_points,
        np.arange(len(all_points)) >= len(seen),
        np.array(seen, np.intp),
        None if plane is None else np.array(plane),
        np.array(mirrors, np.float64).reshape(-1, 4),
    )
