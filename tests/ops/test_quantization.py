"""What samples cannot hold: straight-through gradients, tools' attributes, stored types and flipped steps."""

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.proto_reader import read_binary
from tests.programs import op, program

SCALE = {"shape": [1], "value": [1.5]}
ZERO = {"shape": [1], "value": [0], "dtype": "int32"}
X = np.array([[-2.0, -0.7, 0.01], [0.3, 1.1, 1.9]], np.float32)


def linear(type, output, x, **attrs):
    return op(type, output, X=x, Scale="s", ZeroPoint="z", **{"quant_axis": -1} | attrs) | {
        "outputs": {"Y": output}
    }


def stored(type, output, x):
    return op(type, output, X=x, InScale="s", is_test=True) | {"outputs": {"Out": output, "OutScale": "s"}}


THERE_AND_BACK = {
    "fused": [stored("fake_quantize_dequantize_moving_average_abs_max", "q", "h")],
    "measured": [op("fake_quantize_dequantize_abs_max", "q", X="h")],
    "by channel": [op("fake_channel_wise_quantize_dequantize_abs_max", "q", X="h", quant_axis=1)],
    "frozen": [
        stored("fake_quantize_range_abs_max", "steps", "h"),
        op("fake_dequantize_max_abs", "q", X="steps", Scale="s", max_range=127),
    ],
    "frozen by channel": [
        op("fake_channel_wise_quantize_abs_max", "", X="h") | {"outputs": {"Out": "steps", "OutScale": "m"}},
        op("fake_channel_wise_dequantize_max_abs", "q", X="steps", Scales=["m"]),
    ],
    "linear": [linear("quantize_linear", "steps", "h"), linear("dequantize_linear", "q", "steps")],
}


def quantised(form, before, after, shape=X.shape, **variables):
    return program([*before, *THERE_AND_BACK[form], *after], "y", x=list(shape), s=SCALE, z=ZERO, **variables)


@pytest.mark.parametrize("form", THERE_AND_BACK)
def test_the_gradient_passes_straight_through_rounding_and_clipping(form):
    network = quantised(form, [op("assign", "h", X="x")], [op("square", "y", X="q")])
    rounded = pirtool.run(quantised(form, [op("assign", "h", X="x")], [op("assign", "y", X="q")]), {"x": X})[
        "y"
    ]
    gradients = pirtool.grad(network, "x")
    assert np.abs(rounded - X).max() > 1e-3
    np.testing.assert_allclose(
        pirtool.run(gradients.program, {"x": X})[gradients.name("x", 1)], 2 * rounded, 1e-5
    )


def there_and_back(source, folder, middle):
    pirtool.save(source, folder / middle)
    pirtool.save(folder / middle, folder / "back.pdmodel")
    return read_binary((folder / "back.pdmodel").read_bytes())


@pytest.mark.parametrize("middle", ["m.json", "m.pir", "m.yaml"])
def test_attributes_of_tools_come_back_on_the_op_that_does_the_work(middle, tmp_path):
    notes = {"out_threshold": 2.5, "X0_threshold": 0.5, "quantization_type": "post_kl", "activation_bits": 8}
    ops = [op("mul", "h", X="x", Y="w") | {"attrs": notes}, op("relu", "y", X="h", skip_quant=True)]
    back = there_and_back(program(ops, x=[2, 3, 1], w={"value": np.eye(3).tolist()}), tmp_path, middle)
    noted = {
        each.type: each.attrs for _, each in back.all_ops() if each.attrs.keys() & {*notes, "skip_quant"}
    }
    assert noted.pop("relu") == {"skip_quant": True}
    ((type, attrs),) = noted.items()
    assert type in ("mul", "matmul_v2")
    assert {name: attrs[name] for name in notes} == notes


def test_a_mistyped_attribute_is_not_taken_for_a_tools():
    with pytest.raises(pirtool.UnsupportedError, match="did you mean 'threshold'"):
        program([op("thresholded_relu", "y", X="x", t_threshold=1.0)], x=[2])


def test_a_stored_scale_is_its_quantisers_output_again(tmp_path):
    back = there_and_back(
        quantised("fused", [op("relu", "h", X="x")], [op("relu", "y", X="q")]), tmp_path, "m.json"
    )
    _, quantiser, _ = back.blocks[0].ops
    assert quantiser.inputs["InScale"] == quantiser.outputs["OutScale"] == ["s"]


def test_int8_weights_that_are_declared_as_floats_stay_int8(tmp_path):
    weights = {
        "s": np.array([[2, 4]], np.float32),
        "w": np.array([[127, -127], [1, 0]], np.int8),
        "z": np.zeros(2, np.int32),
    }
    (tmp_path / "w.pdiparams").write_bytes(b"".join(pdiparams.encode(weights)))
    declared = {"s": {"shape": [2]}, "w": {"shape": [2, 2]}, "z": {"shape": [2], "dtype": "int32"}}
    ops = [linear("dequantize_linear", "y", "w", quant_axis=1)]
    text = str(program(ops, "y", **{name: each | {"persistable": True} for name, each in declared.items()}))
    (tmp_path / "m.yaml").write_text(text)
    back = there_and_back(
        pirtool.load(tmp_path / "m.yaml", params=tmp_path / "w.pdiparams"), tmp_path, "n.json"
    )
    assert "pd_op.dequantize_linear" not in pirtool.load(tmp_path / "n.json").op_counts
    (restored,) = back.blocks[0].ops
    assert (restored.type, restored.inputs) == (
        "dequantize_linear",
        {"X": ["w"], "Scale": ["s"], "ZeroPoint": ["z"]},
    )
    assert back.blocks[0].vars["w"].dtype == "int8"
    np.testing.assert_allclose(pirtool.run(tmp_path / "back.pdmodel", {})["y"], [[2, -4], [2 / 127, 0]], 1e-6)


def scaled(*factors):
    names = ["x", *(f"t{i}" for i in range(len(factors) - 1)), "h"]
    return [
        op("scale", out, X=x, scale=factor) for x, out, factor in zip(names, names[1:], factors, strict=False)
    ]


@pytest.mark.parametrize("form", ["fused", "linear"])
def test_a_flipped_step_is_no_difference_but_another_factor_is(form):
    edges = ((np.arange(-120, 120) + 0.5) * 1.5 / 127 / 0.21).astype(np.float32)
    edges = np.concatenate([edges, np.nextafter(edges, np.float32(0))])
    a, alike, other = (
        quantised(form, scaled(*factors), [op("tanh", "y", X="q")], edges.shape)
        for factors in ([0.21], [0.3, 0.7], [0.2105])
    )
    moved = np.abs(pirtool.run(a, {"x": edges})["y"] - pirtool.run(alike, {"x": edges})["y"])
    assert moved.max() > 5e-3
    assert pirtool.diff(a, alike, feeds={"x": edges}).verdict == "same"
    assert pirtool.diff(a, other).verdict == "different"
