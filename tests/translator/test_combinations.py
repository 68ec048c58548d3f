"""Ops that a runtime gets wrong only in each other's company are written apart, and keep their meaning."""

import numpy as np
import pytest

import pirtool
from pirtool.ops.notation.algebra import dims
from pirtool.ops.notation.terms import pd
from pirtool.ops.running import loops
from pirtool.translator.export import save
from tests.sampling import floats, given, pir_program_case, weight

IMAGE, FILTER, STATISTIC = floats(1, 2, 4, 4), weight(floats(2, 2, 1, 1)), weight(floats(2, low=1))


def merged_heads(x):
    return pd.tanh(pd.reshape(pd.transpose(pd.matmul(x, x), perm=[0, 2, 1, 3]), [1, 4, 8]))


def shared_norm(x, s):
    y = pd.batch_norm(x, s, s, s, s, is_test=True)
    return pd.relu(y), y * 2


def chosen(x, c):
    return pd.relu(pd.concat([loops.branch(c, lambda: [pd.sin(x)], lambda: [pd.cos(x)])[0], x], 1))


def resized_like(x):
    sizes = [pd.reshape(pd.cast(side, dtype="int32"), [1]) for side in dims(x)[2:]]
    return pd.bilinear_interp(pd.relu(x), None, sizes, None, interp_method="bilinear")


def pooled(x, w):
    return pd.gelu(pd.pool2d(pd.conv2d(x, w), [2, 2], pooling_type="max"))


def twice(x, w, v):
    return pd.conv2d(pd.conv2d(x, w), v, strides=[2, 2])


def normed_twice(x, w, s):
    y = pd.batch_norm(pd.conv2d(x, w), s, s, s, s, is_test=True)
    return pd.batch_norm(y, s, s, s, s, is_test=True)


def activated_twice(x, w):
    return pd.hardswish(pd.relu6(pd.conv2d(x, w)))


# The target, the network, its data, whether its sizes are unknown, and an op that keeps the two apart.
CASES = {
    "heads": ("fastdeploy", merged_heads, {"x": IMAGE}, False, "assign"),
    "activations": ("fastdeploy", lambda x: pd.tanh(pd.abs(x + x)), {"x": IMAGE}, False, "assign"),
    "norm": ("fastdeploy", shared_norm, {"x": IMAGE, "s": STATISTIC}, False, "assign"),
    "strides": ("lite", twice, {"x": IMAGE, "w": FILTER, "v": FILTER}, False, "assign"),
    "two norms": ("lite", normed_twice, {"x": IMAGE, "w": FILTER, "s": STATISTIC}, False, "assign"),
    "two activations": ("lite", activated_twice, {"x": IMAGE, "w": FILTER}, False, "assign"),
    "branch": ("openvino", chosen, {"x": IMAGE, "c": given([True], "bool")}, True, "elementwise_max"),
    "pooling": ("openvino", pooled, {"x": IMAGE, "w": FILTER}, False, "elementwise_max"),
    "resize": ("paddle2onnx", resized_like, {"x": IMAGE}, True, "pd_op.gather"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_combination_is_kept_apart(name, tmp_path):
    target, body, data, is_unknown, between = CASES[name]
    sample = pir_program_case(name, lambda _, **values: body(**values), **data)
    model = sample.model(unknown=is_unknown)
    save(model, path := tmp_path / ("m.json" if target == "paddle2onnx" else "m.pdmodel"), target=target)
    assert between in pirtool.load(path).op_counts
    want = pirtool.run(pirtool.Program(model), sample.feeds)
    for output, got in pirtool.run(path, sample.feeds).items():
        np.testing.assert_allclose(got, want[output], rtol=1e-5, atol=1e-6)


def test_a_frozen_batch_norm_in_a_branch_updates_nothing(tmp_path):
    def body(_, x, s, c):
        return loops.branch(c, lambda: [pd.batch_norm(x, s, s, s, s, is_test=True)], lambda: [x])

    sample = pir_program_case("frozen", body, x=IMAGE, s=STATISTIC, c=given([True], "bool"))
    save(sample.model(), tmp_path / "m.pdmodel")
    pirtool.save(tmp_path / "m.pdmodel", tmp_path / "m.json", target="paddle2onnx")
    assert "pd_op.assign_out_" not in pirtool.load(tmp_path / "m.json").op_counts
