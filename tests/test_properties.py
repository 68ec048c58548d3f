"""Random well-typed programs keep their results through every format, translation and pass."""

import contextlib
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pirtool
from pirtool.translator.export import encode
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.formats.saving import FORMATS
from tests.programs import FIXTURES, op, program
from tests.sample_checks import assert_same

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)
FEEDS = {"x": np.linspace(-1, 1, 6).reshape(2, 3), "z": np.linspace(2, -1, 3)}

# Each step gives an op and, computed by NumPy alone, its value.
UNARY = {
    "tanh": np.tanh,
    "sin": np.sin,
    "square": np.square,
    "assign": np.copy,
    "relu": lambda a: np.maximum(a, 0),
}
BINARY = {"elementwise_add": np.add, "elementwise_sub": np.subtract, "elementwise_mul": np.multiply}


def step(draw, values, out):
    x = draw(st.sampled_from(sorted(values)))
    a = values[x]
    kind = draw(
        st.sampled_from(
            ["unary", "binary", "scale", *(["sum", "flip", "concat", "transpose"] * (a.ndim > 0))]
        )
    )
    axis = draw(st.integers(-a.ndim, a.ndim - 1)) if a.ndim else 0
    if kind == "unary":
        type = draw(st.sampled_from(sorted(UNARY)))
        return op(type, out, X=x), UNARY[type](a)
    if kind == "binary":
        y = draw(st.sampled_from([name for name in sorted(values) if broadcasts(a, values[name])]))
        type = draw(st.sampled_from(sorted(BINARY)))
        return op(type, out, X=x, Y=y), BINARY[type](a, values[y])
    if kind == "scale":
        factor, bias = draw(st.sampled_from([-1, 0, 0.5, 1])), draw(st.sampled_from([0, 0.25]))
        return op("scale", out, X=x, scale=factor, bias=bias), a * factor + bias
    keep = draw(st.booleans())
    return {
        "sum": (op("reduce_sum", out, X=x, dim=[axis], keep_dim=keep), a.sum(axis, keepdims=keep)),
        "flip": (op("flip", out, X=x, axis=[axis]), np.flip(a, axis)),
        "concat": (op("concat", out, X=[x, x], axis=axis), np.concatenate([a, a], axis)),
        "transpose": (op("transpose2", out, X=x, axis=list(range(a.ndim))[::-1]), a.T),
    }[kind]


def broadcasts(a, b):
    return all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))


@st.composite
def programs(draw):
    """Few names, so that variables are often written twice."""
    values, ops = FEEDS | {"w": np.array([[0.5], [-1.5]])}, []
    for _ in range(draw(st.integers(1, 8))):
        made, value = step(draw, values, out := draw(st.sampled_from("abcd")))
        ops.append(made)
        values[out] = np.asarray(value)
    fetch = sorted({made["outputs"]["Out"] for made in ops})
    shapes = {
        name: [draw(st.sampled_from([size, -1])) for size in array.shape] for name, array in FEEDS.items()
    }
    ops = [op("assign", f"{name}.read", X=name) for name in FEEDS] + ops
    return program(ops, fetch, "float64", w={"value": [[0.5], [-1.5]]}, **shapes), [
        values[name] for name in fetch
    ]


def through(source, format):
    read = parse_model(encode(source._model, format), format)
    check_structure(read)
    return pirtool.Program(source._model.holding(read.program))


@QUICK
@given(
    programs(),
    st.lists(st.sampled_from([*FORMATS, "cse", "fold", "dce", "decompose", "fuse-add-act"]), max_size=4),
)
def test_results_survive_any_journey(drawn, journey):
    current, want = drawn
    for leg in journey:
        current = through(current, leg) if leg in FORMATS else pirtool.optimize(current, leg)
    assert_same(list(pirtool.run(current, FEEDS).values()), want, str(journey))


@QUICK
@given(programs())
def test_cleaned_gradients_match_finite_differences(drawn):
    assert [
        check.verdict
        for check in pirtool.check_grad(drawn[0], order=2, shapes={n: a.shape for n, a in FEEDS.items()})
    ] == ["same"] * 2


@pytest.mark.parametrize("format", FORMATS)
@QUICK
@given(
    st.floats(0, 1),
    st.integers(0, 6),
    st.binary(max_size=3) | st.sampled_from([b"-1", b"[]", b"null", b"9" * 30]),
)
def test_a_damaged_file_never_raises_anything_but_a_pirtool_error(format, where, removed, inserted):
    data = encode(pirtool.load(FIXTURES / "branch.yaml")._model, format)
    at = int(where * len(data))
    with contextlib.suppress(pirtool.PirtoolError):
        model = parse_model(data[:at] + inserted + data[at + removed :], "damaged")
        check_structure(model)
        assert encode(model, "json").startswith(b'{"base_code"')


ODD_VALUES = [None, True, -1, 0, 7, 2**70, 1.5, "", "x", [], [None], [[1]], [-1, "a"], {}, {"a": 1}]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("format", ["json", "legacy-json"])
@pytest.mark.parametrize("fixture", ["cnn.yaml", "branch.yaml", "loop.yaml"])
def test_well_formed_json_with_a_wrong_value_anywhere_raises_nothing_else(fixture, format):
    text, rng, refused = encode(pirtool.load(FIXTURES / fixture)._model, format), random.Random(0), 0
    for _ in range(150):
        node, key = rng.choice(list(places(document := json.loads(text))))
        node[key] = rng.choice(ODD_VALUES)
        try:
            model = parse_model(json.dumps(document).encode(), "mutated")
            check_structure(model)
            encode(model, rng.choice(FORMATS))
        except pirtool.PirtoolError:
            refused += 1
    assert refused > 10
