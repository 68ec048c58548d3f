import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, chain, op, parsed, program

TWICE = [op("exp", "a", X="x"), op("exp", "b", X="x"), op("elementwise_add", "y", X="a", Y="b")]
CONSTANT = [
    op("assign_value", "c", shape=[2], dtype="float32", fp32_values=[0, 1]),
    op("exp", "e", X="c"),
    op("elementwise_mul", "y", X="x", Y="e"),
]
DRAWS = [op("uniform_random", name, shape=[2]) for name in "ab"] + TWICE[-1:]


@pytest.mark.parametrize(
    ("name", "ops", "watched", "left"),
    [
        ("dce", [op("exp", "unused", X="x"), op("relu", "y", X="x")], "pd_op.exp", 0),
        ("cse", TWICE, "pd_op.exp", 1),
        ("cse", DRAWS, "pd_op.uniform", 2),
        ("fold", CONSTANT, "pd_op.exp", 0),
        ("fold", DRAWS, "pd_op.uniform", 2),
        ("fold", [op("exp", "e", X="w"), CONSTANT[-1]], "pd_op.exp", 1),
        ("decompose", chain("softmax"), "pd_op.softmax", 0),
    ],
)
def test_a_pass_does_its_job_and_changes_no_result(name, ops, watched, left):
    before = program(ops, x=[-1, 2], w={"value": [1, 2]})
    after = pirtool.optimize(before, name)
    assert after.op_counts.get(watched, 0) == left
    assert pirtool.diff(before, after).verdict == "same"


@pytest.mark.parametrize("fixture", ["cnn.yaml", "branch.yaml", "loop.yaml", "paddle/loop_pir", "paddle/rnn"])
def test_all_passes_on_a_gradient_program(fixture):
    before = pirtool.grad(FIXTURES / fixture).program
    text = str(before)
    after = pirtool.optimize(before, ["decompose", "fold", "cse", "fuse-add-act", "dce"])
    assert pirtool.diff(before, after, rtol=1e-4, atol=1e-4, trials=2).verdict == "same"
    assert str(before) == text


def test_keep_exempts_an_op_from_decompose():
    counts = pirtool.optimize(program(chain("softmax", "silu"), x=[2]), "decompose", keep="softmax").op_counts
    assert "pd_op.softmax" in counts
    assert "pd_op.silu" not in counts


def test_cse_keeps_a_stopped_twin_apart():
    source = program(TWICE, x=[1], b={"stop_gradient": True})
    gradients = pirtool.grad(pirtool.optimize(source, "cse"))
    assert pirtool.run(gradients.program, {"x": np.float32([0])})[gradients.name("x")] == 1


@pytest.mark.parametrize("name", ["cse", "fold", "dce", "decompose"])
def test_a_value_that_is_overwritten_is_no_constant_and_no_twin(name):
    text = """pir 1
    (%x) = pd_op.data () {name: "x", shape: [1], dtype: "float32"} : (tensor<1xf32>)
    (%a) = pd_op.full () {shape: [1], value: 1} : (tensor<1xf32>)
    (%b) = pd_op.full () {shape: [1], value: 1} : (tensor<1xf32>)
    (%0) = pd_op.add_ (%a, %x) : (tensor<1xf32>)
    (%y) = pd_op.add (%a, %b) : (tensor<1xf32>)
    (%1) = pd_op.fetch (%y) {name: "y", col: 0} : (tensor<1xf32>)
    """
    assert pirtool.run(pirtool.optimize(parsed(text), name), {"x": np.float32([5])})["y"] == 7


def test_an_unknown_pass_gets_a_suggestion():
    with pytest.raises(pirtool.InputError, match="did you mean 'fold'"):
        pirtool.optimize(FIXTURES / "prog.json", "folds")
