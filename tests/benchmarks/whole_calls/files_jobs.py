"""Starting up, reading each input format and writing each output, beside plain readers."""

import functools
import importlib
import subprocess
import tempfile
import zlib

import cv2
import h5py
import numpy as np
import pandas as pd
import scipy.fft
import scipy.io
import scipy.sparse
import scipy.spatial
from harness import Call, job, python, seconds, sets

file_job = functools.partial(job, devices=("cpu",))
SPEED = 1500


def peer(function):
    return lambda device, stdout: seconds(function, 2)


def require(library):
    """Skips a job if this build refuses the library's format."""
    with tempfile.TemporaryDirectory() as folder:
        scipy.io.savemat(f"{folder}/a.mat", {"a": 0})
        output = {"matio": "a.h5", "nifti_clib": "a.nii", "GDCM": "a.dcm"}[library]
        command = ["recon", "check", *sets("input=a.mat", f"output={output}")]
        refusal = subprocess.run(command, cwd=folder, capture_output=True, check=False).stderr
    if f"without {library}" in refusal.decode():
        raise ImportError(f"built without {library}")


def ring(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return 0.1 * np.c_[np.cos(angles), np.sin(angles)]


def noisy_times(emitters, receivers):
    times = scipy.spatial.distance.cdist(emitters, receivers)
    return times / SPEED * (1 + 1e-4 * np.random.default_rng(0).standard_normal(times.shape))


@functools.cache
def ring_scan(rays):
    """Emitters, a few more receivers, and times."""
    count = round(rays**0.5)
    emitters, receivers = ring(count), 1.01 * ring(count + 7)
    return emitters, receivers, noisy_times(emitters, receivers)


def write_scan(path, emitters, receivers, times, **storage):
    with h5py.File(path, "w") as file:
        file["geometry/emitters"], file["geometry/receivers"] = emitters, receivers
        file["reference/sound_speed"] = SPEED
        file.create_dataset("tof", data=times, **storage)


def read_hdf5(path, name="tof"):
    with h5py.File(path) as file:
        return file[name][()]


@file_job("start: recon --version")
def start_program(folder, scale):
    return Call(["recon", "--version"])


@file_job("start: import usct_recon")
def start_python(folder, scale):
    importlib.import_module("usct_recon")
    return Call(python(""))


def check(source, rays, read):
    """`recon check` beside a peer that reads the times and takes out those of the water."""
    emitters, receivers, times = ring_scan(rays)

    def work():
        read()
        ends = (np.float32(points).view(np.complex64)[:, 0] for points in (emitters, receivers))
        return np.float32(times) - np.abs(np.subtract.outer(*ends)) / SPEED

    return Call(["recon", "check", *sets(f"input={source}", "device=cpu")], work=peer(work))


def scan_file_job(name, dtype, transposed=False, **storage):
    @file_job(f"read: {name}")
    def prepare(folder, scale):
        emitters, receivers, times = ring_scan(1e6 * scale)
        stored = np.ascontiguousarray(times.T if transposed else times, dtype)
        write_scan(folder / "s.h5", emitters, receivers, stored, **storage)
        source = "{file: s.h5, tof: {axes: [receiver, emitter]}}" if transposed else "s.h5"

        def read():
            found = read_hdf5(folder / "s.h5")
            return np.ascontiguousarray(found.T if transposed else found, np.float32)

        return check(source, 1e6 * scale, read)


scan_file_job("scan file", np.float32)
scan_file_job("scan file, gzip chunks", np.float32, compression=1, shuffle=True)
scan_file_job("scan file, float64, transposed", np.float64, transposed=True)

MAPPING = "{file: s.mat, emitters: tx, receivers: rx, tof: times}"


@file_job("read: MAT 7, compressed")
def read_mat7(folder, scale):
    require("matio")
    arrays = dict(zip(("tx", "rx", "times"), ring_scan(4e5 * scale), strict=True))
    scipy.io.savemat(folder / "s.mat", arrays, do_compression=True)
    return check(MAPPING, 4e5 * scale, lambda: scipy.io.loadmat(folder / "s.mat"))


def write_mat73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values.T, compression=1)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@file_job("read: MAT 7.3")
def read_mat73(folder, scale):
    arrays = dict(zip(("tx", "rx", "times"), ring_scan(4e5 * scale), strict=True))
    write_mat73(folder / "s.mat", arrays)
    return check(MAPPING, 4e5 * scale, lambda: read_hdf5(folder / "s.mat", "times"))


