"""Picking, calibration and the simulation of signals."""

import os

import h5py
import numpy as np
import scipy.fft
import scipy.sparse
from harness import Call, job, recon, seconds, sets
from packing import inflate_seconds

CPU = ("cpu",)
CORES = len(os.sched_getaffinity(0))
SHOTS = ("signals", "reference/signals")
PICK = ["recon", "pick", *sets("input=scan.h5", "output=picks.h5"), "--device", "DEVICE"]
FAULTS = "faults: {dead: [3], reversed: [5], delay: 40 ns, displacement: 0.1 mm, gain: 0.1}"


def ring(scale, traces=12000, fan=250, extra=""):
    elements = int((traces * scale * 360 / fan) ** 0.5) | 1
    array = f"array={{elements: {elements}, radius: 60 mm, fan: {fan}}}"
    signals = f"signals={{sampling_rate: 9 MHz, {extra}{FAULTS}}}"
    return sets(array, signals, "frequency=1.8 MHz", "phantom.spacing=2 mm", "output=scan.h5")


def resave(folder, dtype=None, **options):
    with h5py.File(folder / "scan.h5") as old, h5py.File(folder / "new.h5", "w") as new:
        for name in old:
            if name not in ("signals", "reference"):
                old.copy(name, new)
        for name in SHOTS:
            values = old[name][:].astype(dtype or old[name].dtype, copy=False)
            new.create_dataset(name, data=values, **options).attrs.update(old[name].attrs)
    (folder / "new.h5").replace(folder / "scan.h5")


def picking(folder, more=0):
    """The least that any picker does: one analytic signal of a 256-sample window of each trace."""
    with h5py.File(folder / "scan.h5") as file:
        traces = sum(file[name].size // file[name].shape[-1] for name in SHOTS if name in file)
    windows = np.ones((512, 256), "f4")
    each = seconds(lambda: scipy.fft.ifft(scipy.fft.rfft(windows), 256), 5) / len(windows)
    return Call(PICK, ["scan.h5"], ["picks.h5"], lambda *_: more + traces * each / CORES)


@job("pick: int16")
def pick_plain(folder, scale):
    recon(folder, "simulate", *ring(scale))
    return picking(folder)


@job("pick: gzip", CPU)
def pick_packed(folder, scale):
    recon(folder, "simulate", *ring(scale, 3000))
    resave(folder, compression=1, shuffle=True)
    return picking(folder, inflate_seconds(folder / "scan.h5", *SHOTS))


@job("pick: float32 in chunks", CPU)
def pick_chunked(folder, scale):
    recon(folder, "simulate", *ring(scale, 6000))
    resave(folder, "f4", chunks=True)
    return picking(folder)


@job("pick: float64", CPU)
def pick_doubles(folder, scale):
    recon(folder, "simulate", *ring(scale, 4000))
    resave(folder, "f8")
    return picking(folder)


@job("pick: no water shot", CPU)
def pick_dry(folder, scale):
    recon(folder, "simulate", *ring(scale, extra="water_shot: false, "))
    return picking(folder)


@job("pick: sparse pairs of a bowl", CPU)
def pick_sparse(folder, scale):
    count = int(250 * scale**0.5)
    bowl = (
        f"array={{shape: bowl, emitters: {count}, receivers: {2 * count}, radius: 60 mm, fan: 110}}"
    )
    recon(folder, "simulate", *ring(scale), *sets(bowl))
    return picking(folder)


@job("pick: calibration from times", CPU)
def calibrate(folder, scale):
    count = int(600 * scale**0.5)
    random = np.random.default_rng(1)
    angles = np.arange(count) * 2 * np.pi / count
    drawn = 0.1 * np.exp(1j * angles)
    built = drawn + 3e-4 * random.normal(size=(count, 2)) @ [1, 1j]
    times = abs(built - built[:, None]) / 1500 + random.normal(0, 1e-7, count)
    times += random.normal(0, 1e-8, times.shape)
    with h5py.File(folder / "scan.h5", "w") as file:
        file["geometry/emitters"] = file["geometry/receivers"] = np.c_[drawn.real, drawn.imag]
        file["tof"] = file["reference/tof"] = times.astype("f4")
        file["reference/sound_speed"] = 1500.0
    # Five reweightings of about ten products each way, over 96 rays an element.
    rays = min(count, 96) * count
    matrix = scipy.sparse.csr_array(
        (np.ones(6 * rays), random.integers(0, 4 * count, 6 * rays), 6 * np.arange(rays + 1))
    )
    pair = seconds(lambda: matrix.T @ (matrix @ np.ones(matrix.shape[1])), 3)
    return Call(PICK, ["scan.h5"], ["picks.h5"], lambda *_: 50 * pair)


@job("simulate: signals", CPU)
def simulate_signals(folder, scale):
    def noise(*_):
        """Only the noise, by NumPy's fastest generator on all cores."""
        random = np.random.Generator(np.random.SFC64(1))
        each = seconds(lambda: random.standard_normal(1 << 18, "f4"), 3) / (1 << 18)
        return each * (folder / "scan.h5").stat().st_size / 2 / CORES

    return Call(["recon", "simulate", *ring(scale)], writes=["scan.h5"], work=noise)
