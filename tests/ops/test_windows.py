"""What the small, smooth samples of the windowed ops cannot reach: blocked kernels, and ties."""

import itertools

import numpy as np
import pytest

from pirtool.ops.numerics import window_arrays
from pirtool.ops.numerics.window_arrays import Sliding
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.translation import as_pir
from tests.sample_checks import run
from tests.sampling import case, given


def convolve_by_definition(x, filter, axis, count, groups):
    padded = np.pad(x, [(0, 0), (0, 0), *[(axis.before, axis.after)] * 2])
    padded = padded.reshape(len(x), groups, -1, *padded.shape[2:])
    filter = filter.reshape(groups, -1, *filter.shape[1:])
    out = np.zeros((len(x), *filter.shape[:2], count, count))
    for i, j in itertools.product(range(count), repeat=2):
        rows, columns = (slice(n * axis.stride, n * axis.stride + axis.reach, axis.dilation) for n in (i, j))
        out[..., i, j] = np.einsum("ngchw,gochw->ngo", padded[..., rows, columns], filter)
    return out.reshape(len(x), -1, count, count)


@pytest.mark.parametrize("block_bytes", [1, 5_000, 60_000])
@pytest.mark.parametrize("groups", [1, 3, 6])
@pytest.mark.parametrize("axis", [Sliding(3, 1, 1, 1, 1), Sliding(2, 2, 3, 0, 2), Sliding(10, 2, 1, 1, 2)])
def test_the_block_size_does_not_change_a_convolution(monkeypatch, axis, groups, block_bytes):
    monkeypatch.setattr(window_arrays, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(window_arrays, "_MIN_POSITIONS", 20)
    rng, size = np.random.default_rng(0), 11
    x, filter = (
        rng.normal(size=(3, 6, size, size)),
        rng.normal(size=(12, 6 // groups, axis.kernel, axis.kernel)),
    )
    count = axis.count(size)
    out = window_arrays.convolve(x, filter, [axis] * 2, [count] * 2, groups)
    np.testing.assert_allclose(out, convolve_by_definition(x, filter, axis, count, groups), atol=1e-11)
    features = rng.normal(size=out.shape)
    image = window_arrays.convolve_transposed(features, filter, [axis] * 2, [size] * 2, groups)
    assert np.vdot(image, x) == pytest.approx(np.vdot(features, out))


@pytest.mark.parametrize("seed", range(60))
def test_both_depthwise_kernels_follow_the_definition(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(window_arrays, "_BLOCK_BYTES", int(rng.choice([1, 3_000, 10**6])))
    axes = [Sliding(*rng.integers([1, 1, 1, 0, 0], [5, 4, 3, 4, 4]).tolist()) for _ in range(2)]
    # The least of these lets a window overhang.
    sizes = [max(1, a.reach - a.before - a.after - a.stride + 1) + int(rng.integers(8)) for a in axes]
    x, filter = rng.normal(size=(2, 5, *sizes)), rng.normal(size=(5, *(axis.kernel for axis in axes)))
    counts = list(map(Sliding.count, axes, sizes))
    padded = np.pad(x, [(0, 0), (0, 0), *((axis.before, axis.after + axis.stride) for axis in axes)])
    want = np.zeros((2, 5, *counts))
    for at in np.ndindex(*counts):
        window = (
            slice(n * a.stride, n * a.stride + a.reach, a.dilation) for n, a in zip(at, axes, strict=True)
        )
        want[(..., *at)] = (padded[(..., *window)] * filter).sum((2, 3))
    for kernel in (window_arrays._along_channels, window_arrays._along_planes):
        np.testing.assert_allclose(kernel(x, filter, axes, counts), want, atol=1e-12)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_batch_norm_of_large_planes_follows_its_formula(layout):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 70, 33, 35) if layout == "NCHW" else (2, 33, 35, 70))
    mean, variance, scale, bias = vectors = rng.uniform(0.5, 2, (4, 70, *[1, 1] * (layout == "NCHW")))
    inputs = zip(["X", "Mean", "Variance", "Scale", "Bias"], [x, *vectors.reshape(4, 70)], strict=True)
    data = {slot: given(array, "float64") for slot, array in inputs}
    sample = case("batch_norm", data, is_test=True, epsilon=0.25, data_layout=layout)
    want = (x - mean) / np.sqrt(variance + 0.25) * scale + bias
    np.testing.assert_allclose(run(sample.model(), sample)[0], want, atol=1e-12)


@pytest.mark.parametrize("unknown", [False, True])
@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({}, [[1, 1, 0], [0, 0, 0]]),
        ({"paddings": [0, 1, 1, 0]}, [[2, 1, 0], [2, 1, 0]]),
        ({"global_pooling": True}, [[1, 0, 0], [0, 0, 0]]),
    ],
)
def test_the_first_of_equal_maxima_takes_the_gradient(attrs, expected, unknown):
    sample = case("pool2d", {"X": given(np.zeros((1, 1, 2, 3)))}, pooling_type="max", ksize=[2, 2], **attrs)
    model = sample.model(unknown)
    program, _ = add_gradients(as_pir(model), {"Out.0": None}, {"X": "gradient"})
    np.testing.assert_array_equal(run(model.holding(program), sample)[-1], [[expected]])
