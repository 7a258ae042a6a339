"""waves_bench.py PROGRAM [DEVICE]: runs waves_bench, then Deepwave on grids of the same size.

Both take lossless steps with nine-point differences through a random medium, on every cell of the
grid, with twelve absorbing cells on each side. OMP_NUM_THREADS sets the threads of both.
"""

import subprocess
import sys
import time

import deepwave  # type: ignore[import-not-found]
import torch  # type: ignore[import-not-found]

EDGE = 12
STENCIL_RADIUS = 4


def peer(device: str, dimensions: int, side: int, shots: int, steps: int) -> float:
    """G cell-updates/s: the difference between a long and a short run, so that setup is free."""
    inner = side - 2 * EDGE
    speed = 1480 + 50 * torch.rand((inner,) * dimensions, device=device)
    field = torch.rand((shots,) + (side,) * dimensions, device=device) - 0.5

    def seconds(count: int) -> float:
        began = time.perf_counter()
        result = deepwave.scalar(
            speed, 2e-4, 4e-8, accuracy=2 * STENCIL_RADIUS, pml_width=EDGE, pml_freq=1e6, nt=count,
            wavefield_0=field, wavefield_m1=field, origin=[0] * dimensions,
        )  # fmt: skip
        assert result[0].shape == field.shape and torch.isfinite(result[0].flatten()[0]).item()
        return time.perf_counter() - began

    short = min(seconds(2) for _ in range(3))
    long = min(seconds(2 + steps) for _ in range(3))
    return 1e-9 * field.numel() * steps / (long - short)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    lines = subprocess.check_output(sys.argv[1:], text=True).splitlines()
    device = lines[0].split(": ")[0]
    usable = device == "cpu" or torch.cuda.is_available()
    for line in lines:
        words = line.split()
        if words[0] == "lossless" and usable:
            theirs = peer(device, *(int(word) for word in words[1:5]))
            line += f"   Deepwave {theirs:.2f}: {float(words[5]) / theirs:.1f} times as fast"
        print(line, flush=True)


if __name__ == "__main__":
    main()
