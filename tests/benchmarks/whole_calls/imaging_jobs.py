"""convolve, blend and stereo. The peer is OpenCV or NumPy on the CPU, PNG coding included."""

import cv2
import h5py
import numpy as np
from harness import Call, job, measure, python, seconds
from packing import inflate_seconds

ALL = ("cpu", "cuda", "opencl")
CPU = ("cpu",)


def scene(scale, channels=(), pixels=1e6):
    """An 8-bit picture with odd sides, which packs about as well as a photograph."""
    rows, columns = (int(side * (scale * pixels) ** 0.5) | 1 for side in (0.8, 1.25))
    random = np.random.default_rng(1)
    coarse = random.integers(0, 240, (rows // 9 + 2, columns // 9 + 2, *channels), "u1")
    fine = random.integers(0, 8, (rows, columns, *channels), "u1")
    return cv2.resize(coarse, (columns, rows)) + fine


def stack(frames, frame):
    return np.stack([np.roll(frame, k) for k in range(max(1, round(frames)))])


def save(folder, options=None, **arrays):
    with h5py.File(folder / "in.h5", "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values, **options or {})


def peer(function):
    """The same on every device, so it is timed once."""
    taken = seconds(function)
    return lambda *_: taken


def on_pictures(folder, arguments, operation, *pictures):
    names = [f"{k}.png" for k in range(len(pictures))]
    for name, picture in zip(names, pictures, strict=True):
        cv2.imwrite(folder / name, picture)

    def opencv():
        read = [cv2.imread(folder / name, cv2.IMREAD_UNCHANGED) for name in names]
        cv2.imwrite(folder / "peer.png", operation(*read))

    command = ["recon", *arguments.format(*names).split(), "--device", "DEVICE"]
    return Call(command, work=peer(opencv))


def on_datasets(arguments, work):
    command = ["recon", *arguments.split(), "--device", "DEVICE"]
    return Call(command, ["in.h5"], ["out.h5"], work)


def blurred(frame):
    return cv2.GaussianBlur(frame.astype("f4"), (17, 17), 2)


def filtered(frames, kernel):
    return peer(lambda: [cv2.filter2D(frame, cv2.CV_32F, kernel) for frame in frames])


def matched(method, left, right):
    if method == "sad":
        return cv2.StereoBM.create(64, 11).compute(left, right)
    mode = cv2.STEREO_SGBM_MODE_SGBM_3WAY
    return cv2.StereoSGBM.create(0, 64, 5, 200, 800, mode=mode).compute(left, right)


@job("convolve: RGB PNG to PNG", CPU)
def convolve_png(folder, scale):
    def blur(picture):
        return (blurred(picture) * 257).astype("u2")

    return on_pictures(folder, "convolve {} gaussian:2 out.png", blur, scene(scale, (3,), 5e5))


@job("convolve: float stack, 9x9", ALL)
def convolve_stack(folder, scale):
    frames = stack(4 * scale, scene(min(1, scale))).astype("f4")
    kernel = np.random.default_rng(2).random((9, 9), "f4")
    save(folder, a=frames, k=kernel)
    return on_datasets("convolve in.h5:/a in.h5:/k out.h5:/a", filtered(frames, kernel))


@job("convolve: one frame, 41x41 whole taps", CPU)
def convolve_whole_taps(folder, scale):
    frame = scene(scale, pixels=2e6)
    kernel = np.random.default_rng(2).integers(-3, 4, (41, 41)).astype("f4")
    save(folder, a=frame, k=kernel)
    return on_datasets("convolve in.h5:/a in.h5:/k out.h5:/a", filtered([frame], kernel))


@job("convolve: frames of 7x11", CPU)
def convolve_tiny_frames(folder, scale):
    frames = np.random.default_rng(1).integers(0, 999, (int(4e4 * scale), 7, 11), "i2")
    save(folder, a=frames)
    # As one tall frame, which has the same arithmetic and fewer borders.
    work = filtered([frames.reshape(-1, 1100)], np.ones((3, 3), "f4"))
    return on_datasets("convolve in.h5:/a sobel-x out.h5:/a", work)


@job("convolve: gzip stack", CPU)
def convolve_packed(folder, scale):
    frames = stack(12 * scale, scene(min(1, scale), pixels=2e5)).astype("i2")
    save(folder, {"compression": 1, "shuffle": True}, a=frames)
    work = inflate_seconds(folder / "in.h5", "a") + filtered(frames, np.ones((3, 3), "f4"))()
    return on_datasets("convolve in.h5:/a box:3 out.h5:/a", lambda *_: work)


@job("blend: RGBA PNGs", CPU)
def blend_png(folder, scale):
    def mix(a, b):
        return cv2.addWeighted(a, 0.3, b, 0.7, 0)

    a = scene(scale, (4,), 5e5)
    return on_pictures(folder, "blend {} {} out.png --alpha 0.3", mix, a, a[::-1])


@job("blend: uint16 stacks", ALL)
def blend_stacks(folder, scale):
    a = stack(4 * scale, scene(min(1, scale))).astype("u2")
    save(folder, a=a, b=a + 9)
    work = peer(lambda: [cv2.addWeighted(frame, 0.3, frame, 0.7, 0) for frame in a])
    return on_datasets("blend in.h5:/a in.h5:/b out.h5:/a --alpha 0.3", work)


@job("blend: mean of frames of 31x33", CPU)
def blend_mean(folder, scale):
    frames = np.random.default_rng(1).integers(0, 999, (int(8e3 * scale), 31, 33), "i2")
    save(folder, a=frames)
    return on_datasets("blend in.h5:/a out.h5:/a --mean", peer(lambda: frames.mean(0, "f4")))


@job("blend: overlay to PNG", CPU)
def blend_overlay(folder, scale):
    def overlay(values, base):
        colours = cv2.applyColorMap(values, cv2.COLORMAP_INFERNO)
        return cv2.addWeighted(colours, 0.5, cv2.cvtColor(base, cv2.COLOR_GRAY2BGR), 0.5, 0)

    a = scene(scale, pixels=5e5)
    return on_pictures(folder, "blend {} {} out.png --overlay heat", overlay, a, a[::-1])


@job("stereo: sad, PNGs", CPU)
def stereo_png(folder, scale):
    def match(left, right):
        return matched("sad", left, right).astype("u2")

    left = scene(scale)
    arguments = "stereo {} {} out.png --disparities 0:63"
    return on_pictures(folder, arguments, match, left, np.roll(left, -7))


@job("stereo: sgm, one frame", ALL)
def stereo_sgm(folder, scale):
    left = scene(scale, pixels=6e5)
    right = np.roll(left, -7)
    save(folder, a=left, b=right)
    arguments = "stereo in.h5:/a in.h5:/b out.h5:/a --disparities 0:63 --method sgm"
    return on_datasets(arguments, peer(lambda: matched("sgm", left, right)))


def on_tiny_frames(folder, scale, method):
    left = stack(400 * scale, scene(1)[:25, :99])
    right = np.roll(left, -7)
    save(folder, a=left, b=right)
    tall = [view.reshape(-1, 396) for view in (left, right)]
    arguments = f"stereo in.h5:/a in.h5:/b out.h5:/a --disparities 0:63 --method {method}"
    return on_datasets(arguments, peer(lambda: matched(method, *tall)))


@job("stereo: sad, frames of 25x99", CPU)
def stereo_sad_tiny_frames(folder, scale):
    return on_tiny_frames(folder, scale, "sad")


@job("stereo: sgm, frames of 25x99", CPU)
def stereo_sgm_tiny_frames(folder, scale):
    return on_tiny_frames(folder, scale, "sgm")


@job("python: convolve, blend and stereo", CPU)
def from_python(folder, scale):
    a = scene(scale)
    np.save(folder / "a.npy", a)
    kernel = np.ones((5, 5), "f4")

    def opencv():
        cv2.filter2D(a, cv2.CV_32F, kernel)
        cv2.addWeighted(a, 0.3, a[::-1], 0.7, 0)
        matched("sad", a, np.roll(a, -7))

    code = """a = np.load("a.npy")
ur.convolve(a, np.ones((5, 5)))
ur.blend(a, a[::-1], 0.3)
ur.stereo(a, np.roll(a, -7), (0, 63))"""
    return Call(python(code), ["a.npy"], work=peer(opencv))


@job("python: the same on CuPy's arrays", ("cuda",))
def from_cupy(folder, scale):
    """The floor is CuPy's own start and transfers."""
    np.save(folder / "a.npy", scene(scale))
    start = "import cupy\na, b = (cupy.asarray(np.roll(np.load('a.npy'), -k)) for k in (0, 7))\n"
    code = """ur.convolve(a, np.ones((5, 5))).get()
ur.blend(a, b, 0.3).get()
ur.stereo(a, b, (0, 63)).left.get()"""

    def alone(*_):
        bare = measure(python(""), folder, "cuda").seconds
        return measure(python(start), folder, "cuda").seconds - bare

    return Call(python(start + code), work=alone)
