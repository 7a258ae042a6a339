import numpy as np
import pytest
import scipy.ndimage
import usct_recon as ur

random = np.random.default_rng(0)


@pytest.mark.parametrize("model", ["bresenham", "siddon", "joseph"])
def test_the_operator_applies_its_matrix(library, ring, model):
    to, back = library
    rays = ur.RayOperator(to(ring), to(ring[::2]), grid={"size": (30, 20)}, model=model)
    matrix = rays.tocsr()
    lengths = np.linalg.norm(ring[:, None] - ring[::2], axis=-1).ravel()
    np.testing.assert_allclose(matrix.sum(1), lengths, atol=1e-6)
    image, values = random.normal(size=(30, 20)).T, random.normal(size=rays.shape[0])
    np.testing.assert_allclose(back(rays @ to(image)), matrix @ image.ravel(), atol=1e-5)
    np.testing.assert_allclose(back(rays.rmatvec(to(values))), matrix.T @ values, atol=1e-5)
    with pytest.raises(ur.InputError):
        rays.matvec(to(values))


def test_pairs_are_checked(ring):
    for pairs in ([[0, 48]], [[-1, 2]], [[0, 1, 2]]):
        with pytest.raises(ur.InputError):
            ur.RayOperator(ring, ring, pairs)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_convolve_and_blend_match_scipy_and_numpy(library, dtype):
    to, back = library
    a, b = random.uniform(0, 255, (2, 3, 17, 23)).astype(dtype)
    kernel = random.normal(size=(4, 3))
    want = scipy.ndimage.convolve(a.astype(float), kernel[None], mode="wrap")
    np.testing.assert_allclose(back(ur.convolve(to(a), kernel, border="wrap")), want, atol=1e-3)
    mixed = 0.25 * a + 0.75 * b
    want = np.rint(mixed) if a.dtype.kind != "f" else mixed
    np.testing.assert_allclose(back(ur.blend(to(a), to(b), 0.25)), want, atol=1e-4)
    with pytest.raises(ur.InputError):
        ur.blend(to(a), to(b[:, 1:]), 0.5)


def test_stereo_finds_a_shift(library):
    to, back = library
    left = random.integers(0, 255, (40, 90), np.uint8)
    right = np.roll(left, 6, 1)
    maps = ur.stereo(to(left), to(right), (-9, 9), window=5, subpixel=False, keep_confidence=True)
    assert np.array_equal(back(maps.left)[:, 12:-12], np.full((40, 66), -6))
    assert maps.right is None and np.median(back(maps.confidence)) > 0.5


def test_work_keeps_its_place_in_the_callers_stream(ring):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    rays = ur.RayOperator(ring, ring, device="cuda")
    image = torch.zeros(rays.image_shape, device="cuda")
    want = rays @ (image + 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        image += 1
        got = (rays @ image).clone()
        image.zero_()
    torch.cuda.synchronize()
    assert torch.equal(got, want)


def test_a_transposed_image_is_refused(ring):
    rays = ur.RayOperator(ring, ring, grid={"size": [6, 4]})
    assert np.array_equal(rays @ np.ones((4, 6)), rays @ np.ones((24, 1)))
    with pytest.raises(ur.InputError, match="x last"):
        rays @ np.ones((6, 4))
