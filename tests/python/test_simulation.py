from typing import Any

import numpy as np
import pytest
import usct_recon as ur

RING = {"elements": 4, "radius": "6 mm"}


def square(**keys: Any) -> ur.Scan:
    """4 mm of 1600 m/s along x, and 2 mm along y."""
    speed = np.full((6, 8), 1500.0)
    speed[2:4, 2:6] = 1600
    return ur.simulate(array=RING, phantom={"map": {"sound_speed": speed, "spacing": 1e-3}}, **keys)


def test_an_array_is_a_map_with_x_last() -> None:
    scan = square()
    delays = dict(zip(map(tuple, scan["pairs"]), scan["tof"] - 0.012 / 1500, strict=True))
    per_metre = 1 / 1600 - 1 / 1500
    assert [delays[0, 2], delays[1, 3]] == pytest.approx([4e-3 * per_metre, 2e-3 * per_metre], 1e-4)
    with pytest.raises(ur.InputError, match="has no spacing"):
        ur.simulate(phantom={"map": {"sound_speed": np.ones((3, 3))}})


def test_waves_give_signals_snapshots_and_progress() -> None:
    stages = set()
    scan = square(
        rays={"model": "waves"},
        snapshots={"times": np.array([5e-6])},
        progress=lambda stage, _: stages.add(stage),
    )
    assert stages == {"snapshots", "waves in the phantom", "waves in water"}
    across = scan["reference/signals"][1].astype(float)
    envelope = np.hypot(across[1:], across[:-1])  # samples are a quarter of a period apart
    assert envelope.max() == pytest.approx(3000, rel=0.05)
    assert scan["snapshots/pressure"].shape == (
        1,
        len(scan["snapshots/y"]),
        len(scan["snapshots/x"]),
    )


def test_raising_from_progress_cancels_waves() -> None:
    with pytest.raises(ZeroDivisionError):
        square(rays={"model": "waves"}, progress=lambda *_: 1 / 0)
