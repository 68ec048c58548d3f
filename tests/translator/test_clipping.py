"""The answers are Paddle 2.6.2's, from tools/record_clipping.py."""

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, program

with np.load(FIXTURES / "answers" / "clipping.npz") as archive:
    RECORDED = dict(archive)

PARAMETERS = ("w1", "b1", "w2")
CLIPS = {
    "value": pirtool.ClipGradByValue(0.5),
    "range": pirtool.ClipGradByValue(1.0, -0.25),
    "norm": pirtool.ClipGradByNorm(5.0),
    "global": pirtool.ClipGradByGlobalNorm(2.0),
    "loose": pirtool.ClipGradByGlobalNorm(1000.0),
}
NETWORK = [
    op("matmul_v2", "h", X="x", Y="w1"),
    op("elementwise_add", "z", X="h", Y="b1"),
    op("tanh", "a", X="z"),
    op("matmul_v2", "y", X="a", Y="w2"),
    op("square", "cost", X="y"),
]


def network(dtype="float32", **changes):
    declared = {name: {"value": RECORDED[name].tolist()} | changes.pop(name, {}) for name in PARAMETERS}
    return program(NETWORK, dtype=dtype, x=[-1, 3], **declared, **changes)


def clipped(source, clip, wrt=PARAMETERS, **options):
    gradients = pirtool.grad(source, wrt)
    result, pairs = pirtool.clip_gradients(gradients.program, gradients.pairs(), clip, **options)
    outputs = pirtool.run(result, {"x": RECORDED["x"].astype(source.inputs["x"].dtype)})
    return {parameter: outputs[name] for parameter, name in pairs}


def assert_recorded(found, key):
    assert list(found) == list(PARAMETERS)
    for name, gradient in found.items():
        want = RECORDED[f"{key}.{name}"]
        assert gradient.dtype == want.dtype
        np.testing.assert_allclose(gradient, want, rtol=1e-4 if want.dtype == "float32" else 1e-12)


@pytest.mark.parametrize("key", sorted({name.rpartition(".")[0] for name in RECORDED if "." in name}))
def test_each_class_gives_what_paddle_gives(key):
    label, dtype, exempt = key.split(".")
    changes = {} if exempt == "none" else {exempt: {"need_clip": False}}
    assert_recorded(clipped(network(dtype, **changes), CLIPS[label]), key)


def test_clip_by_norm_works_in_float64_where_paddle_has_no_kernel():
    norms = {name: np.linalg.norm(RECORDED[f"loose.float64.none.{name}"]) for name in PARAMETERS}
    assert min(norms.values()) < 5 < max(norms.values())
    for name, gradient in clipped(network("float64"), CLIPS["norm"]).items():
        want = RECORDED[f"loose.float64.none.{name}"] * min(1, 5 / norms[name])
        np.testing.assert_allclose(gradient, want, rtol=1e-12)


@pytest.mark.parametrize("label", ["value", "norm", "global"])
def test_an_exempt_gradient_passes_unchanged(label):
    found = clipped(network(), CLIPS[label], no_clip="w1")
    assert_recorded(found, f"{label}.float32.w1")
    np.testing.assert_array_equal(found["w1"], clipped(network(), None)["w1"])


@pytest.mark.parametrize("label", ["value", "norm", "global"])
def test_stop_gradient_has_no_say(label):
    found = clipped(network(w1={"stop_gradient": True}), CLIPS[label])
    assert_recorded(found, f"{label}.float32.none")


@pytest.mark.parametrize("label", ["value", "norm", "global"])
def test_a_pair_with_no_gradient_is_dropped(label):
    found = clipped(network(spare={"value": [1, 2]}), CLIPS[label], wrt=("spare", *PARAMETERS))
    assert_recorded(found, f"{label}.float32.none")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("clip", [*CLIPS.values(), pirtool.ClipGradByGlobalNorm(1e-30)], ids=repr)
def test_gradients_that_are_all_zero_stay_zero(clip, dtype):
    found = clipped(network(dtype, w2={"value": [[0, 0]] * 4}), clip)
    assert [np.count_nonzero(gradient) for gradient in found.values()] == [0, 0, 0]


def test_a_limit_whose_square_overflows_float32_clips_nothing():
    assert_recorded(clipped(network(), pirtool.ClipGradByGlobalNorm(1e30)), "loose.float32.none")


@pytest.mark.parametrize("label", ["value", "norm", "global"])
def test_a_clipped_program_goes_back_to_the_legacy_ir(label):
    gradients = pirtool.grad(network(), wrt_params=True)
    result, _ = pirtool.clip_gradients(gradients.program, gradients.pairs(), CLIPS[label])
    assert pirtool.diff(result, pirtool.translate(result, "legacy"), trials=1).verdict == "same"


@pytest.mark.parametrize(
    ("clip", "options", "message"),
    [
        (pirtool.ClipGradByNorm(0), {}, "must be a positive number"),
        (pirtool.ClipGradByGlobalNorm(float("nan")), {}, "must be a positive number"),
        (pirtool.ClipGradByValue(1, 2), {}, "is empty"),
        (1.0, {}, "clip must be a ClipGradByValue"),
        (None, {"no_clip": "w3"}, "'w3' is not a parameter"),
    ],
)
def test_bad_settings_are_refused(clip, options, message):
    with pytest.raises(pirtool.InputError, match=message):
        clipped(network(), clip, **options)
