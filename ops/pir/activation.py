"""Activations, as in `paddle.nn.functional.activation`.

Most take their gradient from their composite, which is written to side with Paddle at each kink.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, product
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.notation.algebra import dims, select
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.numerics.pointwise import (
    BLOCK,
    ERF_AS_TANH,
    blockwise,
    erf_into,
    tanh_of_odd_polynomial,
)
from pirtool.ops.symbols.shapes import (
    axis_index,
    expect_choice,
    expect_rank,
    infer_float,
    infer_inexact,
    same_dtype,
)

_DimT = TypeVar("_DimT")
_SizeT = TypeVar("_SizeT", int, Size)
_ROOT_HALF = math.sqrt(0.5)
# Polynomials for erf(x / sqrt(2)) = tanh(c0 x + c1 x^3 + ...).
_GELU_FLOAT32 = tuple(c * _ROOT_HALF ** (2 * power + 1) for power, c in enumerate(ERF_AS_TANH))
_GELU_APPROXIMATE = (math.sqrt(2 / math.pi), math.sqrt(2 / math.pi) * 0.044715)

infer("celu", "elu", "gelu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu")(infer_float)
infer("mish", "relu", "relu6", "selu", "softshrink", "swish", "tanh_shrink", "thresholded_relu")(infer_float)
infer("logsigmoid", "sigmoid", "silu", "softplus", "softsign", "stanh")(infer_inexact)


def _between(x: Term, low: float, high: float) -> Term:
    return pd.logical_and(pd.greater_than(x, low), pd.less_than(x, high))


# Piecewise linear


@kernel("relu")
@blockwise
def relu(x: Array, out: Array) -> None:
    # Paddle makes NaN a zero. NumPy vectorises fmax for two arrays, but not for an array and a number.
    out.fill(0)
    np.fmax(x, out, out=out)


@gradient("relu")
def relu_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (select(pd.greater_than(out, 0.0), g, 0.0),)


@kernel("relu6")
def relu6(x: Array) -> Array:
    return hardtanh(x, t_min=0, t_max=6)


@gradient("relu6")
def relu6_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (select(_between(out, 0.0, 6.0), g, 0.0),)


@composite("relu6")
def relu6_composite(x: Term) -> Term:
    return pd.clip(x, 0.0, 6.0)


@kernel("hardtanh")
def hardtanh(x: Array, *, t_min: float, t_max: float) -> Array:
    return np.asarray(x.clip(x.dtype.type(t_min), x.dtype.type(t_max)))


@gradient("hardtanh")
def hardtanh_grad(g: Term, out: Term, x: Term, *, t_min: float, t_max: float) -> Gradients:
    return (select(_between(x, t_min, t_max), g, 0.0),)


@composite("hardtanh")
def hardtanh_composite(x: Term, *, t_min: float, t_max: float) -> Term:
    return pd.clip(x, min(t_min, t_max), t_max)


@kernel("hardsigmoid")
@blockwise
def hardsigmoid(x: Array, out: Array, *, slope: float, offset: float) -> None:
    np.multiply(x, slope, out=out)
    out += offset
    out.clip(0, 1, out=out)


@gradient("hardsigmoid")
def hardsigmoid_grad(g: Term, out: Term, x: Term, *, slope: float, offset: float) -> Gradients:
    return (select(_between(out, 0.0, 1.0), g * slope, 0.0),)


@composite("hardsigmoid")
def hardsigmoid_composite(x: Term, *, slope: float, offset: float) -> Term:
    return pd.clip(pd.scale(x, slope, bias=offset), 0.0, 1.0)


@kernel("hardswish")
@blockwise
def hardswish(x: Array, out: Array) -> None:
    np.add(x, 3, out=out)
    out.clip(0, 6, out=out)
    out *= 1 / 6  # in the composite's order, so that decomposing changes no digit
    out *= x


@composite("hardswish")
def hardswish_composite(x: Term) -> Term:
    return x * (pd.relu6(x + 3) * (1 / 6))


@kernel("leaky_relu")
@blockwise
def leaky_relu(x: Array, out: Array, *, negative_slope: float) -> None:
    np.multiply(x, negative_slope, out=out)
    (np.maximum if negative_slope < 1 else np.minimum)(x, out, out=out)


@composite("leaky_relu")
def leaky_relu_composite(x: Term, *, negative_slope: float) -> Term:
    return select(pd.less_than(x, 0.0), x * negative_slope, x)


@gradient("leaky_relu")
def leaky_relu_grad(g: Term, out: Term, x: Term, *, negative_slope: float) -> Gradients:
    return (select(pd.less_than(x, 0.0), g * negative_slope, g),)


@kernel("thresholded_relu")
def thresholded_relu(x: Array, *, threshold: float, value: float) -> Array:
    return np.where(x <= x.dtype.type(threshold), x.dtype.type(value), x)


@composite("thresholded_relu")
def thresholded_relu_composite(x: Term, *, threshold: float, value: float) -> Term:
    return select(pd.less_equal(x, threshold), value, x)


@kernel("hardshrink")
def hardshrink(x: Array, *, threshold: float) -> Array:
    return np.where(np.abs(x) < x.dtype.type(threshold), x.dtype.type(0), x)


@composite("hardshrink")
def hardshrink_composite(x: Term, *, threshold: float) -> Term:
    return select(pd.less_than(pd.abs(x), threshold), 0.0, x)


@kernel("softshrink")
@blockwise
def softshrink(x: Array, out: Array, *, threshold: float) -> None:
    np.add(np.maximum(x - threshold, 0), np.minimum(x + threshold, 0), out=out)


@composite("softshrink")
def softshrink_composite(x: Term, *, threshold: float) -> Term:
    return pd.relu(x - threshold) - pd.relu(-threshold - x)


# Exponential below zero


def _exponential_below_zero(x: Term, alpha: float, rate: float = 1.0) -> Term:
    positive = pd.greater_than(x, 0.0)
    below = select(positive, 0.0, x)  # an overflow in the unused branch would make the gradient NaN
    return select(positive, x, pd.expm1(below if rate == 1 else below * rate) * alpha)


@kernel("elu")
@blockwise
def elu(x: Array, out: Array, *, alpha: float) -> None:
    np.add(np.maximum(x, 0), np.expm1(np.minimum(x, 0)) * alpha, out=out)


@composite("elu")
def elu_composite(x: Term, *, alpha: float) -> Term:
    return _exponential_below_zero(x, alpha)


@kernel("celu")
@blockwise
def celu(x: Array, out: Array, *, alpha: float) -> None:
    out[...] = np.where(x < 0, np.expm1(x / alpha) * alpha, x)


@composite("celu")
def celu_composite(x: Term, *, alpha: float) -> Term:
    return _exponential_below_zero(x, alpha, 1 / alpha) if alpha else pd.relu(x)


@kernel("selu")
def selu(x: Array, *, scale: float, alpha: float) -> Array:
    out = elu(x, alpha=alpha)
    out *= x.dtype.type(scale)
    return out


@gradient("selu")
def selu_grad(g: Term, out: Term, x: Term, *, scale: float, alpha: float) -> Gradients:
    # `out` has the sign of `x` for the settings that Paddle's API allows.
    positive = pd.greater_than(out if scale > 0 and alpha >= 0 else x, 0.0)
    return (g * select(positive, scale, out + alpha * scale),)


@composite("selu")
def selu_composite(x: Term, *, scale: float, alpha: float) -> Term:
    return pd.elu(x, alpha=alpha) * scale


# Smooth


def _one_plus_exp_of_minus(x: Array, out: Array) -> Array:
    np.negative(x, out=out)
    np.exp(out, out=out)
    out += 1
    return out


@kernel("sigmoid")
@blockwise
def sigmoid(x: Array, out: Array) -> None:
    np.divide(1, _one_plus_exp_of_minus(x, out), out=out)


@gradient("sigmoid")
def sigmoid_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (g * (out * (1 - out)),)


@kernel("silu", "swish")
@blockwise
def silu(x: Array, out: Array) -> None:
    np.divide(x, _one_plus_exp_of_minus(x, out), out=out)


@composite("silu", "swish")
def silu_composite(x: Term) -> Term:
    return x * pd.sigmoid(x)


@kernel("gelu")
@blockwise
def gelu(x: Array, out: Array, *, approximate: bool) -> None:
    if approximate or x.dtype == np.float32:
        tanh_of_odd_polynomial(x, out, _GELU_APPROXIMATE if approximate else _GELU_FLOAT32)
    else:
        erf_into(x * _ROOT_HALF, out)
    out += 1
    out *= 0.5
    out *= x


@composite("gelu")
def gelu_composite(x: Term, *, approximate: bool) -> Term:
    linear, cubic = _GELU_APPROXIMATE
    step = pd.tanh(x * linear + pd.pow(x, y=3) * cubic) if approximate else pd.erf(x * _ROOT_HALF)
    return x * pd.scale(step, 0.5, bias=0.5)


@kernel("softplus")
@blockwise
def softplus(x: Array, out: Array, *, beta: float, threshold: float) -> None:
    scaled = x * beta
    np.log1p(np.exp(scaled, out=out), out=out)
    out /= beta
    np.copyto(out, x, where=scaled.real > threshold)


@gradient("softplus")
def softplus_grad(g: Term, out: Term, x: Term, *, beta: float, threshold: float) -> Gradients:
    scaled = x if beta == 1 else x * beta
    return (g * select(pd.greater_than(scaled, threshold), 1.0, pd.sigmoid(scaled)),)


@composite("softplus")
def softplus_composite(x: Term, *, beta: float, threshold: float) -> Term:
    scaled = x if beta == 1 else x * beta
    linear = pd.greater_than(scaled, threshold)
    curve = pd.log1p(pd.exp(select(linear, 0.0, scaled)))
    return select(linear, x, curve if beta == 1 else curve / beta)


@composite("soft_relu")
def soft_relu(x: Term, *, threshold: float) -> Term:
    return pd.log1p(pd.exp(pd.clip(x, -threshold, threshold)))


@kernel("logsigmoid")
@blockwise
def logsigmoid(x: Array, out: Array) -> None:
    below = np.minimum(x, 0)
    if x.dtype.kind == "c":  # Paddle's formula, which decides the branch of the logarithm
        np.subtract(below, np.log(np.exp(below) + np.exp(below - x)), out=out)
    else:
        np.subtract(below, np.log1p(np.exp(-np.abs(x))), out=out)


@gradient("logsigmoid")
def logsigmoid_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (g * pd.sigmoid(-x),)


@composite("logsigmoid")
def logsigmoid_composite(x: Term) -> Term:
    # Below the threshold exp does not overflow, and above it the curve is x to the last bit.
    return softplus_composite(x, beta=-1.0, threshold=10.0 if x.dtype == "float16" else 40.0)


@kernel("mish")
@blockwise
def mish(x: Array, out: Array, **attrs: float) -> None:
    np.tanh(softplus(x, beta=1.0, threshold=attrs["lambda"]), out=out)
    out *= x


@composite("mish")
def mish_composite(x: Term, **attrs: float) -> Term:
    return x * pd.tanh(pd.softplus(x, threshold=attrs["lambda"]))


@kernel("softsign")
@blockwise
def softsign(x: Array, out: Array) -> None:
    np.divide(x, np.abs(x) + 1, out=out)


@gradient("softsign")
def softsign_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (g * pd.pow(pd.abs(x) + 1, y=-2),)


@composite("softsign")
def softsign_composite(x: Term) -> Term:
    return x / (pd.abs(x) + 1)


@composite("stanh")
def stanh(x: Term, *, scale_a: float, scale_b: float) -> Term:
    return pd.tanh(x * scale_a) * scale_b


@composite("tanh_shrink")
def tanh_shrink(x: Term) -> Term:
    return x - pd.tanh(x)


# By channel


def _slope_axes(rank: int, data_format: str, mode: str) -> range:
    """Return the axes along which the slope of prelu varies."""
    if mode == "channel":
        return range(1, 2) if data_format == "NCHW" else range(rank - 1, rank)
    return range(1, rank) if mode == "element" else range(0)


def _slope_shape(shape: Sequence[_DimT], data_format: str, mode: str) -> list[_DimT | int]:
    axes = _slope_axes(len(shape), data_format, mode)
    return [size if axis in axes else 1 for axis, size in enumerate(shape)]


@infer("prelu")
def infer_prelu(x: TensorType, alpha: TensorType, *, data_format: str, mode: str) -> TensorType:
    same_dtype(x, alpha)
    expect_choice(mode, ("all", "channel", "element"), "mode")
    if mode == "channel":
        expect_choice(data_format, ("NCHW", "NHWC"), "data_format")
    least = {"all": 0, "element": 1, "channel": 2}[mode]
    require(x.rank >= least, f"x must have rank {least} or more in mode '{mode}', found {x}")
    slopes = product(_slope_shape(x.shape, data_format, mode))
    require(
        None in (slopes, alpha.size) or slopes == alpha.size,
        f"alpha must have {slopes} elements for {x} in mode '{mode}', found {alpha}",
    )
    return infer_float(x)


@kernel("prelu")
def prelu(x: Array, alpha: Array, *, data_format: str, mode: str) -> Array:
    zero, highest = x.dtype.type(0), x.dtype.type("inf")
    out = np.asarray(x.clip(-highest, zero))
    out *= alpha.reshape(_slope_shape(x.shape, data_format, mode))
    out += x.clip(zero, highest)
    return out


@composite("prelu")
def prelu_composite(x: Term, alpha: Term, *, data_format: str, mode: str) -> Term:
    shape = _slope_shape(dims(x) if mode == "element" else [-1] * x.rank, data_format, mode)
    return select(pd.greater_than(x, 0.0), x, x * pd.reshape(alpha, shape))


@infer("maxout")
def infer_maxout(x: TensorType, *, groups: int, axis: int) -> TensorType:
    expect_rank(x, 4)
    expect_choice(axis, (1, 3, -1), "axis")
    require(groups > 1, f"groups must be above 1, found {groups}")
    shape = list(x.shape)
    if (channels := shape[axis]) is not None:
        require(channels % groups == 0, f"{channels} channels do not divide into groups of {groups}")
        shape[axis] = channels // groups
    return infer_float(x).with_shape(shape)


def _grouped(shape: Sequence[_SizeT], groups: int, axis: int) -> list[_SizeT]:
    sizes = list(shape)
    sizes[axis : axis + 1] = [sizes[axis] // groups, groups]
    return sizes


@kernel("maxout")
def maxout(x: Array, *, groups: int, axis: int) -> Array:
    return np.asarray(x.reshape(_grouped(x.shape, groups, axis % 4)).max(axis % 4 + 1))


@composite("maxout")
def maxout_composite(x: Term, *, groups: int, axis: int) -> Term:
    # Not `max`: of equal elements, Paddle gives the gradient to the first alone.
    members = axis % 4 + 1
    grouped = pd.reshape(x, _grouped(dims(x), groups, axis % 4))
    first = pd.argmax(grouped, members, keepdims=True)
    return pd.squeeze(pd.take_along_axis(grouped, first, axis=members), [members])


# Softmax


# Paddle counts an element as at most this far from the largest, so that no probability is zero.
LOWEST = -64.0


@infer("softmax", "log_softmax")
def infer_softmax(x: TensorType, *, axis: int) -> TensorType:
    axis_index(axis, x.rank)
    return infer_float(x)


def _normalized(x: Array, axis: int, finish: Callable[[Array], None]) -> Array:
    """Take the largest element off each row and let `finish` work in place, a block of rows at a time."""
    if x.ndim == 0:
        return _normalized(np.zeros(1, x.dtype), 0, finish).reshape(())
    result = np.empty(x.shape, np.promote_types(x.dtype, np.float32))
    if x.size:
        axis %= x.ndim
        shape = (-1, *x.shape[axis:])
        rows, out = x.reshape(shape).astype(result.dtype, copy=False), result.reshape(shape)
        step = max(1, 4 * BLOCK // rows[0].size)
        for start in range(0, len(rows), step):
            block, shifted = rows[start : start + step], out[start : start + step]
            np.subtract(block, block.max(axis=1, keepdims=True), out=shifted)
            finish(shifted.clip(LOWEST, 0, out=shifted))
    return result.astype(x.dtype, copy=False)


@kernel("softmax")
def softmax(x: Array, *, axis: int) -> Array:
    def finish(shifted: Array) -> None:
        np.exp(shifted, out=shifted)
        shifted /= shifted.sum(axis=1, keepdims=True)

    return _normalized(x, axis, finish)


@kernel("log_softmax")
def log_softmax(x: Array, *, axis: int) -> Array:
    def finish(shifted: Array) -> None:
        shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))

    return _normalized(x, axis, finish)


def row_sum(x: Term, axis: int) -> Term:
    return pd.sum(x, [axis], keepdim=True) if x.rank else x


def through_softmax(g: Term, probabilities: Term, axis: int) -> Term:
    return probabilities * (g - row_sum(g * probabilities, axis))


@gradient("softmax")
def softmax_grad(g: Term, out: Term, x: Term, *, axis: int) -> Gradients:
    return (through_softmax(g, out, axis),)


@gradient("log_softmax")
def log_softmax_grad(g: Term, out: Term, x: Term, *, axis: int) -> Gradients:
    return (g - pd.exp(out) * row_sum(g, axis),)


def _shifted(x: Term, axis: int) -> Term:
    largest = pd.max(x, [axis], keepdim=True) if x.rank else x
    return pd.maximum(x - largest, LOWEST)


@composite("softmax")
def softmax_composite(x: Term, *, axis: int) -> Term:
    weights = pd.exp(_shifted(x, axis))
    return weights / row_sum(weights, axis)


@composite("log_softmax")
def log_softmax_composite(x: Term, *, axis: int) -> Term:
    shifted = _shifted(x, axis)
    return shifted - pd.log(row_sum(pd.exp(shifted), axis))
