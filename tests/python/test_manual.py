"""Runs the code blocks of the README and the manual as they stand, and follows their links."""

import re
import runpy
import shutil
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
import usct_recon as ur

h5py = pytest.importorskip("h5py")
scipy = pytest.importorskip("scipy")
Image = pytest.importorskip("PIL.Image")

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
NOT_RUN = {
    r"\./dev |\.ci/run|cmake --|recon_tests": "it would build or test this checkout again",
    r"git clone|pip install|apt(-get)? install": "it needs a network",
    r"srun ": "it needs Slurm",
    r"tests/benchmarks|_bench\b": "it is a benchmark",
}


def blocks(language):
    found = [
        pytest.param(textwrap.dedent(text), id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (kind, text) in enumerate(BLOCK.findall(page.read_text()), 1)
        if kind == language
    ]
    assert found, f"the manual has no {language} block"
    return found


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode and (lacking := re.search(r"built without \w+", done.stderr)):
        pytest.skip(lacking[0])
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_kit_experiment(folder, traces):
    for emitter, frame in enumerate(traces):
        path = folder / f"TAS{emitter + 1:03}/TASRotation01/Emitter01.mat"
        path.parent.mkdir(parents=True)
        modules = 1 + np.arange(len(frame))
        scipy.io.savemat(path, {"AScans": frame.T, "TASIndices": modules, "receiverIndices": 1})


def as_table(scan, name):
    """By emitter and receiver."""
    count, values = len(scan["geometry/emitters"]), scan[name]
    table = np.zeros((count, count, *values.shape[1:]), values.dtype)
    table[tuple(scan["pairs"].T)] = values
    return table


@pytest.fixture(scope="session")
def program():
    return Path(shutil.which("recon") or pytest.skip("recon is not on the PATH"))


@pytest.fixture(scope="session")
def users_files(program, tmp_path_factory):
    """Every file that an example takes for granted."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "configs", folder / "configs", ignore=shutil.ignore_patterns("out"))
    (folder / "build").mkdir()
    (folder / "build/bin").symlink_to(program.parent)
    (folder / "scan.yaml").write_text("input: scan.h5\noutput: result.h5\n")

    array = {"elements": 32, "radius": 0.05}
    timed = ur.simulate(array=array, phantom={"spacing": 2e-3})
    recorded = ur.simulate(array=array, frequency=2e6, signals={"sampling_rate": 1e7})
    timed.save(folder / "scan.h5")
    with h5py.File(folder / "scan.h5", "r+") as file:
        file["signals"] = recorded["signals"]
        file["signals"].attrs["sampling_rate"] = 1e7
    matrix = ["--set", f"input={folder}/scan.h5", "--set", f"output={folder}/matrix.h5"]
    run("recon", "matrix", *matrix)

    ring, times = timed["geometry/emitters"], as_table(timed, "tof")
    times[times == 0] = np.nan
    scipy.io.savemat(folder / "positions.mat", {"element_positions": 1e3 * ring})
    scipy.io.savemat(folder / "picks.mat", {"times": 1e6 * times})
    scipy.io.savemat(folder / "session.mat", {"array": {"tx": ring, "rx": ring}, "picks": times})
    scipy.io.savemat(folder / "labels.mat", {"labels": np.pad([[1, 2], [2, 2]], 1)})
    np.savetxt(folder / "ring.csv", 1e3 * ring, delimiter=",")
    np.savetxt(folder / "times.csv", 1e6 * times, delimiter=",")
    with h5py.File(folder / "bare.h5", "w") as file:
        file.update({"geometry/emitters": ring, "geometry/receivers": ring, "tof": 1e6 * times})

    modules = [(np.c_[[point], 0],) for point in ring]
    elements = np.array(modules, [("transducerPositions", object)])
    scipy.io.savemat(folder / "geometryFileUSCT3Dv2_3.mat", {"TASElements": elements})
    for name, part in ("breast", "signals"), ("empty", "reference/signals"):
        from_2_us = as_table(recorded, part)[..., 20:]
        write_kit_experiment(folder / "experiments" / name, from_2_us)

    picture = np.random.default_rng(0).integers(0, 256, (40, 240), np.uint8)
    for shift, name in enumerate(["photo", "a", "b", "left", "right"]):
        Image.fromarray(np.roll(picture, -shift, axis=1)).save(folder / f"{name}.png")
    return folder, {"emitters": ring, "receivers": ring, "times": 1e6 * times}


@pytest.fixture
def variables(users_files, tmp_path, monkeypatch):
    """Moves to a copy of those files, and gives the arrays that examples take for granted."""
    monkeypatch.chdir(shutil.copytree(users_files[0], tmp_path / "copy", symlinks=True))
    monkeypatch.setenv("OMPI_MCA_rmaps_base_oversubscribe", "1")
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    return {"h5py": h5py, "scipy": scipy, **users_files[1]}


@pytest.mark.parametrize("commands", blocks("sh"))
def test_commands_run(commands, variables):
    for name in re.findall(r"\./dev ([\w-]+)", commands):
        assert f"#   ./dev {name} " in (ROOT / "dev").read_text()
    for pattern, reason in NOT_RUN.items():
        if re.search(pattern, commands):
            pytest.skip(reason)
    if "mpirun" in commands and not shutil.which("mpirun"):
        pytest.skip("no mpirun")
    run("bash", "-euo", "pipefail", "-c", commands)


@pytest.mark.parametrize("block", blocks("yaml"))
def test_configs_run(block, variables):
    """A block that repeats `input` shows alternatives. What it leaves out is that of scan.yaml."""
    for text in filter(str.strip, re.split(r"(?<=})\n(?=input:)", block)):
        keys = re.findall(r"^(\w+):", text, re.MULTILINE)
        simulates = "output: scan.h5" in text or {"array", "phantom", "signals"} & set(keys)
        lacking = {"output": "result.h5"} | ({} if simulates else {"input": "scan.h5"})
        text += "".join(f"\n{key}: {value}" for key, value in lacking.items() if key not in keys)
        Path("example.yaml").write_text(text)
        printed = run("recon", *(["simulate"] if simulates else []), "--config", "example.yaml")
        assert Path(re.search(r"^(Result|Scan) +(\S+)$", printed, re.MULTILINE)[2]).exists()


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs_and_leaves_a_sound_scan(code, variables):
    for library in re.findall(r"^import (torch|cupy)", code, re.MULTILINE):
        pytest.importorskip(library)
    Path("example.py").write_text(code)
    runpy.run_path("example.py", variables)
    run("recon", "check", "--config", "scan.yaml")


FRAGMENT = """#include <recon.hpp>
using namespace recon;
int main() {
  const Device device = cpu;
  const int frames = 2, rows = 16, columns = 256;
  const Array<std::int16_t> raw(device, std::vector<std::int16_t>(frames * rows * columns));
  const Array<float> water(device, std::vector<float>(frames * rows * columns));
%s}"""


@pytest.mark.parametrize("code", blocks("cpp"))
def test_cpp_builds_against_the_installed_library_and_runs(code, program, tmp_path, monkeypatch):
    prefix = program.parents[1]
    if not (prefix / "include/recon.hpp").exists():
        pytest.skip("the recon on the PATH is not an installed one")
    monkeypatch.chdir(tmp_path)
    [project] = blocks("cmake")
    Path("CMakeLists.txt").write_text(*project.values)
    Path("main.cpp").write_text(code if "int main" in code else FRAGMENT % code)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    run("build/consumer")


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
