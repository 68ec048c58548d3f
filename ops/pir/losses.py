"""Losses that compare two tensors element by element, and label smoothing."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, cast, dim, select
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice, expect_float, merge_dims, merge_shapes, same_dtype
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType, to_float32

_LOWEST_LOG = -100.0  # where bce_loss cuts off each logarithm


def _paired(x: TensorType, other: TensorType, name: str = "label") -> TensorType:
    expect_float(x, "the input")
    same_dtype(x, other)
    return x.with_shape(merge_shapes(x.shape, other.shape, f"the shapes of the input and {name}"))


def log_or(x: Term, at_zero: float) -> Term:
    """The logarithm, with a finite value and gradient at zero."""
    is_zero = pd.equal(x, 0.0)
    return select(is_zero, at_zero, pd.log(select(is_zero, 1.0, x)))


@infer("bce_loss")
def infer_bce_loss(input: TensorType, label: TensorType) -> TensorType:
    return _paired(input, label)


@kernel("bce_loss")
def bce_loss(input: Array, label: Array) -> Array:
    if (outside := input[~((input >= 0) & (input <= 1))]).size:
        raise Invalid(f"the input must lie between 0 and 1, found {outside[0]}")
    log_no, log_yes = (np.maximum(np.log(p), _LOWEST_LOG) for p in (1 - input, input))
    return np.asarray((label - 1) * log_no - label * log_yes, input.dtype)


def _cut_log(x: Term) -> Term:
    return pd.maximum(log_or(x, _LOWEST_LOG), _LOWEST_LOG)


@gradient("bce_loss")
def bce_loss_grad(g: Term, out: Term, input: Term, label: Term) -> Gradients:
    # The floor is Paddle's: a saturated sigmoid gives exactly 0 or 1.
    variance = pd.maximum(input * (1 - input), 1e-12)
    return g * (input - label) / variance, g * (_cut_log(1 - input) - _cut_log(input))


@composite("bce_loss")
def bce_loss_composite(input: Term, label: Term) -> Term:
    return (label - 1) * _cut_log(1 - input) - label * _cut_log(input)


@infer("huber_loss")
def infer_huber_loss(input: TensorType, label: TensorType, **_: Any) -> tuple[TensorType, TensorType]:
    return _paired(input, label), _paired(input, label)


@gradient("huber_loss")
def huber_loss_grad(g: list[Term], out: list[Term], input: Term, label: Term, *, delta: float) -> Gradients:
    residual = out[1]
    slope = select(pd.less_equal(pd.abs(residual), delta), residual, pd.sign(residual) * delta)
    to_label = g[0] * slope + g[1]
    return -to_label, to_label


@composite("huber_loss")
def huber_loss(input: Term, label: Term, *, delta: float) -> tuple[Term, Term]:
    residual = label - input
    distance = pd.abs(residual)
    return select(
        pd.less_equal(distance, delta), pd.square(residual) * 0.5, (distance - delta / 2) * delta
    ), residual


@infer("kldiv_loss")
def infer_kldiv_loss(x: TensorType, label: TensorType, *, reduction: str, **_: Any) -> TensorType:
    expect_choice(reduction, ("none", "batchmean", "mean", "sum"), "reduction")
    require(x.rank or reduction != "batchmean", f"batchmean needs an input with a batch axis, found {x}")
    each = _paired(x, label)
    return each if reduction == "none" else each.with_shape(())


@composite("kldiv_loss")
def kldiv_loss(x: Term, label: Term, *, reduction: str, log_target: bool) -> Term:
    if log_target:
        each = pd.exp(label) * (label - x)
    else:
        impossible = pd.less_equal(label, 0.0)
        target = select(impossible, 1.0, label)
        each = select(impossible, 0.0, target * (pd.log(target) - x))
    if reduction == "none":
        return each
    if reduction == "mean":
        return pd.mean(each, [])
    total = pd.sum(each, [])
    return total if reduction == "sum" else total / as_tensor(dim(x, 0), x.dtype)


@infer("label_smooth")
def infer_label_smooth(label: TensorType, prior_dist: TensorType | None, **_: Any) -> TensorType:
    expect_float(label, "label")
    same_dtype(label, prior_dist)
    require(label.rank, f"label must have an axis of classes, found {label}")
    if prior_dist is not None:
        merge_dims(label.shape[-1], prior_dist.size, "the numbers of classes in label and prior_dist")
    return label.with_shape(label.shape)


@composite("label_smooth")
def label_smooth(label: Term, prior_dist: Term | None, *, epsilon: float) -> Term:
    # Paddle works out both constants in float32, whatever the dtype.
    kept = to_float32(1 - epsilon)
    if prior_dist is not None:
        return label * kept + pd.reshape(prior_dist, [-1]) * epsilon
    classes = dim(label, -1)
    if isinstance(classes, Term):
        return label * kept + cast(epsilon / cast(classes, "float32"), label.dtype)
    return pd.scale(label, kept, bias=epsilon / max(classes, 1))


@infer("sigmoid_cross_entropy_with_logits")
def infer_sigmoid_cross_entropy(
    x: TensorType, label: TensorType, pos_weight: TensorType | None, **_: Any
) -> TensorType:
    out = _paired(x, label)
    return out if pos_weight is None else _paired(out, pos_weight, "pos_weight")


def without_ignored(loss: Term, label: Term, *, normalize: bool, ignore_index: int) -> Term:
    """Zero the loss where the label is ignored, and divide by the number of the others if asked."""
    loss = select(pd.equal(pd.trunc(label), ignore_index), 0.0, loss)
    if not normalize:
        return loss
    # Paddle counts by another test than it masks by: 0.5 is masked by index 0, and still counted.
    counted = pd.greater_than(pd.abs(label - ignore_index), 1e-6)
    return loss / pd.sum(cast(counted, loss.dtype), [])


@composite("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(x: Term, label: Term, pos_weight: Term | None, **attrs: Any) -> Term:
    # (1 - label) x - weight logsigmoid(x), in terms that do not cancel for a large x of either sign.
    yes = label if pos_weight is None else label + (pos_weight - 1)
    return without_ignored((label - 1) * pd.logsigmoid(-x) - yes * pd.logsigmoid(x), label, **attrs)
