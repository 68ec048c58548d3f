"""The draws follow SciPy's distributions, in their own IR and after translation."""

import numpy as np
import pytest
from scipy import stats

from pirtool.ops.notation.terms import emit
from pirtool.ops.running.runtime import Runtime
from pirtool.verifier.executors.execution import executor_for
from tests.sample_checks import way_back
from tests.sampling import case, given, pir_case, pir_program_case

SIZE = 4000
WEIGHTS = np.array([1, 0, 3, 4]) / 8


def full(value, *shape):
    return given(np.broadcast_to(value, (SIZE, *shape)))


def draws(sample):
    for model in (sample.model(), way_back(sample.model())):
        yield next(iter(executor_for(model).run(sample.feeds, Runtime(1)).values()))


CONTINUOUS = [
    (pir_case("standard_gamma", full(0.6)), stats.gamma(0.6)),
    (pir_case("exponential_", full(0), lam=4.0), stats.expon(scale=0.25)),
    (case("exponential", {"X": full(0)}, **{"lambda": 0.5}), stats.expon(scale=2)),
    (case("dirichlet", {"Alpha": full([2, 1, 4], 3)}), stats.beta(2, 5)),
    (case("truncated_gaussian_random", {}, shape=[SIZE], mean=1.0, std=3.0), stats.truncnorm(-2, 2, 1, 3)),
    (
        pir_case("truncated_gaussian_random", shape=[SIZE], mean=1.0, std=2.0, seed=0, a=0.0, b=7.0),
        stats.truncnorm(-0.5, 3, 1, 2),
    ),
    (case("rrelu", {"X": full(-1)}, lower=0.1, upper=0.3), stats.uniform(-0.3, 0.2)),
]
NUCLEUS = {"x": full([0.5, 0.3, 0.2], 3), "ps": full(0.6)}


def nucleus(_, x, ps):
    return emit("top_p_sampling", x, ps, mode="non-truncated")[1]


CATEGORIES = stats.rv_discrete(values=(range(4), WEIGHTS))
DISCRETE = [
    (case("bernoulli", {"X": full(0.3)}), stats.bernoulli(0.3)),
    (case("poisson", {"X": full(2.5)}), stats.poisson(2.5)),
    (pir_case("binomial", full(37), full(0.2)), stats.binom(37, 0.2)),
    (case("multinomial", {"X": full(WEIGHTS * 5, 4)}, num_samples=2), CATEGORIES),
    (case("multinomial", {"X": full(WEIGHTS * 5, 4)}, num_samples=6, replacement=True), CATEGORIES),
    (case("sampling_id", {"X": full(WEIGHTS, 4)}), CATEGORIES),
    # Of 0.5, 0.3 and 0.2, a share of 0.6 takes a third of the second, or else all of it.
    (case("top_p_sampling", NUCLEUS, "ids"), stats.bernoulli(0.1 / 0.6)),
    (pir_program_case("nucleus", nucleus, **NUCLEUS), stats.bernoulli(0.3 / 0.8)),
    (
        case("gumbel_softmax", {"X": full(np.log([1, 3]), 2)}, hard=True, temperature=3.0),
        stats.bernoulli(0.25),
    ),
]


@pytest.mark.parametrize(("sample", "law"), CONTINUOUS + DISCRETE, ids=lambda x: getattr(x, "name", ""))
def test_the_first_column_follows_the_law(sample, law):
    for drawn in draws(sample):
        values = np.sort(drawn.reshape(SIZE, -1)[:, 0])
        seen = np.searchsorted(values, values, "right") / SIZE
        assert np.abs(seen - law.cdf(values)).max() < 0.03
        assert values.mean() == pytest.approx(law.mean(), abs=0.07 * law.std())


@pytest.mark.parametrize(
    "sample", [case("randperm", {}, n=9), case("multinomial", {"X": given([1] * 9)}, num_samples=9)]
)
def test_nothing_is_chosen_twice(sample):
    for drawn in draws(sample):
        assert sorted(drawn) == list(range(9)) != list(drawn)


def test_a_mask_along_one_axis_drops_whole_rows():
    for drawn in draws(case("dropout_nd", {"X": full(1, 3)}, axis=[0], dropout_prob=0.25)):
        assert (drawn == drawn[:, :1]).all()
        assert drawn.mean() == pytest.approx(0.75, abs=0.03)


def test_the_parts_of_a_complex_gaussian_share_its_variance():
    sample = pir_case("gaussian", [SIZE], mean=1.0, std=2.0, dtype="complex64")
    (z,) = executor_for(sample.model()).run({}, Runtime()).values()
    assert (z.real.mean(), z.imag.mean(), z.real.var(), z.imag.var()) == pytest.approx((1, 1, 2, 2), rel=0.07)
