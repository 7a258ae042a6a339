import os
import re
import runpy
import signal
import threading
import time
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
    assert np.nanstd(delays) > 5e-8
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


MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL))
def test_the_manuals_examples_run(example, tmp_path, monkeypatch):
    if "import torch" in example:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    assert "assert " in example
    Path("example.py").write_text(example)
    runpy.run_path("example.py")
