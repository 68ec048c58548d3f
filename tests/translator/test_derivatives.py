"""Jacobians, Hessians, Laplacians, partials and series, against closed forms and finite differences."""

import dataclasses
import json

import numpy as np
import pytest

import pirtool
from pirtool.ops.definitions import registry
from pirtool.translator.backward import components, differentiate, matrices, series
from pirtool.translator.translation import as_pir
from tests.programs import FIXTURES, chain, op, op_count, program, write

POINTS = np.array([[1.0, 2.0], [-0.5, 0.3], [0.7, -1.1]])
A, B = POINTS.T
ZERO = np.zeros(3)

# u = (a²b + b³, ab) at each point (a, b)
FIELD = [
    op("split", ["a", "b"], X="x", num=2, axis=1),
    op("elementwise_mul", "ab", X="a", Y="b"),
    op("elementwise_mul", "aab", X="a", Y="ab"),
    op("pow", "bbb", X="b", factor=3.0),
    op("elementwise_add", "first", X="aab", Y="bbb"),
    op("concat", "u", X=["first", "ab"], axis=1),
]
PER_SAMPLE = {
    "jacobian": np.moveaxis([[2 * A * B, A * A + 3 * B * B], [B, A]], -1, 0),
    "hessian": np.moveaxis([[[2 * B, 2 * A], [2 * A, 6 * B]], [[ZERO, ZERO + 1], [ZERO + 1, ZERO]]], -1, 0),
    "laplacian": np.transpose([8 * B, ZERO]),
}
WHOLE = {
    "jacobian": np.einsum("nyi,nm->nymi", PER_SAMPLE["jacobian"], np.eye(3)),
    "hessian": np.einsum("nyij,nm,nl->nymilj", PER_SAMPLE["hessian"], np.eye(3), np.eye(3)),
    "laplacian": PER_SAMPLE["laplacian"],
}


def field(batch=-1):
    return program(FIELD, dtype="float64", x=[batch, 2])


def last(source, feeds, **request):
    gradients = pirtool.grad(source, **request)
    assert pirtool.check(gradients.program).ok
    assert gradients.program.outputs[-1] == gradients.entries[-1].name
    return pirtool.run(gradients.program, feeds)[gradients.entries[-1].name]


def assert_close(found, want):
    np.testing.assert_allclose(found, np.asarray(want, float), atol=1e-11, strict=True)


@pytest.mark.parametrize("batch", [3, -1])
@pytest.mark.parametrize("per_sample", [False, True])
@pytest.mark.parametrize("kind", WHOLE)
def test_closed_forms(kind, per_sample, batch):
    found = last(field(batch), {"x": POINTS}, kind=kind, per_sample=per_sample)
    assert_close(found, (PER_SAMPLE if per_sample else WHOLE)[kind])


@pytest.mark.parametrize(
    ("partial", "component", "want"),
    [
        ([0, 0, 1], 0, ZERO + 2),
        ([1, 0], None, np.transpose([2 * A, ZERO + 1])),
        ([1, 1], 0, 6 * B),
        ([0] * 3, 1, ZERO),
    ],
)
def test_one_partial(partial, component, want):
    request = {"partial": partial, "component": component, "per_sample": True}
    assert_close(last(field(), {"x": POINTS}, **request), want)
    assert [check.verdict for check in pirtool.check_grad(field(), **request)] == ["same"] * len(partial)


def test_a_tall_jacobian_goes_by_columns_and_a_computed_value_can_be_the_variable():
    ops = [op("exp", "e", X="x"), op("sin", "s", X="e"), op("concat", "y", X=["s", "e"], axis=0)]
    source, x = program(ops, dtype="float64", x=[2]), np.array([0.1, 0.5])
    assert_close(last(source, {"x": x}, wrt="e", kind="jacobian"), [*np.diag(np.cos(np.exp(x))), *np.eye(2)])


@pytest.mark.parametrize("kind", WHOLE)
def test_an_unrelated_variable_gives_zeros_and_a_warning(kind):
    source = program([op("sin", "y", X="x"), op("cos", "w", X="z")], ["y", "w"], x=[2], z=[3])
    with pytest.warns(pirtool.PirtoolWarning, match="y does not depend on z"):
        found = last(source, {"x": np.ones(2, "f"), "z": np.ones(3, "f")}, of="y", wrt="z", kind=kind)
    assert found.shape == {"jacobian": (2, 3), "hessian": (2, 3, 3), "laplacian": (2,)}[kind]
    assert not found.any()


@pytest.mark.parametrize("unrolled", [0, 16])
def test_through_a_loop(monkeypatch, unrolled):
    monkeypatch.setattr(components, "MOST_UNROLLED", unrolled)
    x = np.array([0.5, -1.2, 2.0])
    loop, feeds = FIXTURES / "loop.yaml", {"x": x, "n": [3]}
    assert_close(last(loop, feeds, kind="jacobian"), np.diag(4 * x**3))
    assert_close(last(loop, feeds, kind="laplacian"), 12 * x**2)
    assert_close(last(loop, feeds, kind="hessian"), np.eye(3)[:, :, None] * np.diag(12 * x**2)[:, None])


@pytest.mark.parametrize("sign", [1, -1])
def test_through_a_branch(sign):
    x = sign * np.float32([[0.5, 1.0, 2.0]])
    found = last(FIXTURES / "branch.yaml", {"x": x}, kind="laplacian", per_sample=True)
    np.testing.assert_allclose(found, -np.sin(x) if sign > 0 else x * 0 + 2, rtol=1e-5)


