"""Simulating, reconstructing and scoring scans of times."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from harness import Call, job, python, recon, seconds, sets

ELLIPSOIDS = (
    "phantom.ellipsoids=[{center: [4 mm, -3 mm, HEIGHT], radii: [47 mm, 38 mm, 33 mm],"
    " sound_speed: 1474}, {center: [-6 mm, 5 mm, HEIGHT], radii: [21 mm, 14 mm], angles: 31,"
    " sound_speed: 1533}, {center: [19 mm, -11 mm, HEIGHT], radii: 6 mm, sound_speed: 1561}]"
)
NOISE = ("noise.time=25 ns", "noise.outliers=0.005")


@functools.cache
def bandwidth(device):
    """Bytes a second that a large copy reads and writes."""
    if device == "cuda":
        import cupy

        source = cupy.random.rand(1 << 27)
        elapsed = seconds(lambda: (source.copy(), cupy.cuda.Device().synchronize()), 5)
        return 2 * source.nbytes / elapsed
    source, target = np.ones((2, len(os.sched_getaffinity(0)), 1 << 23))
    with ThreadPoolExecutor(len(source)) as pool:
        return 2 * source.nbytes / seconds(lambda: list(pool.map(np.copyto, target, source)), 5)


def stored_matrix_seconds(folder, device, sources=0):
    """The run's iterations, and 5 for its set-up, if each only read a stored matrix and its
    transpose and made 20 passes over the image. A field takes a pass for each direction."""
    with h5py.File(folder / "result.h5") as result:
        coverage = result["coverage"][:]
        history = result["convergence/residual"][:]
        traces = result["convergence"].get("refracted_misfit", np.empty(0)).size
        slices = len(history) if history.ndim == 2 else 1
        dimensions = coverage.ndim - (slices > 1)
        spacing = min(np.diff(result[axis][:2])[0] for axis in "xyz"[:dimensions])
    iterations = (np.isfinite(history).sum() / slices + 5) * max(1, traces)
    entries = 2 ** (dimensions - 1) * 0.8 * coverage.sum(dtype="f8") / spacing
    passes = 20 * iterations + traces * sources * 2**dimensions
    return (16 * entries * iterations + 8 * coverage.size * passes) / bandwidth(device)


def simulation(*keys, height=0):
    phantom = ELLIPSOIDS.replace("HEIGHT", str(height))
    return ["simulate", *sets("output=scan.h5", phantom, *NOISE, *keys)]


def ring(scale):
    return simulation(f"array.elements={int(331 * scale**0.5) | 1}", "array.radius=97 mm")


def bowl(scale):
    counts = f"array.emitters={int(211 * scale**0.5)}", f"array.receivers={int(677 * scale**0.5)}"
    return simulation("array.shape=bowl", "array.radius=101 mm", *counts, height=-0.03)


def stack(scale):
    slices = f"array.slices={{count: {max(2, round(13 * scale))}, step: {5e-3 / max(scale, 1)}}}"
    return simulation(f"array.elements={171 if scale >= 1 else 45}", slices)


def scattered(folder, scale):
    """Elements anywhere on a rough oval, and a random tenth of their pairs in random order."""
    random = np.random.default_rng(5)
    count = int(901 * scale**0.5)
    angles = random.uniform(0, 2 * np.pi, (2, count))
    radii = random.uniform(0.085, 0.11, (2, count, 1))
    emitters, receivers = radii * np.stack([np.cos(angles), 0.7 * np.sin(angles)], -1)
    pairs = random.integers(0, count, (count * count // 10, 2))
    with h5py.File(folder / "array.h5", "w") as file:
        file["geometry/emitters"], file["geometry/receivers"] = emitters, receivers
        file["pairs"], file["tof"] = pairs, np.ones(len(pairs), "f4")
    return simulation("array.file=array.h5")


def reconstruction(name, make_scan, *keys):
    @job(name)
    def prepare(folder, scale):
        recon(folder, *(make_scan(folder, scale) if make_scan is scattered else make_scan(scale)))
        with h5py.File(folder / "scan.h5") as scan:
            sources = len(scan["geometry/emitters"])
        return Call(
            ["recon", "--device", "DEVICE", *sets("input=scan.h5", "output=result.h5", *keys)],
            ["scan.h5"],
            ["result.h5"],
            lambda device, _: stored_matrix_seconds(folder, device, sources),
        )


FIXED_STEPS = ("rays.frequency=1.5 MHz", "rays.steps=2", "solver.iterations=20")
reconstruction("ring", ring)
reconstruction("ring, fixed grid", ring, "grid.size=[251, 263]")
reconstruction("ring, lsqr", ring, "solver.method=lsqr", "grid.size=[251, 263]")
reconstruction("ring, sart, siddon", ring, "solver.method=sart", "rays.model=siddon")
reconstruction("ring, bresenham matrix", ring, "rays={model: bresenham, storage: matrix}")
reconstruction("ring, bent", ring, "rays.model=bent", *FIXED_STEPS, "grid.size=[251, 263]")
reconstruction("ring, fresnel", ring, "rays.model=fresnel", *FIXED_STEPS, "grid.size=[251, 263]")
reconstruction("scattered pairs", scattered)
reconstruction("stack", stack)
reconstruction("bowl", bowl)
reconstruction("bowl, flat voxels", bowl, "grid.spacing=[2.3 mm, 1.7 mm, 5 mm]")
reconstruction("bowl, bent", bowl, "rays.model=bent", *FIXED_STEPS, "grid.spacing=3 mm")


@job("ring, from Python")
def ring_from_python(folder, scale):
    recon(folder, *ring(scale))
    code = "ur.reconstruct(ur.Scan.read('scan.h5'), device='DEVICE').save('result.h5')"
    return Call(
        python(code),
        ["scan.h5"],
        ["result.h5"],
        lambda device, _: stored_matrix_seconds(folder, device),
    )


def noise_seconds(folder):
    """NumPy, on all cores, only drawing as much noise."""
    with h5py.File(folder / "scan.h5") as scan:
        count = scan["tof"].size
    draw = functools.partial(np.random.default_rng(0).standard_normal, 2 * count)
    return seconds(draw) / len(os.sched_getaffinity(0))


for name, make_scan in {"ring": ring, "bowl": bowl, "stack": stack}.items():
    job(f"simulate {name}", ["cpu"])(
        lambda folder, scale, make_scan=make_scan: Call(
            ["recon", *make_scan(10 * scale)], [], ["scan.h5"], lambda *_: noise_seconds(folder)
        )
    )


@job("compare", ["cpu"])
def compare(folder, scale):
    recon(folder, *bowl(0.1), *sets(f"phantom.spacing={7e-4 / scale ** (1 / 3)}"))
    recon(folder, *sets("input=scan.h5", "output=result.h5", "solver.iterations=1"))
    return Call(["recon", "compare", "scan.h5", "result.h5"], ["scan.h5", "result.h5"])
