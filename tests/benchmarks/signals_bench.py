"""signals_bench.py BIN [EMITTERS]: picking beside HDF5, NumPy with SciPy, and CuPy.

BIN holds recon and signals_bench. The default scan has the size of one KIT position and, with its
water shot, takes 10.7 GB in the temporary folder.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


class Peer:
    """The default picker in array operations, less onsets, clipping and the edge cases."""

    def __init__(self, xp, ndimage, plan):
        self.xp, self.ndimage, self.width = xp, ndimage, int(plan["width"])
        self.spread = 2 * np.pi * plan["spread"]
        half = (plan["high"] - plan["low"]) / 2
        reach = int(np.ceil(0.7 / min(0.6 * half, plan["low"], 0.5 - plan["high"])))
        low_pass = np.sinc(2 * half * np.arange(-reach, reach + 1)) * np.hamming(2 * reach + 1)
        low_pass /= low_pass.sum()
        taps = low_pass * np.exp(2j * np.pi * (plan["low"] + half) * np.arange(-reach, reach + 1))
        taps -= taps.sum() * low_pass
        self.taps = [xp.asarray(part, "f4") for part in (taps.real, taps.imag)]

    def cut(self, rows, first, count):
        columns = (first[:, None] + self.xp.arange(count)).clip(0, rows.shape[1] - 1)
        return self.xp.take_along_axis(rows, columns, 1)

    def analyse(self, counts):
        xp, width = self.xp, self.width
        x = counts.astype("f4")
        x -= x.mean(1, keepdims=True)
        z = xp.empty(x.shape, "c8")
        z.real, z.imag = re, im = [self.ndimage.convolve1d(x, t, mode="nearest") for t in self.taps]
        power = re * re + im * im
        noise = power.reshape(len(x), 4, -1).mean(2).min(1)
        front = (power >= xp.maximum(0.09 * power.max(1), 21 * noise)[:, None]).argmax(1)
        top = self.cut(power, front, width + 1)
        peak, most = front + top.argmax(1), top.max(1)
        edge = self.cut(power, peak - 2 * width, 2 * width + 1)
        half = peak - 2 * width + (edge >= most[:, None] / 4).argmax(1)
        low, high = xp.sqrt(self.cut(power, half - 1, 2)).T
        pulse = self.cut(z, half - width, 6 * width)
        return {
            "z": z,
            "peak": peak,
            "power": most,
            "noise": noise,
            "rise": half - (high - xp.sqrt(most) / 2) / (high - low),
            "energy": self.cut(power, half - width, 6 * width).sum(1) - 6 * width * noise,
            "frequency": xp.angle((pulse[:, 1:] * pulse[:, :-1].conj()).sum(1)),
        }

    def match(self, pulse, reference):
        xp, reach = self.xp, 3 * self.width // 2
        count, first = 2 * reach + 1, reference["peak"] - reach
        lag = xp.rint(pulse["rise"] - reference["rise"]).astype(int) - 2
        own, other = (
            self.cut(pulse["z"], first + lag, count + 4),
            self.cut(reference["z"], first, count).conj(),
        )
        c = xp.stack([(own[:, k : k + count] * other).sum(1) for k in range(5)], 1)
        best = abs(c[:, 1:4]).argmax(1)
        energy, other_energy = (abs(own) ** 2).sum(1), (abs(other) ** 2).sum(1)
        before, at, after = self.cut(c, best, 3).T / xp.sqrt(energy * other_energy)
        fall, rise = 2 * xp.log(abs(at / before)), 2 * xp.log(abs(after / at))
        offset = (0.5 * (fall + rise) / (fall - rise)).clip(-1, 1)
        turn = xp.angle(at * before.conj() + after * at.conj())
        phase = (xp.angle(at) + turn * offset + np.pi) % (2 * np.pi) - np.pi
        incoherence = 1 - abs(at) ** 2 * xp.exp((fall + rise) * offset / 4)
        explained = count * (pulse["noise"] / energy + reference["noise"] / other_energy)
        return lag + best + 1 + offset - phase / turn, incoherence - explained

    def pick(self, object_counts, water_counts):
        xp = self.xp
        pulse, water = self.analyse(object_counts), self.analyse(water_counts)
        water_time, _ = self.match(water, {key: value[:1] for key, value in water.items()})
        crest, incoherence = self.match(pulse, water)
        lowered = (pulse["frequency"] - water["frequency"]) / self.spread
        distortion = xp.maximum(0, incoherence - 1 + xp.exp(-lowered * lowered / 4))
        noise = pulse["noise"] / pulse["power"] + water["noise"] / water["power"]
        share = distortion / (distortion + 0.003 + 20 * noise)
        delay = crest + share * (pulse["rise"] - water["rise"] - crest)
        return delay, water_time, 10 * xp.log10(water["energy"] / pulse["energy"])


def time_peer(name, peer, folder, figures, device, sizes):
    """At the batch size that suits the peer best."""
    shots = [
        np.fromfile(folder / f"{shot}.i16", "i2").reshape(-1, int(figures["columns"]))
        for shot in ("object", "water")
    ]
    best = np.inf
    for size in sizes:
        batch = [peer.xp.asarray(np.resize(shot, (size, shot.shape[1]))) for shot in shots]
        times = []
        for _ in range(7):
            start = time.perf_counter()
            float(peer.pick(*batch)[0][0])
            times.append(time.perf_counter() - start)
        best = min(best, 1e9 * statistics.median(times) / size)
    delays = np.array(peer.pick(*map(peer.xp.asarray, shots))[0].tolist())
    apart = np.nanquantile(abs(delays - np.fromfile(folder / "delays.f32", "f4")), 0.9)
    ours = figures[f"pair_{device}_ns"]
    print(f"{name}: {best:.0f} ns a pair, recon {ours} ns: {best / ours:.1f}x", end="; ")
    print(f"90% of delays agree to {apart:.4f} samples")


def run(*command):
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(programs, emitters, folder):
    recon, scan = programs / "recon", folder / "scan.h5"
    has_gpu = b"cuda:0" in subprocess.check_output([recon, "devices"])
    for count in (emitters // 10, emitters):
        array = f"array={{shape: bowl, emitters: {count}, receivers: 1413, fan: 360}}"
        signals = "signals={samples: 3000, faults: {delay: 50 ns, displacement: 0.1 mm}}"
        run(recon, "simulate", "--set", array, "--set", signals, "--set", f"output={scan}")
        for device in ["cpu", "cuda"][: 1 + has_gpu]:
            files = ["--set", f"input={scan}", "--set", f"output={folder}/picks.h5"]
            seconds, memory = sorted(
                run(recon, "pick", *files, "--device", device) for _ in range(3)
            )[1]
            print(f"recon pick, {count * 1413} traces, {device}: {seconds:.3f} s, {memory:.0f} MB")

    # Only now, since a child's peak memory is never below its parent's.
    import scipy.ndimage

    table = subprocess.check_output([programs / "signals_bench", scan, folder], text=True)
    print(table, end="")
    figures = {name: float(value) for name, value in map(str.split, table.splitlines())}
    time_peer("NumPy", Peer(np, scipy.ndimage, figures), folder, figures, "cpu", (512, 2048, 16384))
    if has_gpu:
        import cupy
        import cupyx.scipy.ndimage

        peer = Peer(cupy, cupyx.scipy.ndimage, figures)
        time_peer("CuPy", peer, folder, figures, "cuda:0", (16384, 131072, 524288))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 628, Path(scratch))
