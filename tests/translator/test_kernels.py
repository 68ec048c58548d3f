"""A written file holds no op for whose dtype its release has no CPU kernel.

The facts are those of the real releases: `python -m tools.samples dtypes` runs such files in them.
"""

import numpy as np
import pytest

import pirtool
from pirtool.ops.notation.terms import pd
from pirtool.translator.export import save
from tests.complex_samples import complexes
from tests.release_sampling import written_by
from tests.sampling import case, floats, given, pir_case, pir_program_case


def written(sample, path, target=None):
    save(sample.model(), path, target=target)
    return pirtool.load(path)


def only_result(program, sample):
    (result,) = pirtool.run(program, sample.feeds).values()
    return result


def test_float16_is_multiplied_in_float32(tmp_path):
    x, y = np.float16([1.5, -2.25]), np.float16([0.5, 3])
    sample = pir_case("multiply", given(x, "float16"), given(y, "float16"))
    for name, cast in (("a.json", "pd_op.cast"), ("a.pdmodel", "cast")):
        program = written(sample, tmp_path / name)
        assert program.op_counts[cast] == 3
        np.testing.assert_array_equal(only_result(program, sample), x * y, strict=True)


def test_bytes_wrap_around_as_they_did(tmp_path):
    sample = pir_case("add", given([200, 3], "uint8"), given([100, 4], "uint8"))
    program = written(sample, tmp_path / "a.pdmodel")
    assert program.op_counts["cast"] == 3
    np.testing.assert_array_equal(only_result(program, sample), np.uint8([44, 7]), strict=True)


def test_a_condition_stays_a_bool(tmp_path):
    sample = pir_case("where", *(given(row, "bool") for row in ([1, 0, 1], [1, 1, 0], [0, 0, 1])))
    program = written(sample, tmp_path / "a.pdmodel")
    assert program.op_counts["cast"] == 3
    assert only_result(program, sample).tolist() == [True, False, False]


def test_a_release_that_has_the_kernel_gets_the_op_as_it_is(tmp_path):
    sample = pir_case("index_select", given([1, 0], "bool"), given([1], "int64"), axis=0)
    assert "pd_op.cast" in written(sample, tmp_path / "a.json", "3.0").op_counts
    assert "pd_op.cast" not in written(sample, tmp_path / "b.json", "3.3").op_counts


@pytest.mark.parametrize("name", ["a.json", "a.pdmodel"])
def test_a_network_in_half_precision_is_left_for_the_gpu(tmp_path, name):
    def layer(_, x, w):
        return pd.tanh(pd.matmul(x, w) * x)

    half = floats(2, 2, dtype="float16")
    program = written(pir_program_case("layer", layer, x=half, w=half), tmp_path / name)
    assert not any(op.endswith("cast") for op in program.op_counts)


@pytest.mark.parametrize(("name", "target"), [("a.pdmodel", None), ("a.json", "3.0")])
def test_what_cannot_be_rewritten_is_refused(tmp_path, name, target):
    with pytest.raises(pirtool.UnsupportedError, match=r"no CPU kernel of .* for complex64"):
        written(pir_case("svd", complexes(2, 2)), tmp_path / name, target)


def test_a_kernel_that_only_paddle_has_is_a_limit_and_no_fault():
    for type, error in (("hard_swish", pirtool.UnsupportedError), ("gelu", pirtool.CheckError)):
        with pytest.raises(error, match="must be floating-point"):
            pirtool.translate(pirtool.Program(case(type, {"X": complexes(2)}).model()))


def test_an_op_that_paddle_2_dropped_is_written_in_others(tmp_path):
    sample = written_by("1.8", case("cos_sim", {"X": given([[3, 4]]), "Y": given([[4, 3]])}))
    program = written(sample, tmp_path / "a.pdmodel")
    assert "cos_sim" not in program.op_counts
    assert only_result(program, sample) == pytest.approx(0.96)
