"""Arithmetic on two or more tensors, element by element.

Operands have one dtype: Paddle 3 promotes while a program is built, and saves the casts.
"""

from collections.abc import Callable
from functools import reduce

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.types import INTEGERS, Array, Number, TensorType
from pirtool.ops.definitions.registry import gradient, infer, kernel, no_gradient, op_def
from pirtool.ops.notation.algebra import as_tensor, cast, reshape_like, select
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.symbols.shapes import (
    WrongDtype,
    broadcast,
    expect_float,
    merge_shapes,
    promoted_dtype,
    same_dtype,
)

for _name in ("add", "subtract", "multiply", "maximum", "minimum", "fmax", "fmin", "where"):
    kernel(_name)(numpy_function(_name))


@infer("add", "multiply")
def infer_binary(x: TensorType, y: TensorType) -> TensorType:
    return TensorType(promoted_dtype(x, y), broadcast(x.shape, y.shape))


@infer("subtract", "elementwise_pow", "fmax", "fmin", "heaviside")
def infer_numeric(x: TensorType, y: TensorType) -> TensorType:
    if x.dtype == "bool":
        raise WrongDtype("operands must be numbers", x)
    return infer_binary(x, y)


def _following_sizes(name: str) -> Callable[[TensorType, TensorType], TensorType]:
    """Return a shape rule that also works out a size such as `channels // 2`.

    `known_elements: kernel` would not do: its probes for an unknown element can agree by chance here.
    """

    def rule(x: TensorType, y: TensorType) -> TensorType:
        result = infer_numeric(x, y)
        if x.dtype not in INTEGERS or not x.known or not y.known or result.rank > 1:
            return result
        compute = op_def(f"pd_op.{name}").kernel
        assert compute is not None
        known = (
            None if a is None or b is None else compute(np.array(a, x.dtype), np.array(b, x.dtype)).item()
            for a, b in np.broadcast(np.array(x.known, object), np.array(y.known, object))
        )
        return TensorType(result.dtype, result.shape, tuple(known))

    return rule


for _name in ("divide", "floor_divide", "remainder", "maximum", "minimum"):
    infer(_name)(_following_sizes(_name))


@gradient("add")
def add_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return Broadcast(g), Broadcast(g)


@gradient("subtract")
def subtract_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return Broadcast(g), Broadcast(-g)


@gradient("multiply")
def multiply_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return Broadcast(g * y), Broadcast(g * x)


def _divisor(x: Array, y: Array) -> Array:
    require(y.dtype.kind not in "iu" or not x.size or y.all(), "integer division by zero")
    return y


