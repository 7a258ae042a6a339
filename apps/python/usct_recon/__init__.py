"""Ultrasound transmission tomography on GPUs and CPUs. All quantities are in SI units."""

from . import _short_spin  # noqa: F401  It must be the first to load the engine.

# isort: split
from . import _native
from ._imaging import StereoMaps, blend, convolve, stereo
from ._native import InputError, devices
from ._rays import RayOperator
from ._scans import Result, Scan, ScanWarning, pick, reconstruct
from ._simulation import simulate

__version__: str = _native.version
__all__ = [
    "InputError",
    "RayOperator",
    "Result",
    "Scan",
    "ScanWarning",
    "StereoMaps",
    "blend",
    "convolve",
    "devices",
    "pick",
    "reconstruct",
    "simulate",
    "stereo",
]
