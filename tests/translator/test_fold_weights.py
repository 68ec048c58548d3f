"""`opt --pass fold-weights`. The answer is that of the legacy executor on the program as it was."""

import re
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, program, write

RNG = np.random.default_rng(0)


def stored(*shape, low=-1.0):
    return {"value": RNG.uniform(low, 1, shape).round(3).tolist()}


def named(type, outputs, **slots_and_attrs):
    return op(type, None, **slots_and_attrs) | {"outputs": outputs}


def conv(out="h", weight="w", type="conv2d", **attrs):
    return named(type, {"Output": out}, Input="x", Filter=weight, **attrs)


def norm(x="h", out="y", **attrs):
    slots = {"Scale": "gain", "Bias": "shift", "Mean": "mean", "Variance": "variance"}
    return named("batch_norm", {"Y": out}, X=x, **slots, **({"is_test": True} | attrs))


def statistics(channels=4):
    gain = {"value": np.resize([-1.5, 0, 0.5, 2], channels).tolist()}
    return {
        "gain": gain,
        "shift": stored(channels),
        "mean": stored(channels),
        "variance": stored(channels, low=0.2),
    }


def folded(ops, fetch="y", **variables):
    source = program(ops, fetch, **variables)
    result = pirtool.optimize(source, "fold-weights")
    feeds = {name: RNG.standard_normal(spec.shape).astype(spec.dtype) for name, spec in source.inputs.items()}
    want = pirtool.run(source, feeds)
    for form in (result, pirtool.translate(result, "legacy")):
        for name, got in pirtool.run(form, feeds).items():
            np.testing.assert_allclose(got, want[name], 1e-4, 1e-5)
    return result


def computing(result):
    plumbing = ("builtin", "data", "fetch", "full", "reshape")
    counts = {name.removeprefix("pd_op."): count for name, count in result.op_counts.items()}
    return {name: count for name, count in counts.items() if not name.startswith(plumbing)}


@pytest.mark.parametrize(
    ("type", "x", "w", "attrs"),
    [
        ("conv2d", [2, 4, 5, 4], [4, 2, 3, 3], {"groups": 2}),
        ("conv2d", [2, 5, 4, 3], [4, 3, 2, 2], {"data_format": "NHWC"}),
        ("depthwise_conv2d", [2, 2, 5, 4], [4, 1, 3, 3], {"groups": 2}),
        ("conv3d", [1, 2, 3, 3, 4], [4, 2, 2, 2, 1], {}),
        ("conv2d_transpose", [2, 3, 3, 3], [3, 4, 2, 2], {"strides": [2, 2]}),
        ("conv2d_transpose", [2, 6, 3, 3], [6, 2, 2, 2], {"groups": 2}),
        ("conv3d_transpose", [1, 2, 2, 2, 4], [2, 4, 2, 1, 1], {}),
    ],
)
def test_each_convolution_takes_its_batch_norm(type, x, w, attrs):
    ops = [conv(type=type, **attrs), norm(data_layout=attrs.get("data_format", "NCHW"))]
    result = folded(ops, x=x, w=stored(*w), **statistics())
    assert (computing(result), list(result.parameters)) == ({type: 1, "add": 1}, ["w.bias", "w.folded"])


@pytest.mark.parametrize("transposed", [False, True])
def test_a_run_of_scales_and_biases_becomes_one_bias(transposed):
    ops = [
        op("matmul_v2", "a", X="x", Y="w", trans_y=transposed),
        op("elementwise_add", "b", X="a", Y="v"),
        op("scale", "c", X="b", scale=3.0, bias=0.5, bias_after_scale=False),
        op("elementwise_sub", "d", X="v", Y="c"),
        op("elementwise_div", "e", X="d", Y="variance"),
        op("dropout", "h", X="e", is_test=True),
        norm(),
    ]
    result = folded(ops, x=[3, 4], w=stored(4, 4), v=stored(4), **statistics())
    assert computing(result) == {"matmul": 1, "add": 1}


def test_a_shared_weight_stays_for_its_other_readers():
    ops = [conv(), norm(), conv("g"), op("scale", "z", X="g", scale=2.0), conv("plain")]
    result = folded(ops, ["y", "z", "plain"], x=[1, 2, 4, 4], w=stored(4, 2, 1, 1), **statistics())
    assert list(result.parameters) == ["w", "w.bias", "w.folded", "w.folded_0"]


@pytest.mark.parametrize(
    "part",
    [
        [
            op("slice", out, Input="g", axes=[1], starts=[at], ends=[at + 4])
            for out, at in (("z", 0), ("h", 4))
        ],
        [op("split", ["z", "h"], X="g", axis=1, num=2)],
        [op("split", ["z", "h"], X="g", axis=1, sections=[4, -1])],
    ],
)
def test_a_batch_norm_of_some_channels_is_folded(part):
    result = folded(
        [conv("g"), *part, norm()], ["y", "z"], x=[1, 2, 3, 3], w=stored(8, 2, 1, 1), **statistics()
    )
    assert "batch_norm" not in computing(result)


