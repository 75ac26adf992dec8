from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from ._arrays import Doubles

_Length: TypeAlias = float | None
_Threads: TypeAlias = int | None
_Choices: TypeAlias = tuple[float | None, _Length, int]
_Found: TypeAlias = tuple[list[int], list[float]]
_Pair: TypeAlias = tuple[Doubles, Doubles]
_Point: TypeAlias = Sequence[float] | None

VERSION: str

class Source: ...

class Model:
    @staticmethod
    def load(name: Path, device: str) -> Model: ...
    @staticmethod
    def from_bytes(bytes: bytes, device: str) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def detect(
        self, points: Doubles, margin: Doubles, choices: _Choices, threads: _Threads
    ) -> tuple[list[bytearray], float, float | None]: ...
    def curves(
        self, points: Doubles, choices: _Choices, least: tuple[float, float], path: Path | None, threads: _Threads
    ) -> str: ...

def discard_unfinished() -> None: ...
def command(arguments: list[str]) -> int: ...
def read(
    path: Path, columns: list[str] | None, samples: int | None
) -> tuple[bytearray, list[tuple[str, tuple[str, bytearray] | list[str]]], list[str], Source]: ...
def write(
    path: Path,
    points: Doubles,
    fields: list[tuple[str, tuple[str, bytes] | list[str]]],
    source: Source | None,
    same_rows: bool,
) -> list[str]: ...
def lgd(points: Doubles, variant: str, threads: _Threads) -> bytearray: ...
def normals(points: Doubles, radius: _Length, viewpoint: _Point, threads: _Threads) -> bytearray: ...
def iss(points: Doubles, radii: tuple[_Length, _Length], weighted: bool, threads: _Threads) -> _Found: ...
def harris(
    points: Doubles,
    normals: Doubles | None,
    intensity: list[float] | None,
    radii: tuple[_Length, _Length],
    threshold: float | None,
    threads: _Threads,
) -> _Found: ...
def describe(
    points: Doubles, method: str, normals: Doubles | None, radius: _Length, viewpoint: _Point, threads: _Threads
) -> bytearray: ...
def recognise(points: Doubles, known: list[Doubles], threads: _Threads) -> list[tuple[int, float]]: ...
def register(
    clouds: _Pair, voxel: _Length, keypoints: bool, min_overlap: float | None, seed: int, threads: _Threads
) -> str: ...
def locate(
    clouds: _Pair, step: _Length, instances: int | None, min_score: float | None, seed: int, threads: _Threads
) -> str: ...