def rows_of(starts, ends, times):
    for start, row in zip(starts, times.tolist(), strict=True):
        yield "".join([f"{start}{end}{time:.6e}\n" for end, time in zip(ends, row, strict=True)])


@file_job("read: CSV")
def read_csv(folder, scale):
    *points, times = ring_scan(1.5e5 * scale)
    with open(folder / "s.csv", "w") as file:
        file.write("sx,sy,rx,ry,tof\n")
        file.writelines(rows_of(*([f"{x:.6f},{y:.6f}," for x, y in p] for p in points), times))
    return check("s.csv", 1.5e5 * scale, lambda: pd.read_csv(folder / "s.csv"))


@file_job("read: sgt")
def read_sgt(folder, scale):
    emitters, receivers, times = ring_scan(1.5e5 * scale)
    points = np.r_[emitters, receivers]
    numbers = [f"{i + 1} " for i in range(len(points))]
    with open(folder / "s.sgt", "w") as file:
        np.savetxt(file, points, header=f"{len(points)}\n# x y", comments="")
        file.write(f"{times.size}\n# s g t\n")
        file.writelines(rows_of(numbers[: len(emitters)], numbers[len(emitters) :], times))
    read = functools.partial(pd.read_csv, folder / "s.sgt", sep=" ", skiprows=len(points) + 4)
    return check("s.sgt", 1.5e5 * scale, read)


def pulses(traces, start=0.0):
    """A ring of elements in fours, and their A-scans at 10 MHz as (emitter, receiver, time)."""
    elements = 0.5 * ring(4 * max(4, round(traces**0.5 / 4)))
    time = start + np.arange(1000) / 1e7
    random = np.random.default_rng(0)
    late = (time - noisy_times(elements[:1], elements)[0, :, None]) * 2e6
    frame = 3000 * np.sin(2 * np.pi * late) * np.exp(-((late - 2) ** 2))
    frames = [np.roll(frame, i, 0) + random.normal(0, 8, frame.shape) for i in range(len(elements))]
    return elements, time, np.int16(frames)


def check_signals(source, traces, read):
    """Checking picks the traces, which takes at least a Fourier transform of each."""
    spectra = functools.partial(scipy.fft.rfft, np.float32(traces), workers=-1)
    return Call(
        ["recon", "check", *sets(f"input={source}", "device=cpu")],
        work=peer(lambda: (read(), spectra())),
    )


@file_job("read: Karmanos")
def read_karmanos(folder, scale):
    elements, time, traces = pulses(2500 * scale)
    arrays = {"transducerPositionsXY": elements.T, "time": time[None], "full_dataset": traces.T}
    write_mat73(folder / "s.mat", arrays)
    return check_signals("s.mat", traces, lambda: read_hdf5(folder / "s.mat", "full_dataset"))


