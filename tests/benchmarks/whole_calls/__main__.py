"""Times every feature as a whole process, on a tiny input, a usual one and ten times that."""

import argparse
import functools
import importlib
import os
import re
import sys
import tempfile
from pathlib import Path

import h5py
import harness


@functools.cache
def start_seconds(is_python, device):
    """A process that starts the device and has next to nothing to do."""
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(f"{folder}/dot.h5", "w") as file:
            file["dot"] = [[1.0]]
        blend = ["recon", "blend", "dot.h5:/dot", "dot.h5:/dot", "out.h5:/dot", "--alpha", "1"]
        start = harness.measure([*blend, "--device", device], folder, device).seconds
        if is_python:
            start += harness.measure([sys.executable, "-c", "import numpy"], folder, device).seconds
    return start


def run(job, devices, sizes):
    """For each device and size: what was measured, and the floor."""
    results = {device: {} for device in devices}
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            call = job.prepare(folder, harness.SCALES[size])
            for device in devices:
                ours = harness.measure(call.command, folder, device)
                floor = start_seconds(call.command[0] == sys.executable, device)
                floor += harness.copy_seconds(call, folder)
                floor += call.work(device, ours.stdout) if call.work else 0
                results[device][size] = ours, floor
    return results


def cells(by_size):
    for ours, floor in by_size.values():
        yield f"{ours.seconds:7.3f} s {ours.seconds / floor:5.1f}"
    if {"usual", "large"} <= by_size.keys():
        usual, large = by_size["usual"][0], by_size["large"][0]
        growth = large.seconds / usual.seconds, large.megabytes / usual.megabytes
        yield f"{growth[0]:5.1f} {growth[1]:6.1f} {large.megabytes:8.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds recon")
    parser.add_argument("--devices", default="cpu", help="of cpu,cuda,opencl")
    parser.add_argument("--sizes", default=",".join(harness.SCALES))
    parser.add_argument("--only", default="", help="a pattern for the jobs' names")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.bin.resolve()}:{os.environ['PATH']}"
    for path in sorted(Path(__file__).parent.glob("*_jobs.py")):
        importlib.import_module(path.stem)

    sizes = options.sizes.split(",")
    heads = [f"{size + ', / floor':>15}" for size in sizes]
    print(f"{'':44}", *heads, "growth: time, memory; MB", sep=" | ")
    failed = False
    for job in harness.JOBS:
        devices = [device for device in options.devices.split(",") if device in job.devices]
        if not devices or not re.search(options.only, job.name):
            continue
        try:
            for device, by_size in run(job, devices, sizes).items():
                print(f"{job.name:37} {device:6}", *cells(by_size), sep=" | ", flush=True)
        except ImportError as error:
            print(f"{job.name:37} skipped: {error}", flush=True)
        except RuntimeError as error:
            print(f"{job.name:37} FAILED: {error}", flush=True)
            failed = True
    return int(failed)


sys.exit(main())
