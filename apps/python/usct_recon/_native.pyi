import enum
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Map: TypeAlias = NDArray[np.float32]
_Progress: TypeAlias = Callable[[str, float], object] | None
_Warn: TypeAlias = Callable[[str], object]

version: str

class InputError(ValueError): ...

def devices() -> list[str]: ...

class Scan:
    def dataset(self, name: str, /) -> NDArray[Any]: ...
    def save(self, path: str, /) -> None: ...

class Result:
    summary: str
    def missed_limits(self) -> list[str]: ...
    def axes(self) -> list[list[float]]: ...
    def maps(self) -> tuple[_Map, _Map | None, _Map]: ...
    def dataset(self, name: str, /) -> NDArray[Any]: ...
    def save(self, path: str, warn: _Warn, /) -> None: ...

def scan_from(arrays: dict[str, Any], attributes: list[tuple[str, str, float]], /) -> Scan: ...
def read_scan(path: str, /) -> Scan: ...
def simulate(
    overrides: list[str], arrays: dict[str, Any], progress: _Progress, warn: _Warn, /
) -> Scan: ...
def pick(scan: Scan, overrides: list[str], progress: _Progress, warn: _Warn, /) -> Scan: ...
def solve_scan(scan: Scan, overrides: list[str], progress: _Progress, warn: _Warn, /) -> Result: ...
def solve_config(
    path: str, overrides: list[str], progress: _Progress, warn: _Warn, /
) -> Result: ...

class Rays:
    def __init__(
        self, emitters: Any, receivers: Any, pairs: Any, overrides: list[str], /
    ) -> None: ...
    def multiply(self, adjoint: bool, values: Any, out: Any, stream: int, /) -> None: ...
    def csr(self) -> tuple[_Map, NDArray[np.int32], NDArray[np.int64]]: ...
    def axes(self) -> list[list[float]]: ...
    def device(self) -> str: ...

class Border(enum.Enum):
    zero = 0
    replicate = 1
    reflect = 2
    wrap = 3

class StereoMethod(enum.Enum):
    sad = 0
    sgm = 1

class Prefilter(enum.Enum):
    gradient = 0
    rows = 1
    none = 2

class StereoOptions:
    min_disparity: int
    max_disparity: int
    method: StereoMethod
    prefilter: Prefilter
    window_columns: int
    window_rows: int
    keep_right: bool
    keep_confidence: bool

def convolve(
    image: Any, taps: Any, border: Border, correlate: bool, out: Any, stream: int, /
) -> None: ...
def blend(a: Any, b: Any, alpha: float, out: Any, stream: int, /) -> None: ...
def stereo(
    left: Any, right: Any, options: StereoOptions, outs: list[Any], stream: int, /
) -> None: ...
