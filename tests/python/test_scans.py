import os
import signal
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import usct_recon as ur


def test_arrays_give_the_speed_of_a_disc(library, ring):
    to, _ = library
    length = np.linalg.norm(ring[:, None] - ring, axis=-1)
    miss = np.linalg.norm(ring[:, None] + ring, axis=-1) / 2
    tof = length / 1500 + 2 * np.sqrt(np.maximum(0.04**2 - miss**2, 0)) * (1 / 1550 - 1 / 1500)
    scan = ur.Scan(to(ring), to(ring), tof=to(tof).T, reference_speed=1500)
    result = ur.reconstruct(scan, grid={"size": (41, 31)})
    assert result.sound_speed.shape == (len(result.y), len(result.x)) == (31, 41)
    assert result.sound_speed[15, 20] == pytest.approx(1550, abs=2)
    assert result.attenuation is None and result.z is None
    assert result["fit/residual"].shape == tof.shape


def test_a_config_gives_what_its_scan_gives(tmp_path):
    scan = ur.simulate(array={"elements": 48}, noise={"time": "20 ns"})
    scan.save(tmp_path / "scan.h5")
    (tmp_path / "c.yaml").write_text("input: scan.h5\noutput: out.h5\nsolver: {iterations: 7}")
    filed = ur.reconstruct(tmp_path / "c.yaml", solver={"method": "lsqr"}, validate={"max_rmse": 1})
    direct = ur.reconstruct(
        ur.Scan.read(tmp_path / "scan.h5"), solver={"method": "lsqr", "iterations": 7}
    )
    assert (tmp_path / "out.h5").exists()
    assert np.array_equal(filed.sound_speed, direct.sound_speed)
    assert len(filed["convergence/residual"]) == 7
    assert len(filed.missed_limits) == 1 and "RMSE" in repr(filed)


def test_signals_in_an_array_are_picked_in_place(library):
    to, _ = library
    simulated = ur.simulate(array={"elements": 32, "radius": 0.05}, signals={"sampling_rate": 2e7})
    scan = ur.Scan(
        simulated["geometry/emitters"],
        simulated["geometry/receivers"],
        pairs=simulated["pairs"],
        signals=to(simulated["signals"]),
        reference_signals=to(simulated["reference/signals"]),
        sampling_rate=2e7,
        reference_speed=1500,
    )
    delays = ur.pick(simulated)["delay"]
    assert np.isfinite(delays).mean() > 0.9 and np.nanstd(delays) > 5e-8
    np.testing.assert_allclose(ur.pick(scan)["delay"], delays, atol=1e-9)


def test_bad_input_raises_and_doubtful_input_warns(ring, tmp_path):
    tof = np.linalg.norm(ring[:, None] - ring, axis=-1) / 1500
    with pytest.raises(ur.InputError, match="/tof has the shape"):
        ur.Scan(ring, ring, tof=tof[1:])
    with pytest.raises(ValueError, match="methd"):
        ur.reconstruct(ur.Scan(ring, ring, tof=tof), solver={"methd": "tv"})
    with pytest.raises(ur.InputError, match="output"):
        ur.reconstruct(ur.Scan(ring, ring, tof=tof), output="lost.h5")
    with pytest.raises(KeyError):
        ur.Scan(ring, ring, tof=tof)["delay"]
    (tmp_path / "notes.h5").write_text("mine")
    with pytest.raises(ur.InputError):
        ur.Scan(ring, ring, tof=tof).save(tmp_path / "notes.h5")
    dead = np.ma.masked_array(tof.astype(">f8"), (np.indices(tof.shape) == 3).any(0))
    with pytest.warns(ur.ScanWarning, match="3"):
        ur.reconstruct(ur.Scan(ring, ring, tof=dead))


def test_progress_is_reported_and_can_cancel():
    scan = ur.simulate(array={"elements": 32})
    seen = []
    ur.reconstruct(scan, progress=lambda stage, fraction: seen.append((stage, fraction)))
    assert {"sound speed", "attenuation"} <= {stage for stage, _ in seen}
    assert all(0 <= fraction <= 1 for _, fraction in seen)
    with pytest.raises(ZeroDivisionError):
        ur.reconstruct(scan, progress=lambda *_: 1 / 0)


def test_other_threads_run_and_ctrl_c_ends_a_solve():
    scan = ur.simulate(array={"elements": 64})
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        ur.reconstruct(scan, solver={"iterations": 1_000_000})
    assert time.monotonic() - start < 30


def test_a_result_is_saved_in_any_format_but_not_over_its_scan(tmp_path):
    ur.simulate(array={"elements": 16}).save(tmp_path / "scan.h5")
    result = ur.reconstruct(ur.Scan.read(tmp_path / "scan.h5"), solver={"iterations": 1})
    with pytest.raises(ur.InputError, match="already reads"):
        result.save(tmp_path / "scan.h5")
    with pytest.raises(ur.InputError, match="end its name in"):
        result.save(tmp_path / "r.npz")
    try:
        result.save(tmp_path / "r.nii")
    except ur.InputError as error:
        assert "built without" in str(error)
        pytest.skip("built without nifti_clib")
    for name, values in ("r.nii", result.sound_speed), ("r_attenuation.nii", result.attenuation):
        assert np.array_equal(np.fromfile(tmp_path / name, "f4", offset=352), values.ravel())


def test_a_scan_gives_back_each_of_its_arrays(ring):
    traces = np.arange(48 * 48 * 8, dtype=np.int16).reshape(48, 48, 8)
    given = {"signals": traces, "reference_signals": -traces, "excitation": [1.0, -1.0]}
    scan = ur.Scan(ring, ring, sampling_rate=1e7, **given)
    for name, values in given.items():
        assert np.array_equal(scan[name.replace("_", "/")], values)


def test_importing_shortens_the_spin_of_idle_threads():
    code = "import os, usct_recon; assert 'GOMP_SPINCOUNT' not in os.environ"
    environment = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    environment["OMP_DISPLAY_ENV"] = "verbose"
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=True
    )
    assert b"GOMP_SPINCOUNT = '3000'" in done.stderr


def test_threads_read_files_side_by_side(tmp_path: Path) -> None:
    scan = ur.simulate(array={"elements": 16})

    def round_trip(number: int) -> bool:
        scan.save(tmp_path / f"{number}.h5")
        return np.array_equal(ur.Scan.read(tmp_path / f"{number}.h5")["tof"], scan["tof"])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(round_trip, range(16)))


def test_a_saved_result_spares_other_scans_and_names_no_folder(tmp_path: Path) -> None:
    for name in "Doe/scan.h5", "other.h5":
        ur.simulate(array={"elements": 16}).save(tmp_path / name)
    result = ur.reconstruct(ur.Scan.read(tmp_path / "Doe/scan.h5"), solver={"iterations": 1})
    with pytest.raises(ur.InputError, match="own kind"):
        result.save(tmp_path / "other.h5")
    result.save(tmp_path / "result.h5")
    stored = (tmp_path / "result.h5").read_bytes()
    assert b"%08x" % zlib.crc32((tmp_path / "Doe/scan.h5").read_bytes()) in stored
    assert b"Doe/" not in stored


def test_the_current_cuda_device_stays() -> None:
    if len(ur.devices()) < 3:
        pytest.skip("needs two GPUs")
    torch = pytest.importorskip("torch")
    torch.cuda.set_device(0)
    seen = set()
    ur.reconstruct(
        ur.simulate(array={"elements": 16}),
        device="cuda:1",
        progress=lambda *_: seen.add(torch.cuda.current_device()),
    )
    assert seen | {torch.cuda.current_device()} == {0}
