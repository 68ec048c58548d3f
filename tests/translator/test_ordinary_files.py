"""A file with no target is spelt as Paddle's own exports are, since other runtimes know nothing else."""

import numpy as np
import pytest

from pirtool.ops.formulas.resize_settings import as_fraction, scaled_size
from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.terms import pd
from pirtool.translator.export import encode
from tests.sample_checks import reread, run
from tests.sampling import floats, given, pir_case, pir_program_case, weight


def legacy_ops(model):
    return {op.type: op for _, op in reread(model, encode(model, "pdmodel")).program.all_ops()}


@pytest.mark.parametrize("is_test", [True, False])
def test_only_a_batch_norm_for_training_has_reserve_space(is_test):
    def network(_, x, w):
        return pd.batch_norm(x, w, w, w, w, is_test=is_test)

    model = pir_program_case("norm", network, x=floats(2, 3, 4), w=weight(floats(3, low=0.5))).model()
    assert bool(legacy_ops(model)["batch_norm"].outputs.get("ReserveSpace")) is not is_test


def test_a_list_is_stacked_in_a_json_and_handed_over_one_by_one_in_a_pdmodel():
    sample = pir_program_case("halves", lambda _, x: pd.reshape(x, [dim(x, 0) // 2, -1]), x=floats(4, 3))
    model = sample.model(unknown=True)
    stacked = reread(model, encode(model, "json"))
    assert stacked.program.outputs()["out0"].op.operands[1].op.name == "pd_op.stack"
    ops = legacy_ops(stacked)
    assert "stack" not in ops
    assert (len(ops["reshape2"].inputs["ShapeTensor"]), ops["reshape2"].attrs["shape"]) == (2, [-1, -1])
    np.testing.assert_array_equal(run(stacked, sample)[0], sample.feeds["x"].reshape(2, 6))


def test_a_resize_by_a_fraction_needs_no_float64():
    sample = pir_case("bilinear_interp", floats(1, 1, 90, 10), scale=[0.7, 0.7], interp_method="bilinear")
    model = sample.model(unknown=True)
    written = reread(model, encode(model, "pdmodel"))
    assert "float64" not in {variable.dtype for variable in written.program.blocks[0].vars.values()}
    assert run(written, sample)[0].shape == (1, 1, 62, 7)


@pytest.mark.parametrize("scale", [0.7, 0.3, 1.1, 1 / 3, 0.58, 2.3, 0.29, 1.15])
def test_integer_arithmetic_gives_the_size_that_float64_does(scale):
    fraction = as_fraction(scale)
    sizes = [*range(1, 30), *(count * fraction.denominator for count in range(1, 3000, 7))]
    sample = pir_program_case("size", lambda _, n: scaled_size(n, scale, fraction), n=given([1], "int64"))
    model = sample.model()
    for size in sizes:
        sample.arrays["n"][0] = size
        assert run(model, sample)[0].item() == int(size * scale), size
