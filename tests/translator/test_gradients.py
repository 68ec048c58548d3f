"""`grad` against closed forms. Each op's own rule is held by the sample table."""

import dataclasses
import itertools

import numpy as np
import pytest
from numpy.polynomial import Polynomial

import pirtool
from pirtool.ops.definitions import registry
from tests.programs import FIXTURES, chain, op, op_count, program

X = np.array([-1.3, -0.2, 0.4, 1.7])


def orders(source, feeds, order=1, **request):
    gradients = pirtool.grad(source, order=order, **request)
    outputs = pirtool.run(gradients.program, feeds)
    return [outputs[entry.name] for entry in gradients.entries]


def nth_derivative(first, inner, n):
    """For y' = first(y), every derivative is a polynomial in y."""
    polynomial = first
    for _ in range(n - 1):
        polynomial = polynomial.deriv() * first
    return polynomial(inner)


CLOSED_FORMS = {
    "cos": lambda n: np.cos(X + n * np.pi / 2),
    "tanh": lambda n: nth_derivative(Polynomial([1, 0, -1]), np.tanh(X), n),
    "sigmoid": lambda n: nth_derivative(Polynomial([0, 1, -1]), 1 / (1 + np.exp(-X)), n),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_orders_1_to_8(name):
    found = orders(program(chain(name), dtype="float64", x=[-1]), {"x": X}, 8)
    np.testing.assert_allclose(found, [CLOSED_FORMS[name](n) for n in range(1, 9)], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("batch", [4, -1])
def test_programs_stay_small(batch):
    assert op_count(pirtool.grad(program(chain("tanh"), x=[batch]), order=6).program) < 200
    ops, variables = [], {"a0": [batch, 3]}
    for i in range(3):
        variables |= {f"w{i}": {"value": np.eye(3).tolist()}, f"b{i}": {"value": [0, 0, 0]}}
        ops += [
            op("matmul_v2", f"h{i}", X=f"a{i}", Y=f"w{i}"),
            op("elementwise_add", f"z{i}", X=f"h{i}", Y=f"b{i}"),
        ]
        ops += [op("tanh", f"a{i + 1}", X=f"z{i}")]
    assert op_count(pirtool.grad(program(ops, **variables), order=4).program) < 600


@pytest.mark.parametrize("n", [0, 1, 4])
def test_every_order_through_a_loop_after_a_save(n, tmp_path):
    pirtool.save(pirtool.grad(FIXTURES / "loop.yaml", order=2).program, tmp_path / "g.json")
    found = orders(tmp_path / "g.json", {"x": X[:3], "n": [n]}, 2, of="x@GRAD@GRAD")
    np.testing.assert_allclose(found, [Polynomial.basis(n + 1).deriv(k)(X[:3]) for k in (3, 4)], rtol=1e-12)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_gradient_of_an_if_follows_the_arm(sign):
    x = np.float32([[1, 2, 0.5]]) * sign
    want = [np.cos(x), -np.sin(x), -np.cos(x)] if sign > 0 else [2 * x, 2 + 0 * x, 0 * x]
    np.testing.assert_allclose(orders(FIXTURES / "branch.yaml", {"x": x}, 3), want, rtol=1e-5)


def product(**variables):
    """y = h * x, where h = x * w."""
    ops = [op("elementwise_mul", "h", X="x", Y="w"), op("elementwise_mul", "y", X="h", Y="x")]
    return program(ops, dtype="float64", **{"x": [-1], "w": {"value": [3]}} | variables)


STOPPED = {"stop_gradient": True}


@pytest.mark.parametrize(
    ("variables", "request_", "want"),
    [
        ({}, {}, 6 * X),
        ({}, {"wrt": "w"}, [np.sum(X * X)]),
        ({}, {"wrt_params": True}, [np.sum(X * X)]),
        ({}, {"wrt": "h"}, X),
        ({}, {"wrt": "y"}, 1 + 0 * X),
        ({}, {"of": "h"}, 3 + 0 * X),
        ({}, {"of": ["h", "y"]}, 3 + 6 * X),
        ({}, {"no_grad": "h"}, 3 * X),
        ({"h": STOPPED}, {}, 3 * X),
        ({"x": {"shape": [-1]} | STOPPED}, {}, 6 * X),
        (
            {"x": {"shape": [-1]} | STOPPED, "h": STOPPED, "y": STOPPED, "w": {"value": [3]} | STOPPED},
            {},
            6 * X,
        ),
    ],
)
def test_targets_sources_and_stops(variables, request_, want):
    np.testing.assert_allclose(orders(product(**variables), {"x": X}, **request_)[0], want)


def test_a_stop_holds_at_every_order_and_in_the_check():
    np.testing.assert_allclose(orders(product(h=STOPPED), {"x": X}, 2), [3 * X, 0 * X])
    assert [check.verdict for check in pirtool.check_grad(product(h=STOPPED), order=2)] == ["same", "same"]


def test_a_model_frozen_for_inference_has_gradients():
    flagged = {f"v{i}": STOPPED for i in range(4)}
    ops = [*chain("sin", "sin", "sin"), op("elementwise_mul", "v3", X="v2", Y="w")]
    frozen = program(ops, dtype="float64", x=[4], w={"value": [2]}, **flagged)
    want = 2 * np.cos(X) * np.cos(np.sin(X)) * np.cos(np.sin(np.sin(X)))
    np.testing.assert_allclose(orders(frozen, {"x": X})[0], want)


def test_a_cotangent_comes_from_a_feed():
    (found,) = orders(product(), {"x": X, "seed": X[::-1]}, grad_outputs={"y": "seed"})
    np.testing.assert_allclose(found, 6 * X * X[::-1])


def test_mixed_partials_come_from_two_calls():
    first = pirtool.grad(product(), "x")
    np.testing.assert_allclose(orders(first.program, {"x": X}, wrt="w", of=first.name("x")), [[2 * X.sum()]])


def test_names_never_clash_and_outputs_come_in_order():
    source = program(
        [op("elementwise_mul", "x@GRAD@GRAD", X="x", Y="x@GRAD")], dtype="float64", x=[4], **{"x@GRAD": [4]}
    )
    gradients = pirtool.grad(source, order=2)
    assert [(entry.wrt, entry.order) for entry in gradients.entries] == list(
        itertools.product(["x", "x@GRAD"], [1, 2])
    )
    assert gradients.program.outputs == ["x@GRAD@GRAD", *(entry.name for entry in gradients.entries)]
    assert len({*gradients.program.outputs, "x", "x@GRAD"}) == 7
    outputs = pirtool.run(gradients.program, {"x": X, "x@GRAD": 2 * X})
    np.testing.assert_allclose(outputs[gradients.name("x")], 2 * X)


def test_an_unrelated_variable_gives_zeros_and_a_warning():
    with pytest.warns(pirtool.PirtoolWarning, match="does not depend on z"):
        gradients = pirtool.grad(program(chain("exp"), x=[2], z={"value": [1, 2, 3]}), "z")
    assert gradients.pairs() == [("z", None)]
    assert pirtool.run(gradients.program, {"x": np.float32([1, 2])})[gradients.name("z")].tolist() == [
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("request_", "message"), [({"wrt": "xx"}, "did you mean 'x'"), ({"wrt": "n"}, "only floats")]
)
def test_bad_requests(request_, message):
    with pytest.raises(pirtool.InputError, match=message):
        pirtool.grad(FIXTURES / "loop.yaml", **request_)


@pytest.fixture
def set_rule(monkeypatch):
    def replace(name, rule):
        monkeypatch.setitem(
            registry._defined, name, dataclasses.replace(registry.op_def(name), gradient=rule)
        )

    return replace


def test_an_op_without_a_rule_is_an_error(set_rule):
    set_rule("pd_op.sin", None)
    with pytest.raises(pirtool.UnsupportedError, match=r"pd_op\.sin has no gradient rule"):
        pirtool.grad(program(chain("sin"), x=[2]))


@pytest.mark.parametrize(("wrong", "order"), [("pd_op.sin", 1), ("pd_op.cos", 2)])
def test_the_check_names_the_op_whose_rule_is_wrong(set_rule, wrong, order):
    set_rule(wrong, lambda g, out, x: (g * out,))
    last = pirtool.check_grad(program(chain("tanh", "sin", "exp"), x=[3]), order=3)[-1]
    assert (last.order, last.verdict) == (order, "different")
    assert f"({wrong})" in last.faulty_op


@pytest.mark.parametrize(
    ("fixture", "wrong"),
    [("loop.yaml", "pd_op.multiply"), ("branch.yaml", "pd_op.multiply"), ("branch.yaml", "pd_op.sin")],
)
def test_the_check_reaches_every_arm_and_loop(set_rule, fixture, wrong):
    set_rule(wrong, lambda g, out, *operands: [g] * len(operands))
    assert f"({wrong})" in pirtool.check_grad(FIXTURES / fixture)[-1].faulty_op


def test_a_check_where_nothing_is_finite_is_no_pass():
    (check,) = pirtool.check_grad(program(chain("log"), x=[2]), feeds={"x": np.float32([-1, -2])})
    assert check.verdict == "unchecked"


MASKED_ROOT = [
    *chain("sqrt"),
    op("fill_any_like", "zero", X="x", value=0),
    op("greater_than", "positive", X="x", Y="zero"),
    op("where", "y", Condition="positive", X="v0", Y="zero"),
]


@pytest.mark.parametrize(
    ("ops", "x", "reason"),
    [
        (chain("relu"), [0.0, 1.0], "kink"),
        (chain("floor"), [2.0, 0.5], "jump"),
        (chain("tanh"), [], "empty"),
        (chain("exp"), [1e4], "not finite"),
        (MASKED_ROOT, [-1.0, 4.0], "inside the program is NaN"),
    ],
)
def test_a_point_without_a_slope_is_neither_a_pass_nor_a_miss(ops, x, reason):
    (check,) = pirtool.check_grad(program(ops, x=[-1]), feeds={"x": np.float32(x)})
    assert (check.verdict, check.faulty_op) == ("unchecked", None)
    assert reason in check.reason


def test_generated_points_avoid_a_hidden_nan():
    assert [check.verdict for check in pirtool.check_grad(program(MASKED_ROOT, x=[8]))] == ["same"]


def test_no_grad_stops_every_write_of_a_variable():
    ops = [op("sin", "h", X="x"), op("exp", "first", X="h"), op("cos", "h", X="x")]
    source = program([*ops, op("sum", "y", X=["first", "h", "x"])], dtype="float64", x=[4])
    np.testing.assert_array_equal(orders(source, {"x": X}, no_grad="h")[0], np.ones(4))


def test_a_flag_that_was_set_by_hand_is_obeyed_though_its_operand_has_one():
    ops = [op("sin", "h", X="x"), op("cos", "k", X="x"), op("elementwise_mul", "y", X="h", Y="k")]
    flagged = {"shape": [4], "stop_gradient": True}
    source = program(ops, dtype="float64", x=flagged, h=flagged)
    np.testing.assert_allclose(orders(source, {"x": X})[0], -(np.sin(X) ** 2))
    assert pirtool.check_grad(source)[0].verdict == "same"


def test_the_flags_of_an_export_are_no_barrier_in_its_short_form():
    ops = [op("sin", "h", X="x"), op("elementwise_mul", "y", X="h", Y="w")]
    flagged = {"shape": [4], "stop_gradient": True}
    source = program(ops, dtype="float64", x=flagged, h=flagged, y=[4], w={"value": [2]})
    np.testing.assert_allclose(orders(source, {"x": X})[0], 2 * np.cos(X))


def test_the_check_takes_an_op_that_always_gives_float32():
    ops = [op("one_hot_v2", "hot", X="i", depth=3), op("elementwise_mul", "y", X="x", Y="hot")]
    source = program(ops, x=[2, 3], i={"shape": [2], "dtype": "int64"})
    assert pirtool.check_grad(source)[0].verdict == "same"
