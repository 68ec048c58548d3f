"""Where a legacy op and its translation part ways, so that no sample can hold both to one answer."""

import pytest

from pirtool.ops.errors import CheckError
from tests.sample_checks import run
from tests.sampling import case, floats, given


def test_a_legacy_op_does_not_count_from_the_end():
    sample = case("gather", {"X": floats(3), "Index": given([-1], "int64")})
    with pytest.raises(CheckError, match="index -1 is out of range: expected at least 0"):
        run(sample.model(), sample)


def test_top_k_breaks_ties_as_paddle_2_6_does():
    sample = case("top_k", {"X": given([1, 2, 2, 0, 2, 2, 1, 2])}, "Indices", k=4)
    assert run(sample.model(), sample)[0].tolist() == [4, 1, 5, 2]
