"""What a job is, and how one call of it is timed."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# A job's input grows in proportion to these.
SCALES = {"tiny": 0.01, "usual": 1, "large": 10}
JOBS = []


@dataclass
class Call:
    """One whole process, run in the job's folder. DEVICE in an argument becomes the device."""

    command: list
    reads: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    # Given the device and the call's stdout: the seconds that the work itself must take, from a
    # peer or from a count of operations. Start-up and plain file copies are added to it.
    work: Callable[[str, str], float] | None = None


@dataclass
class Job:
    name: str
    prepare: Callable[[Path, float], Call]  # writes the input into a folder
    devices: tuple


def job(name, devices=("cpu", "cuda")):
    def register(prepare):
        JOBS.append(Job(name, prepare, devices))
        return prepare

    return register


def seconds(function, repeats=1):
    def once():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def recon(folder, *arguments):
    """Runs recon untimed, to make an input."""
    subprocess.run(["recon", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def sets(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def python(code):
    return [sys.executable, "-c", "import numpy as np, usct_recon as ur\n" + code]


@dataclass
class Measured:
    seconds: float
    megabytes: float
    stdout: str


# A child's peak memory starts at its parent's, so a small parent stands in between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command, folder, device):
    """The fastest of up to three runs, as many as start within two seconds."""
    command = [str(part).replace("DEVICE", device) for part in command]
    runs = []
    while len(runs) < 3 and sum(run.seconds for run in runs) < 2:
        done = subprocess.run(
            [sys.executable, "-SIc", LAUNCHER, *command],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        stdout, figures = done.stdout.rstrip().rsplit("\n", 1)
        runs.append(Measured(*map(float, figures.split()), stdout))
    return min(runs, key=lambda run: run.seconds)


def files(folder, names):
    paths = [folder / name for name in names]
    return [file for path in paths for file in [path, *path.rglob("*")] if file.is_file()]


def copy_seconds(call, folder):
    """Plain reading of the call's inputs, and plain writing of as many bytes as it wrote."""
    block = bytearray(os.urandom(1 << 22))

    def copy():
        for path in files(folder, call.reads):
            with open(path, "rb", buffering=0) as file:
                while file.readinto(block):
                    pass
        for path in files(folder, call.writes):
            size = path.stat().st_size
            with open(folder / "plain", "wb", buffering=0) as file:
                file.writelines(
                    memoryview(block)[: size - start] for start in range(0, size, len(block))
                )
            os.remove(folder / "plain")

    return seconds(copy)
