"""What recorded answers cannot hold for random ops: their distributions, and what seeds do."""

import numpy as np
import pytest

import pirtool
from pirtool.ops.running.runtime import Runtime
from pirtool.verifier.executors.execution import executor_for
from tests.sampling import case, given, pir_case

SIZE = 20_000
ONES = given(np.ones(SIZE))


def draw(sample, seed=0):
    return list(executor_for(sample.model()).run(sample.feeds, Runtime(seed)).values())


def test_uniform_fills_its_interval():
    (x,) = draw(case("uniform_random", {}, shape=[SIZE], min=2.0, max=6.0))
    assert x.min() >= 2 and x.max() <= 6
    assert np.histogram(x, 4, (2, 6))[0] == pytest.approx([SIZE / 4] * 4, rel=0.05)


def test_gaussian_has_its_mean_and_spread():
    (x,) = draw(case("gaussian_random", {}, shape=[SIZE], mean=3.0, std=0.5))
    assert (x.mean(), x.std(), np.mean(abs(x - 3) < 0.5)) == pytest.approx((3, 0.5, 0.683), abs=0.015)


@pytest.mark.parametrize(("name", "bounds"), [("gaussian", []), ("uniform", [0.0, 1.0])])
def test_complex_draws_are_those_of_their_translation(name, bounds):
    sample = pir_case(name, [3, 2], *bounds, dtype="complex64")
    assert pirtool.diff(pirtool.Program(sample.model())).verdict == "same"


def test_randint_leaves_out_its_upper_bound():
    (x,) = draw(case("randint", {}, shape=[SIZE], low=-1, high=2))
    assert np.bincount(x + 1) == pytest.approx([SIZE / 3] * 3, rel=0.05)


@pytest.mark.parametrize(("mode", "kept"), [("upscale_in_train", 1 / 0.75), ("downgrade_in_infer", 1.0)])
def test_dropout_drops_its_share(mode, kept):
    out, mask = draw(case("dropout", {"X": ONES}, "Out Mask", dropout_prob=0.25, dropout_implementation=mode))
    assert mask.mean() == pytest.approx(0.75, abs=0.015)
    np.testing.assert_allclose(out, mask * kept, 1e-6)


@pytest.mark.parametrize(
    ("sample", "has_own_seed"),
    [
        (case("uniform_random", {}, shape=[50]), False),
        (case("uniform_random", {}, shape=[50], seed=3), True),
        (case("gaussian_random", {}, shape=[50]), False),
        (case("gaussian_random", {}, shape=[50], seed=-3), True),
        (case("randint", {}, shape=[50], low=0, high=9), False),
        (case("dropout", {"X": ONES}, seed=3), False),
        (case("dropout", {"X": ONES}, seed=3, fix_seed=True), True),
        (case("dropout", {"X": ONES, "Seed": given([3], "int32")}), True),
    ],
)
def test_the_seed_of_the_run_decides_unless_the_op_has_its_own(sample, has_own_seed):
    assert np.array_equal(draw(sample, 1), draw(sample, 1))
    assert np.array_equal(draw(sample, 1), draw(sample, 2)) == has_own_seed