@pytest.mark.parametrize(
    ("ops", "fetch"),
    [
        ([conv(), norm()], ["y", "h"]),
        ([conv(), norm(data_layout="NHWC")], "y"),
        ([conv(), op("elementwise_mul", "y", X="h", Y="mean")], "y"),
        ([conv(), op("elementwise_div", "y", X="one", Y="h")], "y"),
        ([conv(), norm(), op("scale", "w", X="w", scale=2.0)], "y"),
        ([conv(weight_scale=[1.0]), norm()], "y"),
        ([op("fake_quantize_dequantize_abs_max", "q", X="w"), conv(weight="q"), norm()], "y"),
    ],
    ids=["read twice", "other axis", "by column", "divisor", "updated", "noted scale", "one scale"],
)
def test_what_would_change_the_result_is_left(ops, fetch):
    variables = {"x": [1, 2, 4, 4], "w": stored(4, 2, 1, 1), "one": {"value": [1]}, **statistics()}
    assert "w.folded" not in folded(ops, fetch, **variables).parameters


def test_a_batch_norm_in_training_mode_is_left_with_a_warning():
    with pytest.warns(pirtool.PirtoolWarning, match="for-inference"):
        result = folded([conv(), norm(is_test=False)], x=[2, 2, 4, 4], w=stored(4, 2, 1, 1), **statistics())
    assert "batch_norm" in computing(result)


def linear(type, x, out):
    return named(type, {"Y": out}, X=x, Scale="s", ZeroPoint="zero", quant_axis=0)


WHOLE = RNG.integers(-127, 128, (4, 2, 2, 2)).tolist()
MEASURING = named("fake_channel_wise_quantize_dequantize_abs_max", {"Out": "q", "OutScale": "s"}, X="w")
AFTER = op("fake_channel_wise_dequantize_max_abs", "h", X="g", Scales=["s", "one"], quant_bits=[8, 8])
QUANTISED = {
    "measured": ([MEASURING, conv(weight="q")], stored(4, 2, 2, 2)),
    "int8": ([linear("dequantize_linear", "w", "q"), conv(weight="q")], {"dtype": "int8", "value": WHOLE}),
    "pair": (
        [linear("quantize_linear", "w", "p"), linear("dequantize_linear", "p", "q"), conv(weight="q")],
        stored(4, 2, 2, 2, low=-0.5),
    ),
    "after": ([conv("g"), AFTER], {"value": WHOLE}),
}


def quantised(ops, weight):
    others = {"s": stored(4, low=0.6), "zero": {"value": [0] * 4}, "one": {"value": [50]}}
    return folded([*ops, norm()], x=[1, 2, 4, 4], w=weight, **others, **statistics())


@pytest.mark.parametrize("form", QUANTISED)
def test_a_quantised_weight_stays_quantised(form):
    ops, weight = QUANTISED[form]
    result = quantised(ops, weight)
    assert computing(result).keys() - {"assign_out_"} == {"add", *(each["type"] for each in ops)}
    assert "w" not in result.parameters
    assert result.parameters["w.folded"].dtype == weight.get("dtype", "float32")
    assert (result._model.weights["s.folded"] >= 0).all()


def test_the_lowest_step_is_never_negated():
    weight = {"dtype": "int8", "value": np.full((4, 2, 2, 2), -128).tolist()}
    assert "batch_norm" in computing(quantised(QUANTISED["int8"][0], weight))


def test_the_result_is_verified_on_its_own_weights(command):
    said = command("opt fixtures/cnn.yaml --pass fold-weights --verify -o small.pdmodel").stderr
    assert "7 stored tensors before, 4 after" in said
    assert "batch_norm" not in pirtool.load("small.pdmodel").op_counts


def test_a_legacy_bias_is_in_the_form_that_old_runtimes_fuse(folder):
    pirtool.save(FIXTURES / "cnn.yaml", "m.pir")
    text = Path("m.pir").read_text(encoding="utf-8")
    Path("m.pir").write_text(re.sub(" from .*", "", text), encoding="utf-8")  # as Paddle 3 would have it
    pirtool.save(pirtool.optimize("m.pir", "fold-weights"), "new.pdmodel", target="fastdeploy")
    layer, bias = pirtool.load("new.pdmodel")._model.program.blocks[0].ops[:2]
    assert (layer.type, bias.inputs["Y"], bias.attrs["axis"]) == ("conv2d", ["filters.bias"], 1)


def test_a_scale_alone_is_verified_although_its_weight_differs(command):
    ops = [op("matmul_v2", "h", X="x", Y="w"), op("scale", "y", X="h", scale=3.0)]
    write("m.json", ops, x=[-1, 4], w=stored(4, 4))
    command("opt m.json --pass fold-weights --verify -o small.json")


def test_other_passes_drop_unused_weights_only_if_they_have_them(command):
    ops = [op("tanh", "y", X="x"), op("exp", "dead", X="w")]
    assert not pirtool.optimize(program(ops, "y", x=[2], w=stored(2)), "dce").parameters
    write("bare.json", ops, "y", x=[2], w={"shape": [2], "persistable": True})
    assert list(pirtool.optimize("bare.json", "dce").parameters) == ["w"]
    assert "--params" in command("opt bare.json --pass fold-weights", 2).stderr


def test_a_training_program_is_left_as_it_is():
    assert pirtool.diff(FIXTURES / "train.yaml", pirtool.optimize(FIXTURES / "train.yaml", "fold-weights"))
