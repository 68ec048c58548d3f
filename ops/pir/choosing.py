"""Ops that choose at random: among classes, among rows, or a slope."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, dim, dims, reshape_like, select, size_product
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import axis_index, expect_choice, expect_float, expect_integer, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.numerics.draws import uniform_like
from pirtool.ops.numerics.sampling_terms import count_to
from pirtool.ops.pir.random import seeded_generator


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
    generator = current_runtime().generator("multinomial", x.shape)
    if replacement:
        sums = weights.cumsum(axis=1)
        chosen = [row.searchsorted(generator.random(count) * row[-1], "right") for row in sums]
    else:  # the order in which clocks with these rates ring
        chosen = list(np.argsort(generator.standard_exponential(weights.shape) / weights)[:, :count])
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
    """From the result, since the composite would draw anew."""
    if hard or not x.rank:
        return (None,)
    return ((g - pd.sum(g * out, [axis], keepdim=True)) * out / temperature,)


@infer("randperm")
def infer_randperm(*, n: int, dtype: str, **_: Any) -> TensorType:
    require(n >= 0, f"n must not be negative, found {n}")
    expect_choice(dtype, ("int32", "int64", "float32", "float64"), "dtype")
    return TensorType(dtype, (n,))


@kernel("randperm")
def randperm(*, n: int, dtype: str, **_: Any) -> Array:
    return current_runtime().generator("randperm", [n]).permutation(n).astype(dtype)


@infer("shuffle_batch")
def infer_shuffle_batch(x: TensorType, seed: TensorType, **_: Any) -> tuple[TensorType, ...]:
    require(x.rank, "x must have at least one axis")
    expect_integer(seed, "the seed")
    require(seed.size in (1, None), f"the seed must be one number, found {seed}")
    return x, TensorType("int64", (product(x.shape[:-1]),)), TensorType("int64", (1,))


@kernel("shuffle_batch")
def shuffle_batch(x: Array, seed: Array, **_: Any) -> tuple[Array, ...]:
    """Row i goes to `places[i]`. As in Paddle, the rows form one cycle, so that none stays in its place."""
    generator, rows = np.random.default_rng(seed.item() % 2**32), x.reshape(-1, x.shape[-1])
    cycle = generator.permutation(len(rows))
    places = np.roll(cycle, 1)[np.argsort(cycle)].astype(np.int64)
    return rows[np.argsort(places)].reshape(x.shape), places, generator.integers(2**31, size=1)


@gradient("shuffle_batch")
def shuffle_batch_grad(g: Term, out: list[Term], x: Term, seed: Term, **_: Any) -> Gradients:
    rows = pd.reshape(g, [size_product(dims(x)[:-1]), dim(x, -1)])
    return reshape_like(pd.gather(rows, out[1], 0), x), None


@infer("class_center_sample")
def infer_class_center_sample(
    label: TensorType, *, num_classes: int, num_samples: int, rank: int, nranks: int, **_: Any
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
    label: Array, *, num_classes: int, num_samples: int, **attrs: Any
) -> tuple[Array, Array]:
    present, places = np.unique(label, return_inverse=True)
    generator = seeded_generator(
        "class_center_sample", label.shape, attrs["seed"] if attrs["fix_seed"] else 0
    )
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
def rrelu_grad(g: list[Term], out: list[Term], x: Term, **_: Any) -> Gradients:
    return (g[0] * out[1],)


no_gradient("multinomial", "randperm", "class_center_sample")
