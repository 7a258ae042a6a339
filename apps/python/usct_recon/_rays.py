"""The system matrix as an operator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native
from ._arrays import Array
from ._settings import overrides


class RayOperator:
    """Line integrals along straight rays, in metres, and their exact adjoint, in float32.

    A row for each of `pairs`, or else for each emitter with each receiver; a column for each voxel
    of an image of `image_shape`. `scipy.sparse.linalg.aslinearoperator` takes it as it is. It runs
    on `device`, by default that of `emitters`, and takes arrays that are on that device.
    """

    dtype = np.dtype(np.float32)

    def __init__(
        self,
        emitters: Any,
        receivers: Any,
        pairs: Any = None,
        *,
        grid: dict[str, Any] | None = None,
        model: str | None = None,
        storage: str | None = None,
        device: str | None = None,
    ) -> None:
        settings = {
            "grid": grid,
            "rays": {"model": model, "storage": storage},
            "device": device or _arrays.device(emitters),
        }
        if pairs is None:
            pairs = np.indices((len(emitters), len(receivers))).reshape(2, -1).T
        self._rays = _native.Rays(
            np.atleast_2d(_arrays.to_numpy(emitters, float)),
            np.atleast_2d(_arrays.to_numpy(receivers, float)),
            np.atleast_2d(_arrays.to_numpy(pairs).astype(np.int64, casting="same_kind")),
            overrides(settings),
        )
        self.device: str = self._rays.device()
        self.axes: list[NDArray[np.float64]] = [np.array(axis) for axis in self._rays.axes()]
        """Voxel centres along x, y and perhaps z."""
        self.image_shape = tuple(len(axis) for axis in reversed(self.axes))
        self.shape = (len(pairs), int(np.prod(self.image_shape)))

    def _multiply(self, adjoint: bool, values: Any, shape: tuple[int, ...]) -> Any:
        out = _arrays.empty(values, shape)
        self._rays.multiply(adjoint, values, out, _arrays.stream(values))
        return out

    def matvec(self, image: Array) -> Array:
        """The integral along each ray of an image, flat or not."""
        values = _arrays.contiguous(image)
        shape = tuple(n for n in values.shape if n != 1)
        if len(shape) > 1 and shape != tuple(n for n in self.image_shape if n != 1):
            raise _native.InputError(
                f"the image has the shape {shape}; give it as {self.image_shape}, with x last"
            )
        result: Array = self._multiply(False, values, self.shape[:1])
        return result

    def rmatvec(self, values: Array) -> Array:
        """Back-projects a value for each ray into a flat image."""
        result: Array = self._multiply(True, _arrays.contiguous(values), self.shape[1:])
        return result

    __matmul__ = matvec

    def tocsr(self) -> Any:
        """The matrix as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        return csr_array(self._rays.csr(), self.shape)
