"""Random numbers and dropout, as in `paddle.tensor.random`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import FLOATS, Array, Dim, Number, TensorType, product, show_shape
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.draws import DOWNGRADE, UPSCALE, exponential, uniform_like, with_diagonal
from pirtool.ops.formulas.sampling_terms import count_to, size_vector
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    constant,
    dim,
    dims,
    reshape_like,
    select,
    shape_of,
    size_product,
    zeros_like,
)
from pirtool.ops.notation.pieces import looked_up, part
from pirtool.ops.notation.terms import Scalar, Size, Term, pd
from pirtool.ops.pir.loss import node_scores
from pirtool.ops.running import loops
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import (
    axis_index,
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    infer_float,
    merge_shapes,
)

# Ops that draw random numbers.
#
# Draws are made in float64 whatever the dtype, so that a widened program sees the same numbers. The
# simple distributions are all made from `unit_draws`, so that one of them can be lowered onto another.


GRID = 2**23
"""A uniform draw is the middle of one of so many cells, which float32 holds exactly."""
MAX_UNIFORM_RANGE = GRID // 128
"""Among more integers than this, the grid would favour some by more than 1%."""

_COMPLEX = ("complex64", "complex128")


def seeded_generator(purpose: str, shape: Sequence[int], seed: int) -> "np.random.Generator":
    """Return a generator. As in Paddle, an op with a seed of its own draws the same numbers every time."""
    if not seed:
        return current_runtime().generator(purpose, shape)
    current_runtime().seeded_draws += 1
    return np.random.default_rng(seed % 2**32)


def unit_draws(shape: Sequence[int], seed: int = 0) -> Array:
    """Draw uniform numbers between 0 and 1. A scalar counts as of shape [1], as in some targets."""
    drawn = seeded_generator("uniform", list(shape) or [1], seed).random(shape)
    return np.asarray((np.floor(drawn * GRID) + 0.5) / GRID)


def _drawn_type(shape: list[Dim], dtype: str, dtypes: Sequence[str]) -> TensorType:
    expect_choice(dtype, dtypes, "dtype")
    require(
        all(n is None or n >= 0 for n in shape), f"the shape must not be negative, found {show_shape(shape)}"
    )
    return TensorType(dtype, tuple(shape))


@infer("uniform", "gaussian")
def infer_floats(shape: list[Dim], *bounds: Number | None, dtype: str, **_: object) -> TensorType:
    return _drawn_type(shape, dtype, [*sorted(FLOATS), *_COMPLEX])


def _numbers(draw: Callable[[list[int]], Array], shape: list[int], dtype: str) -> Array:
    """Draw numbers. Complex ones are drawn as pairs, as their translation for Paddle 2.6 draws them."""
    return np.asarray(draw([*shape, 2]) @ np.array([1, 1j]) if dtype in _COMPLEX else draw(shape), dtype)


@kernel("uniform")
def uniform(shape: list[int], low: Number, high: Number, *, dtype: str, seed: int, **_: object) -> Array:
    def draw(sizes: list[int]) -> Array:
        return low + (high - low) * unit_draws(sizes, seed)

    return _numbers(draw, shape, dtype)


@kernel("gaussian")
def gaussian(shape: list[int], *, mean: float, std: float, dtype: str, seed: int, **_: object) -> Array:
    spread = std * 0.5**0.5 if dtype in _COMPLEX else std  # the two parts share the variance

    def draw(sizes: list[int]) -> Array:
        import scipy.special

        return np.asarray(mean + spread * scipy.special.ndtri(unit_draws(sizes, seed)))

    return _numbers(draw, shape, dtype)


@infer("randint")
def infer_randint(shape: list[Dim], *, low: int, high: int, dtype: str, **_: object) -> TensorType:
    require(low < high, f"low must be below high, found {low} and {high}")
    return _drawn_type(shape, dtype, ["int32", "int64"])


@kernel("randint")
def randint(shape: list[int], *, low: int, high: int, dtype: str, **_: object) -> Array:
    if high - low <= MAX_UNIFORM_RANGE:
        steps = np.floor(unit_draws(shape).astype(np.float32) * np.float32(high - low))
        return np.asarray(steps.astype(np.int64) + low, dtype)
    return np.asarray(current_runtime().generator("randint", shape).integers(low, high, shape), dtype)


@infer("dropout")
def infer_dropout(
    x: TensorType, seed_tensor: TensorType | None, p: Number | None, *, mode: str, **_: object
) -> tuple[TensorType, TensorType]:
    expect_float(x)
    expect_choice(mode, (UPSCALE, DOWNGRADE), "the implementation")
    require(p is None or 0 <= p <= 1, f"the probability must be from 0 to 1, found {p}")
    if seed_tensor is not None:
        expect_integer(seed_tensor, "the seed")
        require(seed_tensor.size in (1, None), f"the seed must be one number, found {seed_tensor}")
    return x, x.with_dtype("uint8")


@kernel("dropout")
def dropout(
    x: Array, seed_tensor: Array | None, p: float, *, is_test: bool, mode: str, seed: int, fix_seed: bool
) -> tuple[Array, Array]:
    if is_test:
        return x if mode == UPSCALE else x * x.dtype.type(1 - p), np.broadcast_to(np.uint8(1), x.shape)
    seed = seed_tensor.item() if seed_tensor is not None else seed if fix_seed else 0
    kept = np.asarray(unit_draws(x.shape, seed) >= np.float32(p)) if p else np.ones(x.shape, bool)
    survivors = x / x.dtype.type(1 - p) if mode == UPSCALE and p < 1 else x
    return np.where(kept, survivors, x.dtype.type(0)), kept.astype(np.uint8)


@gradient("dropout")
def dropout_grad(
    g: Term,
    out: list[Term],
    x: Term,
    seed_tensor: Term | None,
    p: Scalar,
    *,
    is_test: bool,
    mode: str,
    **_: object,
) -> Gradients:
    keep = 1.0 - (as_tensor(p, g.dtype) if isinstance(p, Term) else p)
    if is_test:
        return g if mode == UPSCALE else g * keep, None, None
    masked = g * cast(out[1], g.dtype)
    if mode == DOWNGRADE:
        return masked, None, None
    # Where nothing is kept the mask is all zeros, and any divisor but 0 will do.
    divisor = keep + cast(pd.logical_not(keep), g.dtype) if isinstance(keep, Term) else keep or 1.0
    return masked / divisor, None, None


no_gradient("uniform", "gaussian", "randint")


# More distributions. Most are composites, so that a translation draws the very same numbers.


_HUGE = 2.0**50

infer("bernoulli", "poisson")(infer_float)


@kernel("bernoulli")
def bernoulli(x: Array) -> Array:
    require(((x >= 0) & (x <= 1)).all(), "the probabilities must be from 0 to 1")
    return np.asarray(unit_draws(x.shape) < x, x.dtype)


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
    """Draw from a gamma distribution by way of a beta distribution.

    Beta(a, n) times n tends to Gamma(a), and here the rest is far below float32's precision.
    """
    expect_float(x.tensor_type)
    shape = cast(x, "float64")
    return cast(_beta(shape, pd.full_like(shape, _HUGE)) * _HUGE, x.dtype)


@composite("binomial")
def binomial(count: Term, prob: Term) -> Term:
    """Count the uniform numbers below `prob`. Their median has a beta distribution, and settles half."""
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
def gaussian_inplace(x: Term, *, mean: float, std: float, seed: int) -> Term:
    return pd.gaussian(shape_of(x), mean=mean, std=std, seed=seed, dtype=x.dtype)


@composite("uniform_inplace")
def uniform_inplace(x: Term, *, min: float, max: float, seed: int, **_: object) -> Term:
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
def seed(*, seed: int, deterministic: bool, **_: object) -> Term:
    if deterministic:
        raise Unsupported("attribute 'deterministic' is supported only as false")
    return constant(seed, "int32", [1]) if seed else pd.randint([1], low=1, high=2**31 - 1, dtype="int32")


no_gradient("bernoulli", "binomial", "poisson", "seed", "truncated_gaussian_random")
no_gradient("exponential_", "gaussian_inplace", "uniform_inplace", "uniform_random_batch_size_like")


# Ops that choose at random: among classes, among rows, or a slope.


@infer("multinomial")
def infer_multinomial(x: TensorType, count: Dim, *, replacement: bool) -> TensorType:
    expect_float(x)
    expect_rank(x, (1, 2))
    require(count is None or count > 0, f"num_samples must be positive, found {count}")
    return TensorType("int64", (*x.shape[:-1], None if count is None else int(count)))


@kernel("multinomial")
def multinomial(x: Array, count: int, *, replacement: bool) -> Array:
    weights, count = np.atleast_2d(x).astype(np.float64), int(count)
    require((np.isfinite(weights) & (weights >= 0)).all(), "the weights must be finite and not negative")
    needed = 1 if replacement else count
    require(((weights > 0).sum(axis=1) >= needed).all(), f"each row needs at least {needed} positive weights")
    if replacement and count > 1:
        generator = current_runtime().generator("multinomial", x.shape)
        sums = weights.cumsum(axis=1)
        chosen = [row.searchsorted(generator.random(count) * row[-1], "right") for row in sums]
    else:  # the order in which clocks with these rates ring
        chosen = list(np.argsort(-np.log(unit_draws(x.shape)) / weights)[:, :count])
    return np.array(chosen, np.int64).reshape(*x.shape[:-1], count)


@composite("gumbel_softmax")
def gumbel_softmax(x: Term, *, temperature: float, hard: bool, axis: int) -> Term:
    require(temperature > 0, f"the temperature must be positive, found {temperature}")
    axis = axis_index(axis, x.rank)
    noisy = x - pd.log(-pd.log(uniform_like(x, 1e-5)))
    if not hard or not x.rank:
        return pd.softmax(noisy / temperature, axis=axis)
    classes = pd.reshape(count_to(dim(x, axis), "int64"), [-1, *[1] * (x.rank - axis - 1)])
    return cast(pd.equal(pd.argmax(noisy, axis, keepdims=True), classes), x.dtype)


@gradient("gumbel_softmax")
def gumbel_softmax_grad(
    g: Term, out: Term, x: Term, *, temperature: float, hard: bool, axis: int
) -> Gradients:
    """Compute the gradient from the result, since the composite would draw anew."""
    if hard or not x.rank:
        return (None,)
    return ((g - pd.sum(g * out, [axis], keepdim=True)) * out / temperature,)


@infer("randperm")
def infer_randperm(*, n: int, dtype: str, **_: object) -> TensorType:
    require(n >= 0, f"n must not be negative, found {n}")
    expect_choice(dtype, ("int32", "int64", "float32", "float64"), "dtype")
    return TensorType(dtype, (n,))


@kernel("randperm")
def randperm(*, n: int, dtype: str, **_: object) -> Array:
    return np.argsort(unit_draws([n]), kind="stable").astype(dtype)


@infer("shuffle_batch")
def infer_shuffle_batch(x: TensorType, seed: TensorType, **_: object) -> tuple[TensorType, ...]:
    require(x.rank, "x must have at least one axis")
    expect_integer(seed, "the seed")
    require(seed.size in (1, None), f"the seed must be one number, found {seed}")
    return x, TensorType("int64", (product(x.shape[:-1]),)), TensorType("int64", (1,))


@kernel("shuffle_batch")
def shuffle_batch(x: Array, seed: Array, **_: object) -> tuple[Array, ...]:
    """Move row i to `places[i]`. As in Paddle, the rows form one cycle, so that none stays in its place."""
    generator, rows = np.random.default_rng(seed.item() % 2**32), x.reshape(-1, x.shape[-1])
    cycle = generator.permutation(len(rows))
    places = np.roll(cycle, 1)[np.argsort(cycle)].astype(np.int64)
    return rows[np.argsort(places)].reshape(x.shape), places, generator.integers(2**31, size=1)


@gradient("shuffle_batch")
def shuffle_batch_grad(g: Term, out: list[Term], x: Term, seed: Term, **_: object) -> Gradients:
    rows = pd.reshape(g, [size_product(dims(x)[:-1]), dim(x, -1)])
    return reshape_like(pd.gather(rows, out[1], 0), x), None


@infer("class_center_sample")
def infer_class_center_sample(
    label: TensorType, *, num_classes: int, num_samples: int, rank: int, nranks: int, **_: object
) -> tuple[TensorType, TensorType]:
    if (rank, nranks) != (0, 1):
        raise Unsupported("attributes 'rank' and 'nranks' are supported only as 0 and 1")
    expect_integer(label, "the labels")
    expect_rank(label, 1, "the labels")
    require(
        0 < num_samples <= num_classes, f"num_samples must be from 1 to {num_classes}, found {num_samples}"
    )
    return label, label.with_shape((None,))


@kernel("class_center_sample")
def class_center_sample(
    label: Array, *, num_classes: int, num_samples: int, seed: int, fix_seed: bool, **_: object
) -> tuple[Array, Array]:
    present, places = np.unique(label, return_inverse=True)
    generator = seeded_generator("class_center_sample", label.shape, seed if fix_seed else 0)
    candidates = generator.choice(num_classes, num_samples, replace=False)
    absent = candidates[~np.isin(candidates, present)][: max(num_samples - len(present), 0)]
    return places.astype(label.dtype), np.concatenate([present, absent]).astype(label.dtype)


@composite("rrelu")
def rrelu(x: Term, *, lower: float, upper: float, is_test: bool) -> tuple[Term, Term]:
    expect_float(x.tensor_type)
    require(0 <= lower <= upper <= 1, f"lower and upper must rise from 0 to 1, found {lower} and {upper}")
    slopes = pd.full_like(x, (lower + upper) / 2) if is_test else uniform_like(x, lower, upper)
    factors = select(pd.less_than(x, 0.0), slopes, 1.0)
    return x * factors, factors


@gradient("rrelu")
def rrelu_grad(g: list[Term], out: list[Term], x: Term, **_: object) -> Gradients:
    return (g[0] * out[1],)


no_gradient("multinomial", "randperm", "class_center_sample")


# A loss against classes that are drawn.


@composite("nce")
def nce(
    x: Term,
    label: Term,
    weight: Term,
    bias: Term | None,
    row_weight: Term | None,
    chances: Term | None,
    *_aliases: Term | None,
    **attrs: Any,
) -> tuple[Term, ...]:
    """Return the noise-contrastive loss, the odds of each class that it compares, and those classes."""
    total, count, sampler = attrs["num_total_classes"], attrs["num_neg_samples"], attrs["sampler"]
    expect_rank(label.tensor_type, 2, "the labels")
    expect_choice(sampler, (0, 1, 2), "sampler")
    require(total > 1 and count > 0, "there must be classes and samples")
    require(sampler < 2 or chances, "sampler 2 needs the input CustomDistProbs")
    chances = chances if sampler == 2 else None
    classes = pd.concat([cast(label, "int64"), _negative_classes(x, chances, attrs)], 1)
    odds = pd.sigmoid(node_scores(x, weight, bias, classes))
    noise = _noise_chances(classes, chances, x.dtype, total, sampler) * count
    true = dim(label, 1)
    right = pd.concat([part(odds, 1, 0, true), part(noise, 1, true, dim(classes, 1))], 1)
    cost = -pd.sum(pd.log(right / (odds + noise)), [1], keepdim=True)
    if row_weight is not None:
        cost = cost * pd.reshape(row_weight, dims(cost))
    return cost, odds, classes


def _negative_classes(x: Term, chances: Term | None, attrs: dict[str, Any]) -> Term:
    total, count, seed = attrs["num_total_classes"], attrs["num_neg_samples"], attrs["seed"]
    shape = [dim(x, 0), count]
    if chosen := attrs["custom_neg_classes"]:
        require(len(chosen) == count, f"custom_neg_classes must hold {count} classes, found {chosen}")
        return pd.expand(size_vector(chosen, "int64"), shape)
    u = pd.uniform(shape, 0.0, 1.0, dtype="float64", seed=seed)
    if chances is not None:
        drawn = pd.searchsorted(pd.cumsum(cast(chances, "float64"), 0), u, right=True)
    else:  # Paddle's logarithmic sampler never gives the last class
        drawn = pd.exp(u * math.log(total)) - 1 if attrs["sampler"] else u * total
    return pd.minimum(cast(drawn, "int64"), total - 1)


def _noise_chances(classes: Term, chances: Term | None, dtype: str, total: int, sampler: int) -> Term:
    if chances is not None:
        return cast(looked_up(chances, classes), dtype)
    if not sampler:
        return pd.full_like(classes, 1 / total, dtype=dtype)
    return pd.log1p(1 / (cast(classes, dtype) + 1)) / math.log(total)
