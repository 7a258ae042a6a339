"""large_scans.py BIN [DEVICE]: the main job on scans of a real scanner's size and beyond."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import measure, recon, sets
from reconstruction_jobs import simulation

BOWL = ("array.shape=bowl", "array.emitters=628", "array.receivers=1413")


def bowl(poses):
    motion = f"array.poses={{count: {poses}, turn: 6.3, lift: {0.03 / poses}}}"
    return simulation(*BOWL, motion, height=-0.04)


STACK = simulation("array.elements=1024", "array.slices={count: 50, step: 1.3 mm}")
SCANS = {
    "bowl": (bowl(1), []),
    "bowl in 5 poses": (bowl(5), ["grid={size: [128, 128, 96], spacing: 2 mm}"]),
    "50 slices of a ring": (STACK, ["grid.size=[512, 512]"]),
    "bowl in 94 poses": (bowl(94), ["grid.size=[256, 256, 256]"]),
}


def device_megabytes(command, folder):
    poll = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-lms", "20"]
    with subprocess.Popen(poll, stdout=subprocess.PIPE, text=True) as watcher:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        watcher.terminate()
        return 1.048576 * max(map(int, watcher.stdout))


os.environ["PATH"] = f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}"
device = sys.argv[2] if len(sys.argv) > 2 else "cuda"
for name, (simulate, keys) in SCANS.items():
    with tempfile.TemporaryDirectory() as folder:
        recon(folder, *simulate)
        command = ["recon", "--device", device, *sets("input=scan.h5", "output=result.h5", *keys)]
        run = measure(command, folder, device)
        print(f"== {name}: {run.seconds:.2f} s, {run.megabytes:.0f} MB on the host")
        print(
            *re.findall(r"^(?:Scan|Grid|Solver|Sound speed|Time).*", run.stdout, re.MULTILINE),
            sep="\n",
        )
        if device.startswith("cuda"):
            print(f"{device_megabytes(command, folder):.0f} MB on the GPU", flush=True)
