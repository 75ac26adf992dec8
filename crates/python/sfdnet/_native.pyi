from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from ._arrays import Doubles

_Length: TypeAlias = float | None
_Threads: TypeAlias = int | None
_Choices: TypeAlias = tuple[float | None, _Length, int]
_Found: TypeAlias = tuple[list[int], list[float]]
_Pair: TypeAlias = tuple[Doubles, Doubles]
_Point: TypeAlias = Sequence[float] | None
_Geometry: TypeAlias = tuple[bytearray | None, float, bool | None, bytearray | None]

VERSION: str

class Source: ...

class Model:
    @staticmethod
    def load(name: Path, device: str) -> Model: ...
    @staticmethod
    def from_bytes(bytes: bytes, device: str) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def detect(
        self, points: Doubles, around: _Pair, choices: _Choices, threads: _Threads
    ) -> tuple[list[bytearray], float, float | None]: ...
    def curves(
        self,
        points: tuple[Doubles, float],
        choices: _Choices,
        least: tuple[float, float],
        path: Path | None,
        threads: _Threads,
    ) -> str: ...

def discard_unfinished() -> None: ...
def command(arguments: list[str]) -> int: ...
def read(
    request: Mapping[str, object],
) -> tuple[bytearray, list[tuple[str, tuple[str, bytearray] | list[str]]], list[str], Source, _Geometry]: ...
def surface(vertices: Doubles, triangles: bytes, count: int | None, seed: int) -> bytearray: ...
def check_not_degrees(points: Doubles, known: bool | None) -> None: ...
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
    clouds: _Pair,
    matching: tuple[_Length, bool],
    min_overlap: float | None,
    initial: list[list[float]] | None,
    seed: int,
    threads: _Threads,
) -> str: ...
def locate(
    clouds: _Pair, step: _Length, instances: int | None, min_score: float | None, seed: int, threads: _Threads
) -> str: ...
