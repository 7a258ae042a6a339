"""Scans, results and the steps from one to the other."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native
from ._settings import overrides

Path = str | os.PathLike[str]
Progress = Callable[[str, float], object]
"""Called with the stage and the fraction of it that is done. Raising cancels the run."""


class ScanWarning(UserWarning):
    """Something in a scan was dropped, repaired or is doubtful."""


def _warn(message: str) -> None:
    warnings.warn(message, ScanWarning, stacklevel=3)


class Scan:
    """What a scan file holds. `scan["tof"]` copies out the dataset of that name.

    The arguments are the file's datasets. `signals` and `reference_signals` are not copied if they
    are int16 or float32 in C order, so leave them unchanged while the scan is in use.
    """

    def __init__(
        self,
        emitters: Any,
        receivers: Any,
        *,
        tof: Any = None,
        delay: Any = None,
        sigma: Any = None,
        loss: Any = None,
        frequency: float | None = None,
        signals: Any = None,
        sampling_rate: float | None = None,
        start_time: float | None = None,
        excitation: Any = None,
        pairs: Any = None,
        poses: Any = None,
        slice_z: Any = None,
        reference_speed: float | None = None,
        reference_tof: Any = None,
        reference_signals: Any = None,
        temperature: float | None = None,
        reference_temperature: float | None = None,
    ) -> None:
        copied = {
            "/geometry/emitters": emitters,
            "/geometry/receivers": receivers,
            "/geometry/poses": poses,
            "/geometry/slice_z": slice_z,
            "/pairs": pairs,
            "/tof": tof,
            "/delay": delay,
            "/sigma": sigma,
            "/loss": loss,
            "/excitation": excitation,
            "/temperature": temperature,
            "/reference/tof": reference_tof,
            "/reference/sound_speed": reference_speed,
            "/reference/temperature": reference_temperature,
        }
        arrays = {name: _arrays.to_numpy(x) for name, x in copied.items() if x is not None}
        for name, traces in (("/signals", signals), ("/reference/signals", reference_signals)):
            if traces is not None:
                arrays[name] = _arrays.contiguous(traces, ["int16"])
                _arrays.finish(arrays[name])
        attributes = [
            (name, key, float(value))
            for name, key, value in (
                ("/loss", "frequency", frequency),
                ("/signals", "sampling_rate", sampling_rate),
                ("/signals", "start_time", start_time),
            )
            if name in arrays and value is not None
        ]
        self._scan = _native.scan_from(arrays, attributes)

    @classmethod
    def _wrap(cls, native: _native.Scan) -> "Scan":
        scan = cls.__new__(cls)
        scan._scan = native
        return scan

    @classmethod
    def read(cls, path: Path) -> "Scan":
        """Opens a scan file, a ray table or a KIT folder. Its signals stay on disk."""
        return cls._wrap(_native.read_scan(os.fspath(path)))

    def save(self, path: Path) -> None:
        self._scan.save(os.fspath(path))

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._scan.dataset("/" + name.lstrip("/"))


class Result:
    """The maps. `result["fit/residual"]` copies out any other dataset of a result file."""

    def __init__(self, native: _native.Result) -> None:
        self._result = native
        axes = [np.array(centres) for centres in native.axes()]
        self.x: NDArray[np.float64] = axes[0]
        self.y: NDArray[np.float64] = axes[1]
        self.z: NDArray[np.float64] | None = axes[2] if len(axes) == 3 else None
        self.sound_speed, self.attenuation, self.coverage = native.maps()
        self.missed_limits: list[str] = native.missed_limits()

    def save(self, path: Path) -> None:
        """Writes HDF5, NIfTI or DICOM, by the name's ending."""
        self._result.save(os.fspath(path), _warn)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._result.dataset("/" + name.lstrip("/"))

    def __repr__(self) -> str:
        return self._result.summary


def reconstruct(
    source: Scan | Path, *, progress: Progress | None = None, **settings: Any
) -> Result:
    """Reconstructs a scan, or runs a config file as the program would, outputs included.

    `settings` are keys of the config, such as `solver={"method": "lsqr"}`.
    """
    if isinstance(source, Scan):
        _allow_no_files(settings)
        return Result(_native.solve_scan(source._scan, overrides(settings), progress, _warn))
    return Result(_native.solve_config(os.fspath(source), overrides(settings), progress, _warn))


def pick(scan: Scan, *, progress: Progress | None = None, **settings: Any) -> Scan:
    """Turns signals into delays and losses. `settings` are the config's `picking` and `device`."""
    _allow_no_files(settings)
    return Scan._wrap(_native.pick(scan._scan, overrides(settings), progress, _warn))


def _allow_no_files(settings: dict[str, Any]) -> None:
    for key in settings.keys() & {"input", "output", "figure", "report"}:
        raise _native.InputError(f"`{key}` belongs to a config file; use Scan.read and save")
