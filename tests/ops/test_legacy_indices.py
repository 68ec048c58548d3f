"""Where a legacy op and its translation part ways, so that no sample can hold both to one answer."""

import pytest

from pirtool.ops.core.errors import CheckError
from pirtool.ops.notation.terms import pd
from pirtool.translator.export import as_legacy
from tests.sample_checks import run
from tests.sampling import case, floats, given, pir_program_case


def test_a_legacy_op_does_not_count_from_the_end():
    sample = case("gather", {"X": floats(3), "Index": given([-1], "int64")})
    with pytest.raises(CheckError, match="index -1 is out of range: expected at least 0"):
        run(sample.model(), sample)


def test_top_k_breaks_ties_as_paddle_2_6_does():
    sample = case("top_k", {"X": given([1, 2, 2, 0, 2, 2, 1, 2])}, "Indices", k=4)
    assert run(sample.model(), sample)[0].tolist() == [4, 1, 5, 2]


@pytest.mark.parametrize(("largest", "added"), [(True, False), (False, True)])
def test_the_way_back_resolves_only_indices_that_may_be_negative(largest, added):
    def body(builder, x, fed):
        return pd.gather(x, pd.reshape(pd.argmax(x, 0) if largest else fed, [-1]) * 1 + 0, 0)

    legacy = as_legacy(pir_program_case("gather", body, x=floats(3, 2), fed=given([-1], "int64")).model())
    assert any(op.type == "less_than" for _, op in legacy.all_ops()) == added
