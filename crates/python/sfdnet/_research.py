"""Our metrics and data sets, for other methods."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import rows
from ._files import AnyPath


@dataclass(frozen=True)
class Metrics:
    """The columns of `sfd eval`, in percent. All but the first two are the sharp class's."""

    macro_f1: float
    macro_fpr: float
    precision: float
    recall: float
    f1: float
    iou: float
    mcc: float
    fpr: float
    average_precision: float


def evaluate(predicted: ArrayLike, truth: ArrayLike, *, threshold: float | None = None) -> Metrics:
    """Scores flags, or scores that count as sharp above `threshold`, against true flags of the same shape.

    Without a threshold the scores must be probabilities, and it is a half.
    """
    scores, labels = np.asarray(predicted, np.float64), np.asarray(truth)
    if scores.shape != labels.shape:
        raise ValueError(f"predicted has the shape {scores.shape}, and truth {labels.shape}")
    if not (np.isfinite(scores).all() and np.isin(labels, (0, 1)).all()):
        raise ValueError("predicted must be finite, and truth must hold only 0 and 1")
    if threshold is None and (abs(scores - 0.5) > 0.501).any():
        raise ValueError("predicted holds no probabilities; give a threshold, such as 0 for logits")
    flags = (scores > (0.5 if threshold is None else threshold)).tobytes(), labels.astype(np.bool_).tobytes()
    figures, average_precision = _native.evaluate(scores.astype(np.float32).ravel(), *flags)
    return Metrics(**json.loads(figures), average_precision=average_precision)


class Dataset:
    """One split of a prepared set, of the authors' layout or of labelled files, for PyTorch's `DataLoader`.

    An item has `points`, centred and scaled into the unit ball, `lgd`, computed on the whole cloud, and `sharp`. With a
    `size`, it has that many rows, drawn anew each time by NumPy's global generator, so that items fit in one batch.
    """

    def __init__(
        self,
        path: AnyPath,
        split: Literal["train", "val", "test"] = "train",
        *,
        noise: str | float = "none",
        variant: Literal["invariant", "authors"] = "invariant",
        size: int | None = None,
        threads: int | None = 1,
    ) -> None:
        self.__setstate__(((Path(path).absolute(), split, str(noise), variant), size, threads))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._source, self._size, self._threads

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._source, self._size, self._threads = state
        self._clouds = _native.Clouds(*self._source)
        self.ids: list[str] = self._clouds.ids

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> dict[str, NDArray[Any]]:
        values, flags = self._clouds.load(self.ids[index], self._threads)
        table, sharp = rows(values, np.float32, 6), np.frombuffer(flags, np.bool_)
        if self._size is not None:
            # A DataLoader seeds this generator, and no other, in each of its workers.
            drawn = np.random.choice(len(sharp), self._size, replace=self._size > len(sharp))
            table, sharp = table[drawn], sharp[drawn]
        return {"points": table[:, :3].copy(), "lgd": table[:, 3:].copy(), "sharp": sharp}
