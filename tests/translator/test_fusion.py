import numpy as np
import pytest

import pirtool
from tests.programs import op, program

ADD, FUSED = "elementwise_add", "pd_op.fused_elemwise_add_activation"


def after(type, **attrs):
    return [op(ADD, "mid", X="a", Y="b"), op(type, "out", X="mid", **attrs)]


def before(type, **attrs):
    return [op(type, "mid", X="b", **attrs), op(ADD, "out", X="a", Y="mid")]


def built(ops, fetch=("out",), **declared):
    return program(ops, list(fetch), **{"a": [-1, 3], "b": [3]} | declared)


def fused(source):
    result = pirtool.optimize(source, "fuse-add-act")
    assert pirtool.diff(source, result, trials=2).verdict == "same"
    return result


def fused_counts(result):
    return result.op_counts.get(FUSED, 0), result.op_counts.get(f"{FUSED}_grad", 0)


PAIRS = {
    "relu after": after("relu"),
    "tanh after": after("tanh"),
    "gelu after": after("gelu", approximate=True),
    "scale after": after("scale", scale=0.3),
    "relu before": before("relu"),
    "scale before": before("scale", scale=-2.0),
    "relu before, on the left": [op("relu", "mid", X="b"), op(ADD, "out", X="mid", Y="a")],
}


@pytest.mark.parametrize("ops", PAIRS.values(), ids=PAIRS)
def test_a_pair_becomes_one_op(ops):
    assert fused(built(ops)).op_counts == {"pd_op.data": 2, FUSED: 1, "pd_op.fetch": 1}


@pytest.mark.parametrize("ops", PAIRS.values(), ids=PAIRS)
def test_the_gradient_ops_of_a_pair_become_one_op(ops):
    result = fused(pirtool.grad(built([*ops, op("sin", "y", X="out")], ["y"]), native=True).program)
    assert fused_counts(result) == (1, 1)
    assert "pd_op.add_grad" not in result.op_counts
    legacy = pirtool.translate(result, "legacy")
    assert "fused_elemwise_add_activation_grad" in legacy.op_counts
    assert pirtool.diff(result, legacy, trials=1).verdict == "same"
    assert fused_counts(pirtool.optimize(result, "decompose")) == (0, 0)
    assert [check.verdict for check in pirtool.check_grad(result, order=2)] == ["same", "same"]


LEFT_ALONE = {
    "a scale with a bias": built(after("scale", scale=2.0, bias=1.0)),
    "a scale by a tensor": built(after("scale", ScaleTensor="s"), s=[1]),
    "exact gelu": built(after("gelu")),
    "sigmoid": built(after("sigmoid")),
    "tanh before": built(before("tanh")),
    "tanh in float64": built(after("tanh"), dtype="float64"),
    "integers": built(after("scale", scale=2.0), dtype="int64"),
    "a broadcast in the middle": built(after("relu"), a=[2, 3, 4], b=[2, 1, 4]),
    "an unknown size that may be a 1": built(after("relu"), a=[2, 3], b=[-1, 3]),
    "unknown sizes that may differ": built(after("relu"), b=[-1, 3]),
    "a stopped gradient": built(after("relu"), mid={"stop_gradient": True}),
    "an earlier reader": built([before("relu")[0], op("exp", "e", X="mid"), before("relu")[1]], ["out", "e"]),
}


@pytest.mark.parametrize("source", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_what_would_change_is_left_alone(source):
    assert fused_counts(pirtool.optimize(source, "fuse-add-act")) == (0, 0)


def test_unknown_sizes_that_must_be_equal_are_fused():
    assert fused_counts(fused(program([op("exp", "b", X="a"), *after("relu")], a=[-1, -1]))) == (1, 0)


@pytest.mark.parametrize("ops", [after("relu"), before("relu")], ids=["after", "before"])
def test_intermediate_out_serves_other_readers(ops):
    result = fused(built([*ops, op("exp", "e", X="mid")], ["out", "e", "mid"]))
    assert fused_counts(result) == (1, 0)
    assert "save_intermediate_out: true" in str(result)


def test_a_gradient_in_between_that_is_fetched_keeps_its_ops():
    ops = [
        {"type": "relu_grad", "inputs": {"Out": "out", "Out@GRAD": "g"}, "outputs": {"X@GRAD": "mid"}},
        {
            "type": f"{ADD}_grad",
            "inputs": {"X": "a", "Y": "b", "Out@GRAD": "mid"},
            "outputs": {"Y@GRAD": "db"},
        },
    ]
    for fetch, count in [(["db"], 1), (["db", "mid"], 0)]:
        assert fused_counts(fused(built(ops, fetch, a=[2, 3], g=[2, 3], out=[2, 3]))) == (0, count)


def test_the_gradient_op_gets_nothing_that_paddle_3_frees_too_early():
    def gradient_ops(ops):
        gradients = pirtool.grad(built([*ops, op("sin", "y", X="out")], ["y"], a=[3], b=[2, 3]), native=True)
        return [line for line in str(fused(gradients.program)).splitlines() if f"{FUSED}_grad" in line]

    assert "(%b, %a, " in gradient_ops(after("relu"))[0]
    assert gradient_ops(before("relu")) == []


def test_an_op_joins_one_pair_only():
    ops = [*after("relu"), op(ADD, "sum", X="a", Y="out"), op("relu", "last", X="sum")]
    assert fused_counts(fused(built(ops, ["last"]))) == (2, 0)


def test_names_and_stops_are_kept():
    ops = [*after("relu"), op("elementwise_mul", "y", X="out", Y="a")]
    result = fused(built(ops, ["y"], out={"stop_gradient": True}))
    assert fused_counts(result) == (1, 0)
    assert "%out" in str(result)
    gradients = pirtool.grad(result, "a")
    found = pirtool.run(gradients.program, {"a": np.float32([[1, 2, 3]]), "b": np.float32([1, 1, 1])})
    assert found[gradients.name("a")].tolist() == [[2, 3, 4]]


def test_an_operand_is_not_read_after_its_update():
    step = {
        "type": "sgd",
        "inputs": {"Param": "b", "Grad": "b", "LearningRate": "rate"},
        "outputs": {"ParamOut": "b"},
    }
    activation, add = before("relu")
    source = built([activation, step, add], b={"value": [1, 2, 3]}, rate={"value": [0.5]})
    assert fused_counts(fused(source)) == (0, 0)


@pytest.mark.parametrize(
    ("a", "b", "stays"),
    [([-1, 3], [3], True), ([-1, 3], [-1, 3], True), ([2, 3], [-1, 3], False), ([-1, -1], [3], False)],
)
def test_translation_keeps_a_fused_op_unless_an_unknown_size_could_break_it(a, b, stays):
    ops = [op("fused_elemwise_add_activation", "out", X="a", Y="b", functor_list=["relu", ADD])]
    assert (FUSED in pirtool.translate(built(ops, a=a, b=b)).op_counts) == stays


def test_a_run_warns_where_two_unknown_sizes_turn_out_to_differ():
    ops = [op("fused_elemwise_add_activation", "out", X="a", Y="b", functor_list=["relu", ADD])]
    feeds = {"a": np.ones((2, 3), "float32"), "b": np.ones((1, 3), "float32")}
    with pytest.warns(pirtool.PirtoolWarning, match="does not broadcast"):
        pirtool.run(pirtool.translate(built(ops, b=[-1, 3])), feeds)