@pytest.mark.parametrize(
    "mixing",
    [
        op("softmax", "y", X="x", axis=0),
        op("flip", "y", X="x", axis=[0]),
        op("cumsum", "y", X="x", axis=0),
    ],
    ids=lambda mixing: mixing["type"],
)
def test_per_sample_refuses_rows_that_mix(mixing):
    with pytest.raises(pirtool.InputError, match=r"row \d of 'y' depends on row \d of 'x'"):
        pirtool.grad(program([mixing], x=[-1, 2]), kind="jacobian", per_sample=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--jacobian --hessian", "only one of"),
        ("--hessian --order 2", "takes no --order"),
        ("--per-sample", "--per-sample needs"),
        ("--laplacian --component 0", "--component needs --partial"),
        ("--partial 0,2 --per-sample", "'x' has components 0 to 1, found 2"),
        ("--partial 0", "pass --per-sample"),
        ("--partial x", "such as 0,0,1"),
        ("--jacobian --of u --of ab", "one --of and one --wrt"),
        ("--jacobian --clip-norm 1", "clipping applies"),
    ],
)
def test_bad_requests(command, options, message):
    write("u.json", FIELD, x=[-1, 2])
    assert message in command(f"grad u.json {options}", 2).stderr


def test_the_command_checks_writes_and_explains(command, folder):
    write("u.json", FIELD, dtype="float64", x=[-1, 2])
    printed = command("grad u.json --hessian --per-sample --check -o h.json --map map.json").stdout
    assert printed.count("OK: order") == 2
    assert_close(pirtool.run("h.json", {"x": POINTS})["u@HESSIAN"], PER_SAMPLE["hessian"])
    (entry,) = json.loads((folder / "map.json").read_text())["gradients"]
    assert (entry["kind"], entry["per_sample"], entry["fetch"]) == ("hessian", True, 1)
    assert "row sums" in command("grad u.json --order 2 -o g.json").stderr
    assert "row sums" not in command("grad fixtures/pinn.yaml --order 2 -o g.json").stderr


@pytest.mark.parametrize("request_", [*({"kind": kind} for kind in WHOLE), {"partial": [0, 1]}], ids=str)
def test_the_check_sees_a_wrong_unit_vector(monkeypatch, request_):
    assert {check.verdict for check in pirtool.check_grad(field(2), **request_)} == {"same"}
    monkeypatch.setattr(matrices, "unit", lambda *given: components.unit(*given) * 1.01)
    assert pirtool.check_grad(field(2), **request_)[-1].verdict == "different"


@pytest.mark.parametrize("request_", [{"order": 3}, {"kind": "laplacian"}], ids=str)
def test_the_check_sees_a_wrong_series(monkeypatch, request_):
    monkeypatch.setattr(series.Series, "_square", lambda self, x, k: self.coefficient(x, k))
    source = program(chain("sin", "tanh", "square"), x=[3])
    assert pirtool.check_grad(source, **request_)[-1].verdict == "different"


def test_a_series_agrees_with_sweeps(monkeypatch):
    ops = [
        *chain("gelu", "softmax", "log", "atan"),
        op("elementwise_div", "q", X="v3", Y="v1"),
        op("pad", "p", X="q", paddings=[0, 0, 1, 0], pad_value=2.0),
        op("reduce_max", "m", X="p", dim=[0]),
        op("elementwise_mul", "y", X="m", Y="p"),
    ]
    source = program(ops, dtype="float64", x=[3, 2])
    with monkeypatch.context() as patch:
        patch.setattr(differentiate, "add_series", lambda *_: None)
        want = last(source, {"x": POINTS}, order=4)
    monkeypatch.setattr(differentiate, "pairwise", None)  # no falling back on sweeps
    np.testing.assert_allclose(last(source, {"x": POINTS}, order=4), want, rtol=1e-9)


@pytest.mark.parametrize(
    ("step", "rowwise"),
    [
        (op("matmul_v2", "h", X="x", Y="w"), True),
        (op("elementwise_mul", "h", X="x", Y="w"), True),
        (op("concat", "h", X=["x", "x"], axis=-1), True),
        (op("concat", "h", X=["x", "x"], axis=0), False),
        (op("matmul_v2", "h", X="x", Y="x", trans_y=True), False),
        (op("matmul_v2", "h", X="x", Y="w", trans_x=True, trans_y=True), False),
        (op("softmax", "h", X="x", axis=0), False),
    ],
)
def test_one_number_a_row_takes_a_shorter_series_to_the_same_values(monkeypatch, step, rowwise):
    w = [[0.5, -1.0, 2.0]]
    source = program([step, op("tanh", "y", X="h")], dtype="float64", x=[3, 1], w={"value": w})
    assert differentiate.is_rowwise(as_pir(source._model), "y", "x") == rowwise
    found = last(source, {"x": POINTS[:, :1]}, order=4)
    monkeypatch.setattr(differentiate, "add_series", lambda *_: None)
    assert_close(found, last(source, {"x": POINTS[:, :1]}, order=4))


def test_the_size_of_a_series_is_quadratic_in_the_order():
    source = program(chain("tanh", "sin", "sigmoid", "sqrt"), x=[-1])
    six, twelve = (op_count(pirtool.grad(source, order=order).program) for order in (6, 12))
    assert twelve < 4.5 * six


def test_a_diff_holds_each_side_against_finite_differences(monkeypatch):
    source = program(chain("sin"), x=[3])
    assert pirtool.diff(source, grad_order=2).verdict == "same"
    wrong = dataclasses.replace(registry.op_def("pd_op.cos"), gradient=lambda g, out, x: (g * out,))
    monkeypatch.setitem(registry._defined, "pd_op.cos", wrong)
    report = pirtool.diff(source, grad_order=2)
    assert report.verdict == "different"
    assert "pd_op.cos" in report.outputs[-1].reason
