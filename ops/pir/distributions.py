"""More distributions. Most are composites, so that a translation draws the very same numbers."""

import math
from typing import Any

from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast, constant, dim, select, shape_of, zeros_like
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import axis_index, expect_float, merge_shapes
from pirtool.ops.core.terms import Size, Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.draws import exponential, uniform_like, with_diagonal
from pirtool.ops.numerics.pointwise import infer_float

_HUGE = 2.0**50

infer("bernoulli", "poisson")(infer_float)


@kernel("bernoulli")
def bernoulli(x: Array) -> Array:
    require(((x >= 0) & (x <= 1)).all(), "the probabilities must be from 0 to 1")
    return np.asarray(current_runtime().generator("bernoulli", x.shape).random(x.shape) < x, x.dtype)


@kernel("poisson")
def poisson(x: Array) -> Array:
    require(((x >= 0) & (x < _HUGE)).all(), "the rates must be finite and not negative")
    return np.asarray(current_runtime().generator("poisson", x.shape).poisson(x), x.dtype)


@infer("dirichlet")
def infer_dirichlet(alpha: TensorType) -> TensorType:
    expect_float(alpha, "alpha")
    require(alpha.rank, "alpha must have at least one axis")
    return alpha


@kernel("dirichlet")
def dirichlet(alpha: Array) -> Array:
    require((alpha >= 0).all(), "the concentrations must not be negative")
    drawn = current_runtime().generator("dirichlet", alpha.shape).standard_gamma(alpha.astype(np.float64))
    drawn = np.maximum(drawn, np.finfo(np.float64).tiny)
    return np.asarray(drawn / drawn.sum(axis=-1, keepdims=True), alpha.dtype)


def _beta(a: Term, b: Term) -> Term:
    return loops.item(pd.dirichlet(pd.stack([a, b], axis=a.rank)), 0, a.rank)


@composite("standard_gamma")
def standard_gamma(x: Term) -> Term:
    """Beta(a, n) times n tends to Gamma(a), and here the rest is far below float32's precision."""
    expect_float(x.tensor_type)
    shape = cast(x, "float64")
    return cast(_beta(shape, pd.full_like(shape, _HUGE)) * _HUGE, x.dtype)


@composite("binomial")
def binomial(count: Term, prob: Term) -> Term:
    """Counts the uniform numbers below `prob`. Their median has a beta distribution, and settles half."""
    expect_float(prob.tensor_type, "the probability")
    merge_shapes(count.shape, prob.shape, "the shapes of the count and the probability")

    def any_left(trials: Term) -> Term:
        return pd.any(pd.greater_than(trials, 0.0))

    def halve(state: list[Term]) -> tuple[Term, list[Term]]:
        trials, p, found = state
        place = pd.floor((trials + 1) * 0.5)
        median = _beta(pd.maximum(place, 1.0), trials + 1 - place)
        is_below = pd.less_than(median, p)
        trials = pd.relu(select(is_below, trials - place, place - 1))
        p = select(is_below, (p - median) / (1 - median), p / median)
        return any_left(trials), [trials, p, found + select(is_below, place, 0.0)]

    trials = pd.relu(pd.floor(cast(count, "float64")))
    start = [trials, cast(prob, "float64"), zeros_like(trials)]
    return cast(loops.while_loop(any_left(trials), start, halve)[2], "int64")


composite("exponential_")(exponential)


@composite("gaussian_inplace")
def gaussian_inplace(x: Term, **attrs: Any) -> Term:
    return pd.gaussian(shape_of(x), dtype=x.dtype, **attrs)


@composite("uniform_inplace")
def uniform_inplace(x: Term, *, min: float, max: float, seed: int, **_: Any) -> Term:
    return uniform_like(x, min, max, seed)


@composite("uniform_random_batch_size_like")
def uniform_batch_size_like(
    input: Term,
    *,
    shape: list[int],
    input_dim_idx: int,
    output_dim_idx: int,
    dtype: str,
    seed: int,
    **attrs: Any,
) -> Term:
    require(shape and input.rank, "the input and the shape need an axis for the batch")
    sizes: list[Size] = list(shape)
    sizes[axis_index(output_dim_idx, len(shape), "output_dim_idx")] = dim(
        input, axis_index(input_dim_idx, input.rank, "input_dim_idx")
    )
    return with_diagonal(
        pd.uniform(sizes, attrs.pop("min"), attrs.pop("max"), dtype=dtype, seed=seed), **attrs
    )


@composite("truncated_gaussian_random")
def truncated_gaussian(
    *, shape: list[int], mean: float, std: float, a: float, b: float, **attrs: Any
) -> Term:
    require(std >= 0 and a <= b, f"std must not be negative, nor a above b; found {std}, {a} and {b}")
    width = std * math.sqrt(2)
    low, high = (math.erf((bound - mean) / width) if std else 0.0 for bound in (a, b))
    return pd.clip(pd.erfinv(pd.uniform(shape, low, high, **attrs)) * width + mean, a, b)


@composite("seed")
def seed(*, seed: int, deterministic: bool, **_: Any) -> Term:
    if deterministic:
        raise Unsupported("attribute 'deterministic' is supported only as false")
    return constant(seed, "int32", [1]) if seed else pd.randint([1], low=1, high=2**31 - 1, dtype="int32")


no_gradient("bernoulli", "binomial", "poisson", "seed", "truncated_gaussian_random")
no_gradient("exponential_", "gaussian_inplace", "uniform_inplace", "uniform_random_batch_size_like")
