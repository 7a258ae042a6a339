"""python_bench.py BIN_DIR: a pair of products from Python on a GPU, beside the same in C++."""

import re
import subprocess
import sys
import timeit

import cupy
import numpy as np
import torch
import usct_recon as ur

RADIUS = 0.128


def spirals(count):
    i = np.arange(count)
    z = (i + 0.5) / count
    angles = i * np.pi * (3 - np.sqrt(5)) + 0.11 * np.arange(10)[:, None]
    r = np.sqrt(1 - z * z)
    return RADIUS * np.stack(np.broadcast_arrays(r * np.cos(angles), r * np.sin(angles), z), -1)


def large_bowl():
    """As in workloads.hpp."""
    emitters, receivers = spirals(628), spirals(1413)
    facing = np.argwhere(emitters[0] @ receivers[0].T < 0.1 * RADIUS**2)
    pairs = np.vstack([facing + [628 * turn, 1413 * turn] for turn in range(10)])
    grid = {"size": [256, 256, 128], "spacing": 1e-3, "center": [0, 0, RADIUS / 2]}
    return ur.RayOperator(
        np.vstack(emitters), np.vstack(receivers), pairs, grid=grid, device="cuda"
    )


def pair_milliseconds(rays, to_device):
    image, values = (to_device(np.random.randn(n).astype("f4")) for n in rays.shape[::-1])

    def pair():
        rays.matvec(image)
        rays.rmatvec(values)
        torch.cuda.synchronize()

    return 1e3 * np.median(timeit.repeat(pair, number=1, repeat=21))


report = subprocess.check_output([f"{sys.argv[1]}/rays_bench", "cuda", "large bowl"], text=True)
native = float(re.search(r"joseph pair, on the fly +([\d.]+)", report)[1])
rays = large_bowl()
for name, to_device in (("CuPy", cupy.asarray), ("PyTorch", lambda x: torch.tensor(x).cuda())):
    ours = pair_milliseconds(rays, to_device)
    print(f"{name:8} {ours:.3f} ms   C++ {native:.3f} ms   ratio {ours / native:.3f}")
