"""Simulated scans."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _arrays, _native
from ._scans import Progress, Scan, _allow_no_files, _warn
from ._settings import overrides

_MAP_PARTS = ("sound_speed", "attenuation", "density", "labels")


def simulate(*, progress: Progress | None = None, **settings: Any) -> Scan:
    """Scans a phantom. `settings` are the keys of `recon simulate`.

    The parts of `phantom["map"]` may be arrays, with x as their last axis.
    """
    _allow_no_files(settings)
    phantom = settings.get("phantom")
    arrays = {}
    if isinstance(phantom, Mapping) and isinstance(source := phantom.get("map"), Mapping):
        given = [name for name in _MAP_PARTS if hasattr(source.get(name), "shape")]
        arrays = {name: _arrays.to_numpy(source[name], np.float32) for name in given}
        if arrays and "file" in source:
            raise _native.InputError("phantom.map takes arrays or a `file`, not both")
        settings["phantom"] = {**phantom, "map": {**source, **{name: name for name in given}}}
    return Scan._wrap(_native.simulate(overrides(settings), arrays, progress, _warn))
