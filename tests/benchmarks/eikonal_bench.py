"""eikonal_bench.py PROGRAM [DEVICE]: runs eikonal_bench, then scikit-fmm on the same fields.

scikit-fmm gets its best case: second order, started from a sphere on which the times are exact.
On the CPU, both use one core.
"""

import os
import subprocess
import sys
import time

import numpy as np
import skfmm


def peer(size: list[int], gradient: float, source: list[float]) -> tuple[float, float]:
    """Milliseconds for one field, and its RMS error in cells."""
    shape = size[::-1] if size[2] > 1 else size[1::-1]
    axes = np.indices(shape, dtype=float)[::-1]
    distance = np.sqrt(sum((axis - at) ** 2 for axis, at in zip(axes, source, strict=False)))
    speed = 1 + gradient * axes[1]
    mean_speed = np.sqrt(speed * (1 + gradient * source[1]))
    exact = 2 * np.arcsinh(0.5 * gradient * distance / mean_speed) / gradient
    start = 5
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        times = skfmm.travel_time(exact - start, speed, order=2)
        seconds.append(time.perf_counter() - began)
    scored = (exact > start) & (axes[1] < 0.9 * size[1])
    return 1e3 * min(seconds), float(np.sqrt(np.mean((times + start - exact)[scored] ** 2)))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    one_core = os.environ | {"OMP_NUM_THREADS": "1"}
    device, _, *lines = subprocess.check_output(sys.argv[1:], env=one_core, text=True).splitlines()
    print(f"{device}\n{'grid':>16} {'ms/field':>10} {'error':>8} {'scikit-fmm':>11} {'error':>8}")
    for line in lines:
        size = [int(word) for word in line.split()[:3]]
        ours, error, gradient, *source = (float(word) for word in line.split()[4:])
        theirs, their_error = peer(size, gradient, source)
        print(
            f"{size!s:>16} {ours:10.4f} {error:8.4f} {theirs:11.2f} {their_error:8.4f}"
            f" {theirs / ours:8.1f} times as fast"
        )


if __name__ == "__main__":
    main()