@file_job("read: KIT folder")
def read_kit(folder, scale):
    require("matio")
    elements, _, traces = pulses(1500 * scale, start=2e-6)
    modules = np.c_[elements, np.zeros(len(elements))].reshape(-1, 4, 3)
    struct = np.array([(module,) for module in modules], [("transducerPositions", object)])
    module, element = np.add(np.divmod(np.arange(len(elements)), 4), 1)
    files = [
        folder / f"kit/TAS{m:03}/TASRotation01/Emitter{e:02}.mat"
        for m, e in zip(module, element, strict=True)
    ]
    for path, frame in zip(files, traces, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        arrays = {"AScans": frame.T, "TASIndices": module, "receiverIndices": element}
        scipy.io.savemat(path, arrays, do_compression=True)
    scipy.io.savemat(folder / "kit/geometry.mat", {"TASElements": struct})
    return check_signals("kit", traces, lambda: [scipy.io.loadmat(path) for path in files])


def volume_job(name, key, path, library=None, encode=None):
    """One iteration on a stack of few rays. `encode` is the peer's work on the volume."""

    @file_job(f"write: {name}")
    def prepare(folder, scale):
        if library:
            require(library)
        side = round((1e6 * scale) ** (1 / 3))
        emitters, receivers, times = ring_scan(1000)
        noise = np.random.default_rng(0).normal(1, 1e-3, (side, *times.shape))
        write_scan(folder / "s.h5", emitters, receivers, times * noise)
        with h5py.File(folder / "s.h5", "r+") as file:
            file["geometry/slice_z"] = np.linspace(0, 0.2, side)
        solver = "{method: sart, iterations: 1}"
        keys = sets("input=s.h5", f"solver={solver}", f"grid.size={[side] * 2}", "output=r.h5")
        keys += sets("device=cpu")

        def work(device, stdout):
            subprocess.run(["recon", *keys], cwd=folder, check=True, capture_output=True)
            speed = read_hdf5(folder / "r.h5", "sound_speed")
            # An image, its correction, the weights and the coverage must each be made once.
            least = seconds(lambda: [speed + i for i in range(4)], 2)
            return least + (seconds(lambda: encode(speed)) if encode else 0)

        writes = [path] if key == "output" else [path, "r.h5"]
        return Call(["recon", *keys, *sets(f"{key}={path}")], ["s.h5"], writes, work)


def pictures(slices):
    for values in slices:
        grey = cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        cv2.imencode(".png", cv2.applyColorMap(grey, cv2.COLORMAP_VIRIDIS))


def three_planes(volume):
    pictures([cv2.resize(volume[len(volume) // 2], (3 * 440, 440))])


volume_job("result", "output", "r.h5")
volume_job("NIfTI", "output", "r.nii", "nifti_clib")
volume_job("NIfTI, gzip", "output", "r.nii.gz", "nifti_clib", lambda v: zlib.compress(v, 1))
volume_job("DICOM", "output", "r.dcm", "GDCM", lambda v: np.uint16((v - v.min()) / np.ptp(v) * 6e4))
volume_job("figure", "figure", "r.png", encode=three_planes)
volume_job("report", "report", "r.html", encode=lambda v: pictures(v[:: 1 + v.size // 4_000_000]))


@file_job("write: matrix")
def write_matrix(folder, scale):
    write_scan(folder / "s.h5", *ring_scan(1e4 * scale))

    def work(device, stdout):
        """SciPy copies a matrix that is finished already."""
        arrays = [read_hdf5(folder / "m.h5", f"matrix/{n}") for n in ("data", "indices", "indptr")]
        return seconds(scipy.sparse.csr_matrix(tuple(arrays)).copy, 2)

    keys = sets("input=s.h5", "output=m.h5", "grid.size=[128, 128]")
    return Call(["recon", "matrix", *keys], ["s.h5"], ["m.h5"], work)


def python_job(name, code, copies, writes=()):
    """`code` has the arrays of a scan, of which it must make so many copies."""

    @file_job(f"python: {name}")
    def prepare(folder, scale):
        importlib.import_module("usct_recon")
        emitters, receivers, times = ring_scan(2e6 * scale)
        times = np.float32(times)
        write_scan(folder / "s.h5", emitters, receivers, times)
        for stem, values in {"tx": emitters, "rx": receivers, "tof": times}.items():
            np.save(folder / stem, values)
        work = peer(lambda: [times.copy() for _ in range(copies)])
        return Call(python(code), ["s.h5"], writes, work)


ARRAYS = "scan = ur.Scan(np.load('tx.npy'), np.load('rx.npy'), tof=np.load('tof.npy'))\n"
python_job("Scan from arrays", ARRAYS, 2)
python_job("Scan.read, scan[...]", "scan = ur.Scan.read('s.h5')\nscan['tof'], scan['tof']", 3)
python_job("Scan.save", ARRAYS + "scan.save('t.h5')", 2, ["t.h5"])


@file_job("python: Result, maps and datasets")
def python_result(folder, scale):
    importlib.import_module("usct_recon")
    write_scan(folder / "s.h5", *ring_scan(1e3))
    side = round((1e6 * scale) ** 0.5)
    code = f"""
solver = dict(method="sart", iterations=1)
result = ur.reconstruct(ur.Scan.read("s.h5"), grid=dict(size=[{side}] * 2), solver=solver)
for name in "fit/residual", "convergence/residual", "convergence/weight", "coverage":
    result[name]
result.save("r.h5")
"""
    speed = np.ones((side, side), np.float32)
    return Call(python(code), ["s.h5"], ["r.h5"], peer(lambda: [speed + i for i in range(5)]))
