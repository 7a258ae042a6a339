"""Runs clang-tidy on each C++ unit that has not passed before with the same inputs.

usage: tidy.py CLANG_TIDY BUILD_FOLDER CACHE_FOLDER

The inputs are the tool's version, .clang-tidy, the unit's flags, and the contents of every file that
it reads. Paths count from the checkout, so checkouts share the cache.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nanobind

ROOT = Path(__file__).resolve().parents[1]
# What -H prints for each header that is read.
INCLUDED = re.compile(r"^\.+ (.*)\n", re.MULTILINE)


def units(build: Path) -> dict[str, list[str]]:
    """The flags of each source. Units that nvcc compiles have their kernel bodies in headers."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *flags = shlex.split(entry["command"])
        if Path(compiler).name != "nvcc":
            # The compiler's own warnings are g++'s to give: clang does not know its pragmas.
            flags = [flag for flag in flags if flag != "-Werror"]
            found[entry["file"]] = [*flags[: flags.index("-o")], "-Wno-error"]
    for source in ROOT.glob("apps/python/*.cpp"):  # only pip builds these
        found[str(source)] = [
            *("-std=c++20", "-fopenmp", "-DRECON_HAS_CUDA=0", f"-I{ROOT}"),
            *("-isystem", nanobind.include_dir(), "-isystem", sysconfig.get_path("include")),
        ]
    return found


def portable(text: str) -> str:
    return text.replace(f"{ROOT}/", "").replace(str(ROOT), ".")


def digest(*parts: str) -> str:
    return hashlib.sha256(portable("\0".join(parts)).encode()).hexdigest()


@functools.cache
def content(name: str) -> str:
    path = ROOT / name
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else "missing"


class Tidy:
    def __init__(self, program: str, cache: Path) -> None:
        self.program = program
        self.cache = cache
        self.started = time.time()
        version = subprocess.check_output([program, "--version"], text=True)
        self.setup = [*re.findall(r"version \S+", version), content(".clang-tidy")]
        cache.mkdir(parents=True, exist_ok=True)

    def header_list(self, source: str, flags: list[str]) -> Path:
        return self.cache / f"{digest(*self.setup, source, content(source), *flags)}.headers"

    def pass_mark(self, header_list: Path, headers: list[str]) -> Path:
        return self.cache / digest(header_list.name, *headers, *map(content, headers))

    def has_passed(self, source: str, flags: list[str]) -> bool:
        listed = self.header_list(source, flags)
        return listed.exists() and self.pass_mark(listed, listed.read_text().splitlines()).exists()

    def check(self, source: str, flags: list[str]) -> bool:
        command = [self.program, "--quiet", source, "--", *flags, "-H"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout + INCLUDED.sub("", done.stderr), end="", flush=True)
            return False
        headers = sorted(set(map(portable, INCLUDED.findall(done.stderr))))
        # A file that was edited meanwhile may not be the one that passed.
        if all((ROOT / name).stat().st_mtime < self.started for name in [source, *headers]):
            listed = self.header_list(source, flags)
            listed.write_text("\n".join(headers))
            self.pass_mark(listed, headers).touch()
        return True


def main(program: str, build: str, cache: str) -> int:
    tidy = Tidy(program, Path(cache))
    every = units(Path(build))
    changed = {name: flags for name, flags in every.items() if not tidy.has_passed(name, flags)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(tidy.check, changed, changed.values())).count(False)
    print(f"clang-tidy: {len(every)} units, {len(changed)} read anew, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
