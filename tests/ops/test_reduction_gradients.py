"""What finite differences cannot show: gradients at ties and at zero norms, and their size."""

import math

import numpy as np
import pytest

from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.translation import as_pir
from tests.sample_checks import run
from tests.sampling import floats, given, pir_case


def differentiated(sample, unknown=False):
    model = sample.model(unknown)
    names = {name: f"{name}.grad" for name, array in sample.feeds.items() if array.dtype.kind == "f"}
    program, _ = add_gradients(as_pir(model), {"out0": None}, names)
    return model.holding(program)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (pir_case("max", given([1, 3, 3]), []), [0, 0.5, 0.5]),
        (pir_case("segment_pool", given([1, 3, 3]), given([0, 0, 0], "int32"), pooltype="MAX"), [0, 1, 1]),
        (pir_case("amax", given([1, 3, 3])), [0, 0.5, 0.5]),
        (pir_case("cummax", given([3, 3, 1])), [1, 2, 0]),
        (pir_case("p_norm", given([1, -3, 3]), porder=math.inf), [0, -0.5, 0.5]),
        (pir_case("p_norm", given([[0, 0], [3, 4]])), [[0, 0], [0.6, 0.8]]),
        (pir_case("p_norm", given([0, 0]), porder=3.0), [0, 0]),
        (pir_case("frobenius_norm", given([[0, 0]]), []), [[0, 0]]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_gradient_at_a_kink(sample, expected):
    np.testing.assert_allclose(run(differentiated(sample), sample)[-1], expected, rtol=1e-6)


@pytest.mark.parametrize("unknown", [False, True])
def test_gradient_of_a_layer_is_two_products_and_no_sum(unknown):
    sample = pir_case("matmul", floats(2, 3, 4), floats(4, 5))
    names = [op.name for op in differentiated(sample, unknown).program.walk()]
    assert names.count("pd_op.matmul") == 1 + 2
    assert not {"pd_op.sum", "pd_op.reduce_as"} & set(names)
