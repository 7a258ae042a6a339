"""The few things that NumPy, CuPy and PyTorch each spell differently."""

import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = TypeVar("Array")
"""A NumPy or CuPy array or a PyTorch tensor. A result is of the same library and device."""


def _library(array: object) -> Any:
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        module = sys.modules.get(name)
        if module is not None and isinstance(array, getattr(module, kind)):
            return module
    return np


def contiguous(array: Any, kept: Sequence[str] = ()) -> Any:
    """In C order, and float32 unless of a `kept` type. It is copied only if it has to be."""
    library = _library(array)
    if library is np:
        array = np.asarray(array)
    name = str(array.dtype).removeprefix("torch.") if library is not np else array.dtype.name
    dtype = getattr(library, name if name in kept else "float32")
    if library.__name__ == "torch":
        return array.detach().to(dtype).contiguous()
    return library.ascontiguousarray(array, dtype)


def empty(like: Any, shape: Sequence[int], dtype: Any = None) -> Any:
    """Of float32 by default."""
    library = _library(like)
    dtype = library.float32 if dtype is None else dtype
    if library.__name__ == "cupy":
        with like.device:
            return library.empty(shape, dtype)
    return np.empty(shape, dtype) if library is np else like.new_empty(shape, dtype=dtype)


def device(array: Any) -> str:
    name = _library(array).__name__
    if name == "cupy":
        return f"cuda:{array.device.id}"
    return str(array.device) if name == "torch" else "cpu"


def _current_stream(array: Any) -> Any:
    library = _library(array)
    if library.__name__ == "cupy":
        return library.cuda.get_current_stream(array.device.id)
    return library.cuda.current_stream(array.device)


def stream(array: Any) -> int:
    """The CUDA stream on which the array's library is sending work just now."""
    if device(array) == "cpu":
        return 0
    current = _current_stream(array)
    return int(current.ptr if _library(array).__name__ == "cupy" else current.cuda_stream)


def finish(array: Any) -> None:
    """Waits for the work that produces the array."""
    if device(array) != "cpu":
        _current_stream(array).synchronize()


def to_numpy(array: Any, dtype: Any = None) -> NDArray[Any]:
    """In C order and this machine's byte order. What a masked array hides becomes NaN."""
    name = _library(array).__name__
    if name != "numpy":
        array = array.get() if name == "cupy" else array.numpy(force=True)
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(float), np.nan)
    values = np.asarray(array, dtype, order="C")
    if values.dtype.kind not in "iuf" or values.dtype == np.float16:
        return values.astype(float, casting="safe")
    return values.astype(values.dtype.newbyteorder("="), copy=False)
