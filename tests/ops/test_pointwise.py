"""What the sample table cannot show of the math, activation and loss ops."""

import numpy as np
import pytest
from scipy.special import erf, ndtr

from pirtool.ops.autodiff.gradients import Cotangents, Tape
from pirtool.ops.core.errors import PirtoolWarning
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import emit, emitting
from pirtool.ops.running.eager import EAGER, evaluate, unwrap, wrap
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.passes.decompose import decompose
from pirtool.translator.translation import as_pir
from tests.sample_checks import assert_same, run, way_back
from tests.sampling import case, family_module, floats

FAMILIES = ["math", "activation", "loss"]
SAMPLES = [sample for family in FAMILIES for sample in family_module(family).SAMPLES if sample.error is None]


def compute(name, x, **attrs):
    op = op_def(f"pd_op.{name}")
    with running(Runtime()):
        return evaluate(op, [x], op.signature.complete(attrs))[0]


def slope(name, x, **attrs):
    tape, source, cotangents = Tape(EAGER), wrap(np.array(x, np.float32)), Cotangents()
    with running(Runtime()), emitting(EAGER):
        with emitting(tape):
            out = emit(name, source, **attrs)[0]
        cotangents.add(out, wrap(np.ones_like(unwrap(out))))
        tape.sweep(cotangents, [source])
    return unwrap(cotangents.get(source)).ravel().tolist()


def test_float32_erf_and_gelu_are_right_to_rounding():
    x = np.concatenate([np.linspace(-9, 9, 200_001), np.geomspace(1e-30, 1e30, 999)]).astype(np.float32)
    wide = x.astype(np.float64)
    np.testing.assert_allclose(compute("erf", x), erf(wide), rtol=4e-7)
    assert np.all(np.abs(compute("gelu", x) - wide * ndtr(wide)) <= 2e-7 * np.abs(wide))


@pytest.mark.parametrize("name", ["gelu", "relu", "softmax"])
def test_blocks_cover_a_large_strided_tensor(name):
    x = np.random.default_rng(0).standard_normal((70, 3, 900), np.float32).transpose(2, 1, 0)[::-1]
    np.testing.assert_allclose(compute(name, x), [compute(name, row) for row in x], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", ["hardswish", "relu6", "rsqrt", "selu", "sigmoid", "softmax", "stanh"])
def test_a_scalar_keeps_its_dtype(name, dtype):
    out = compute(name, np.array(0.5, dtype))
    assert (out.dtype, out.shape) == (dtype, ())


@pytest.mark.parametrize(
    ("name", "x", "attrs", "expected"),
    [
        ("abs", [0], {}, [0]),
        ("relu", [0], {}, [0]),
        ("relu6", [0, 6], {}, [0, 0]),
        ("hardswish", [-3, 3], {}, [0, 1]),
        ("hardtanh", [0, 24], {}, [0, 0]),
        ("leaky_relu", [0], {}, [1]),
        ("elu", [0], {"alpha": 0.5}, [0.5]),
        ("softshrink", [-0.5, 0.5], {}, [0, 0]),
        ("maxout", [[[[2, 2]]]], {"groups": 2, "axis": 3}, [1, 0]),
    ],
)
def test_gradient_at_a_kink_is_paddles(name, x, attrs, expected):
    assert slope(name, x, **attrs) == pytest.approx(expected)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: f"{sample.name}-{sample.key}")
def test_composite_agrees_with_the_kernel(sample):
    model = sample.model(unknown=True)
    assert_same(run(model.holding(decompose(as_pir(model))), sample), run(model, sample), "decomposed")


def test_an_attribute_without_effect_gets_a_warning():
    sample = case("swish", {"X": floats(2)}, beta=2.0)
    for use in (lambda model: run(model, sample), lambda model: as_pir(model)):
        with pytest.warns(PirtoolWarning, match="swish has beta = 2, but"):
            use(sample.model())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("type", "attrs"),
    [("round", {}), ("swish", {"beta": 1}), ("relu6", {"threshold": 6}), ("leaky_relu", {"alpha": 0.25})],
)
def test_way_back_gives_the_one_op_that_other_runtimes_expect(type, attrs, dtype):
    program = way_back(case(type, {"X": floats(2, dtype=dtype)}, **attrs).model()).program
    ((_, op),) = program.all_ops()
    assert op.type == type
    assert attrs.items() <= op.attrs.items()
