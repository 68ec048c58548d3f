"""Softmax and its logarithm."""

from collections.abc import Callable

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.pointwise import BLOCK, infer_float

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