@kernel("divide")
def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.asarray(x / y)
    return np.asarray((x - np.fmod(x, _divisor(x, y))) // y)  # towards zero, as in C++


@gradient("divide")
def divide_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    share = g / y
    return Broadcast(share), Broadcast(-(share * out))


@kernel("floor_divide")
def floor_divide(x: Array, y: Array) -> Array:
    return x // _divisor(x, y)


@kernel("remainder")
def remainder(x: Array, y: Array) -> Array:
    return x % _divisor(x, y)


@gradient("remainder")
def remainder_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return Broadcast(g), Broadcast(-(g * (x // y)))


@kernel("elementwise_pow")
def elementwise_pow(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.power(x, y)
    # Paddle goes through float64, so a negative power is cut off to 0 unless the base is 1 or -1.
    exact = np.power(x.astype(np.float64), y)
    return np.where(y < 0, np.where(x == 0, 0, exact), np.rint(exact)).astype(x.dtype)


@gradient("elementwise_pow")
def elementwise_pow_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    # At x = 0 the slope of x ** 0 is 0, and so is that of 0 ** y, though each formula gives 0 * inf.
    at_zero = _indicator(pd.logical_not(x), x)
    flat = at_zero * _indicator(pd.logical_not(y), y)
    by_x = g * y * pd.elementwise_pow(x + flat, y - 1.0)
    return Broadcast(by_x), Broadcast(g * out * pd.log(x + at_zero))


def _indicator(condition: Term, like: Term) -> Term:
    return cast(condition, like.dtype)


def _shared_at_ties(g: Term, wins: Term, loses: Term) -> Gradients:
    by_x = g * ((_indicator(wins, g) - _indicator(loses, g)) * 0.5 + 0.5)
    return Broadcast(by_x), Broadcast(g - by_x)


@gradient("maximum")
def maximum_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return _shared_at_ties(g, pd.greater_than(x, y), pd.less_than(x, y))


@gradient("minimum")
def minimum_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return _shared_at_ties(g, pd.less_than(x, y), pd.greater_than(x, y))


def _to_the_winner(g: Term, x_wins: Term) -> Gradients:
    return Broadcast(select(x_wins, g, 0.0)), Broadcast(select(x_wins, 0.0, g))


@gradient("fmax")
def fmax_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return _to_the_winner(g, pd.logical_or(pd.greater_equal(x, y), pd.isnan(y)))


@gradient("fmin")
def fmin_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return _to_the_winner(g, pd.logical_or(pd.less_equal(x, y), pd.isnan(y)))


@kernel("heaviside")
def heaviside(x: Array, y: Array) -> Array:
    return np.where(x == 0, y, (x > 0).astype(x.dtype))


@gradient("heaviside")
def heaviside_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return None, Broadcast(g * _indicator(pd.logical_not(x), g))


@infer("atan2")
def infer_atan2(x: TensorType, y: TensorType) -> TensorType:
    dtype = same_dtype(x, y)
    return TensorType(dtype if x.is_float else "float64", merge_shapes(x.shape, y.shape))


@kernel("atan2")
def atan2(x: Array, y: Array) -> Array:
    if x.dtype.kind == "f":
        return np.arctan2(x, y)
    return np.arctan2(x.astype(np.float32), y.astype(np.float32)).astype(np.float64)  # as Paddle rounds


@gradient("atan2")
def atan2_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    share = g / (x * x + y * y)
    return share * y, -(share * x)


@infer("lerp")
def infer_lerp(x: TensorType, y: TensorType, weight: TensorType) -> TensorType:
    expect_float(x)
    return TensorType(same_dtype(x, y, weight), broadcast(x.shape, y.shape, weight.shape))


@kernel("lerp")
def lerp(x: Array, y: Array, weight: Array) -> Array:
    return np.asarray(x + weight * (y - x))


@gradient("lerp")
def lerp_grad(g: Term, out: Term, x: Term, y: Term, weight: Term) -> Gradients:
    by_y = g * weight
    return Broadcast(g - by_y), Broadcast(by_y), Broadcast(g * (y - x))


@infer("add_n")
def infer_add_n(inputs: list[TensorType]) -> TensorType:
    """Return the type that the inputs share. As in Paddle, 0-D tensors go with those of shape [1]."""
    require(inputs, "there must be at least one input")
    shapes = [x.shape for x in inputs]
    if any(shapes):
        shapes = [shape or (1,) for shape in shapes]
    return TensorType(same_dtype(*inputs), reduce(merge_shapes, shapes))


@kernel("add_n")
def add_n(inputs: list[Array]) -> Array:
    return reduce(np.add, inputs)


@gradient("add_n")
def add_n_grad(g: Term, out: Term, inputs: list[Term]) -> Gradients:
    return ([g if x.rank == g.rank else reshape_like(g, x) for x in inputs],)


@infer("where")
def infer_where(condition: TensorType, x: TensorType, y: TensorType) -> TensorType:
    require(condition.dtype == "bool", f"the condition must be bool, found {condition}")
    return TensorType(same_dtype(x, y), merge_shapes(condition.shape, merge_shapes(x.shape, y.shape)))


@gradient("where")
def where_grad(g: Term, out: Term, condition: Term, x: Term, y: Term) -> Gradients:
    return None, select(condition, g, 0.0), select(condition, 0.0, g)


@infer("clip")
def infer_clip(x: TensorType, low: Number | None, high: Number | None) -> TensorType:
    require(x.dtype != "bool", f"x must hold numbers, found {x}")
    require(low is None or high is None or not low > high, f"min must not exceed max, found {low} and {high}")
    return x


@kernel("clip")
def clip(x: Array, low: Number, high: Number) -> Array:
    if x.dtype.kind != "f":
        limits = np.iinfo(x.dtype)
        low, high = (int(min(max(bound, limits.min), limits.max)) for bound in (low, high))
    return np.clip(x, x.dtype.type(low), x.dtype.type(high))


@gradient("clip")
def clip_grad(g: Term, out: Term, x: Term, low: Scalar, high: Scalar) -> Gradients:
    below, above = pd.less_than(x, as_tensor(low, x.dtype)), pd.greater_than(x, as_tensor(high, x.dtype))

    def by_bound(bound: Scalar, reached: Term) -> Term | None:
        return reshape_like(pd.sum(select(reached, g, 0.0), []), bound) if isinstance(bound, Term) else None

    return select(pd.logical_or(below, above), 0.0, g), by_bound(low, below), by_bound(high, above)


no_gradient("floor_divide")
