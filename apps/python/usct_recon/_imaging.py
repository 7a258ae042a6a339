"""Convolution, blending and stereo. The last two axes are rows and columns of a stack."""

import enum
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from . import _arrays, _native
from ._arrays import Array

_PIXELS = ("uint8", "uint16", "int16")
_Choice = TypeVar("_Choice", bound=enum.Enum)


def _choose(choices: type[_Choice], name: str) -> _Choice:
    if name not in choices.__members__:
        raise _native.InputError(f"{name!r} is not one of {', '.join(choices.__members__)}")
    return choices[name]


def convolve(
    image: Array,
    kernel: Any,
    *,
    border: Literal["zero", "replicate", "reflect", "wrap"] = "reflect",
    correlate: bool = False,
) -> Array:
    """Filters each frame into float32. A 1D kernel runs along the rows."""
    frames = _arrays.contiguous(image, _PIXELS)
    taps = np.atleast_2d(_arrays.to_numpy(kernel, float))
    out: Array = _arrays.empty(frames, frames.shape)
    edge = _choose(_native.Border, border)
    _native.convolve(frames, taps, edge, correlate, out, _arrays.stream(frames))
    return out


def blend(a: Array, b: Array, alpha: float) -> Array:
    """alpha·a + (1 − alpha)·b, in their type."""
    first, second = _arrays.contiguous(a, _PIXELS), _arrays.contiguous(b, _PIXELS)
    out: Array = _arrays.empty(first, first.shape, first.dtype)
    _native.blend(first, second, alpha, out, _arrays.stream(first))
    return out


@dataclass
class StereoMaps(Generic[Array]):
    """Disparities, NaN where rejected: left(x) matches right(x − d)."""

    left: Array
    right: Array | None
    confidence: Array | None


def stereo(
    left: Array,
    right: Array,
    disparities: tuple[int, int],
    *,
    method: Literal["sad", "sgm"] = "sad",
    prefilter: Literal["gradient", "rows", "none"] = "gradient",
    window: int | tuple[int, int] | None = None,
    **options: float,
) -> StereoMaps[Array]:
    """Matches two views over a range of disparities, both ends included.

    `window` is a side, or a width and a height. `options` are `fill`, `check`, `subpixel`,
    `median`, `tolerance`, `least_confidence`, `step_penalty`, `jump_penalty`, `keep_right` and
    `keep_confidence`.
    """
    matching = _native.StereoOptions()
    matching.min_disparity, matching.max_disparity = disparities
    matching.method = _choose(_native.StereoMethod, method)
    matching.prefilter = _choose(_native.Prefilter, prefilter)
    if window is not None:
        sides = (window, window) if isinstance(window, int) else window
        matching.window_columns, matching.window_rows = sides
    for name, value in options.items():
        setattr(matching, name, value)

    first, second = _arrays.contiguous(left, _PIXELS), _arrays.contiguous(right, _PIXELS)
    maps: list[Any] = [
        _arrays.empty(first, first.shape) if kept else None
        for kept in (True, matching.keep_right, matching.keep_confidence)
    ]
    outs = [out for out in maps if out is not None]
    _native.stereo(first, second, matching, outs, _arrays.stream(first))
    return StereoMaps(*maps)
