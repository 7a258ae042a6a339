import numpy as np
import pytest
import usct_recon


@pytest.fixture(params=["numpy", "torch", "torch-cuda", "cupy"])
def library(request):
    """Functions that take a NumPy array to one library and device, and back."""
    if request.param == "numpy":
        return np.asarray, np.asarray
    if request.param != "torch" and len(usct_recon.devices()) == 1:
        pytest.skip("no GPU")
    if request.param == "cupy":
        cupy = pytest.importorskip("cupy")
        return cupy.asarray, cupy.ndarray.get
    torch = pytest.importorskip("torch")
    device = "cuda" if request.param == "torch-cuda" else "cpu"
    return lambda x: torch.as_tensor(x, device=device), lambda x: x.numpy(force=True)


@pytest.fixture
def ring():
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return 0.1 * np.c_[np.cos(angles), np.sin(angles)]
