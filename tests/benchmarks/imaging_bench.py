"""Times the imaging module beside OpenCV on the CPU, or beside NPP on a GPU.

python3 tests/benchmarks/imaging_bench.py build/bin cpu --threads 1
python3 tests/benchmarks/imaging_bench.py build/bin gpu
"""

import argparse
import os
import subprocess
import timeit
from functools import partial
from pathlib import Path

import cv2
import numpy as np


def run(program, *arguments, **environment):
    text = subprocess.check_output([program, *arguments], env=os.environ | environment, text=True)
    return {name: float(ms) for name, ms in (line.split(",") for line in text.splitlines())}


def best_ms(action):
    action()
    repeats = 1 + int(0.01 / timeit.timeit(action, number=1))
    return 1e3 * min(timeit.repeat(action, number=repeats, repeat=5)) / repeats


def opencv_action(name):
    """OpenCV's way to do a case of imaging_bench, or None. Its matchers make only the left map."""
    kind, *words = name.split()
    random = np.random.default_rng(1)
    dtype = name.split()[-1] if name.endswith(("int8", "int16")) else "float32"
    image = random.integers(0, 256, (691, 3000) if kind == "fir" else (1080, 1920)).astype(dtype)
    filtered = {"ddepth": cv2.CV_32F, "dst": image.astype("f4"), "borderType": cv2.BORDER_REPLICATE}
    if kind in ("filter", "fir"):
        size = int(words[0])
        kernel = random.random((1 if kind == "fir" else size, size), "f4")
        return partial(cv2.filter2D, image, kernel=kernel, **filtered)
    if kind == "separable":
        taps = cv2.getGaussianKernel(int(words[0]), 0, cv2.CV_32F)
        return partial(cv2.sepFilter2D, image, kernelX=taps, kernelY=taps, **filtered)
    if kind == "blend":
        return partial(cv2.addWeighted, image, 0.3, image.copy(), 0.7, 0, image.copy())
    if kind not in ("sad", "sgm") or not words[-1].isdigit():
        return None
    count = -(-int(words[-1]) // 16) * 16
    if kind == "sad":
        matcher = cv2.StereoBM.create(count, int(words[0]))
    else:
        matcher = cv2.StereoSGBM.create(0, count, 5, 200, 800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    left = image.astype("u1")
    return partial(matcher.compute, left, np.roll(left, -7))


def compare_on_cpu(programs, threads, only):
    cv2.setNumThreads(threads)
    ours = run(programs / "imaging_bench", "cpu", "1", only, OMP_NUM_THREADS=str(threads))
    print(f"{f'ms, {threads} threads':22}{'recon':>9}{'OpenCV':>9}{'ratio':>7}")
    for name, ms in ours.items():
        if action := opencv_action(name):
            peer = best_ms(action)
            print(f"{name:22}{ms:9.3f}{peer:9.3f}{peer / ms:7.2f}")
        else:
            print(f"{name:22}{ms:9.3f}")


def compare_on_gpu(programs, only):
    cuda, opencl = (
        run(programs / "imaging_bench", name, "32", only) for name in ("cuda", "opencl")
    )
    peers = run(programs / "imaging_gpu_peers", "32")
    print(f"{'ms':22}{'CUDA':>9}{'OpenCL':>9}{'ratio':>7}{'peer':>9}{'ratio':>7}")
    for name, ms in cuda.items():
        peer = f"{peers[name]:9.3f}{peers[name] / ms:7.2f}" if name in peers else ""
        print(f"{name:22}{ms:9.3f}{opencl[name]:9.3f}{opencl[name] / ms:7.2f}{peer}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds imaging_bench")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", default="", help="part of the names of the cases to run")
    options = parser.parse_args()
    if options.device == "cpu":
        compare_on_cpu(options.programs.resolve(), options.threads, options.only)
    else:
        compare_on_gpu(options.programs.resolve(), options.only)
