"""Arrays on their way to and from the native half."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Scalar = TypeVar("Scalar", bound=np.generic)


def triples(values: ArrayLike, name: str = "points") -> Doubles:
    """Any N x 3 array of real numbers, as aligned rows of float64. Masked values become NaN."""
    array = np.asanyarray(values)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be an array of real numbers, not of {array.dtype}")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{name} must have the shape (N, 3), not {array.shape}")
    return np.require(np.ma.filled(array.astype(np.float64, copy=False), np.nan), requirements=["C", "A", "E"])


def rows(data: bytearray, kind: type[Scalar], width: int = 3) -> NDArray[Scalar]:
    return np.frombuffer(data, kind).reshape(-1, width)
