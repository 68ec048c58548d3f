"""Losses over an axis of classes."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, cast, constant, dim, select
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import (
    axis_index,
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.pir.losses import log_or
from pirtool.ops.pir.softmax import row_sum, softmax, through_softmax

_LOG_OF_ZERO = -1e20  # Paddle's stand-in


def _checked_classes(label: Array, classes: int, ignore_index: int) -> tuple[Array, Array]:
    """The labels, with class 0 in place of the ignored ones, and the mask of the others."""
    kept = label.astype(np.int64) != ignore_index
    if (stray := label[kept & ((label < 0) | (label >= classes))]).size:
        raise Invalid(f"a label must be in [0, {classes}) or ignore_index {ignore_index}, found {stray[0]}")
    return np.where(kept, label, 0), kept


def _classes(label: Term, ignore_index: int) -> tuple[Term, Term]:
    """The same on terms."""
    label = cast(label, "int64")
    kept = pd.not_equal(label, ignore_index)
    return select(kept, label, 0), kept


def labelled(x: Term, label: Term, ignore_index: int, axis: int, otherwise: float) -> Term:
    """The element of each row that its label names, or `otherwise` where the label is ignored."""
    classes, kept = _classes(label, ignore_index)
    return select(kept, pd.take_along_axis(x, classes, axis=axis % x.rank), otherwise)


@infer("cross_entropy_with_softmax")
def infer_cross_entropy(
    input: TensorType, label: TensorType, *, soft_label: bool, numeric_stable_mode: bool, axis: int, **_: Any
) -> tuple[TensorType, TensorType]:
    expect_float(input, "the input")
    require(input.rank, f"the input must have an axis of classes, found {input}")
    axis = axis_index(axis, input.rank)
    require(
        numeric_stable_mode or axis == input.rank - 1,
        f"without numeric_stable_mode the axis must be the last, found {axis}",
    )
    require(input.shape[axis] != 0, f"there must be at least one class, found {input}")
    rows = (*input.shape[:axis], 1, *input.shape[axis + 1 :])
    if soft_label:
        same_dtype(input, label)
    else:
        expect_integer(label, "without soft_label, the label")
    merge_shapes(input.shape if soft_label else rows, label.shape, "the label's expected and actual shapes")
    return input.with_shape(input.shape), input.with_shape(rows)


@kernel("cross_entropy_with_softmax")
def cross_entropy(
    input: Array, label: Array, *, soft_label: bool, use_softmax: bool, ignore_index: int, axis: int, **_: Any
) -> tuple[Array, Array]:
    def surprise(p: Array) -> Array:
        return np.asarray(np.clip(-np.log(p), _LOG_OF_ZERO, -_LOG_OF_ZERO), p.dtype)

    p = softmax(input, axis=axis) if use_softmax else input
    if soft_label:
        return p, (label * surprise(p)).sum(axis, keepdims=True)
    classes, kept = _checked_classes(label, p.shape[axis], ignore_index)
    return p, np.where(kept, surprise(np.take_along_axis(p, classes, axis)), 0)


def _is_labelled(p: Term, label: Term, axis: int) -> Term:
    """A mask shaped like `p` of the class that each label names."""
    classes = pd.arange(0, as_tensor(dim(p, axis), "int64"), 1, dtype="int64")
    trailing = p.rank - 1 - axis % p.rank
    return pd.equal(pd.reshape(classes, [-1] + [1] * trailing) if trailing else classes, label)


@gradient("cross_entropy_with_softmax")
def cross_entropy_grad(
    g: list[Term],
    out: list[Term],
    input: Term,
    label: Term,
    *,
    soft_label: bool,
    use_softmax: bool,
    ignore_index: int,
    axis: int,
    **_: Any,
) -> Gradients:
    # From the probabilities alone: Paddle's gradient op does not get the logits.
    (to_p, to_loss), p = g, out[0]
    if soft_label:
        weighted, to_label = to_loss * label, -to_loss * log_or(p, _LOG_OF_ZERO)
        row_weight = row_sum(weighted, axis)
    else:
        classes, kept = _classes(label, ignore_index)
        row_weight, to_label = select(kept, to_loss, 0.0), None
        weighted = row_weight * cast(_is_labelled(p, classes, axis), p.dtype)
    if use_softmax:
        return p * row_weight - weighted + through_softmax(to_p, p, axis), to_label
    is_zero = pd.equal(p, 0.0)  # where the loss is the constant that stands in for infinity
    return to_p - select(is_zero, 0.0, weighted / select(is_zero, 1.0, p)), to_label


@composite("cross_entropy_with_softmax")
def cross_entropy_composite(
    input: Term, label: Term, *, soft_label: bool, use_softmax: bool, ignore_index: int, axis: int, **_: Any
) -> tuple[Term, Term]:
    p = pd.softmax(input, axis=axis) if use_softmax else pd.assign(input)
    log_p = pd.log_softmax(input, axis=axis) if use_softmax else log_or(input, _LOG_OF_ZERO)
    return p, -(
        row_sum(label * log_p, axis) if soft_label else labelled(log_p, label, ignore_index, axis, 0.0)
    )


@infer("nll_loss")
def infer_nll_loss(
    input: TensorType, label: TensorType, weight: TensorType | None, *, reduction: str, **_: Any
) -> tuple[TensorType, TensorType]:
    expect_float(input, "the input")
    expect_rank(input, (2, 4), "the input")
    expect_integer(label, "the label")
    expect_choice(reduction, ("none", "mean", "sum"), "reduction")
    same_dtype(input, weight)
    require(input.shape[1] != 0, f"there must be at least one class, found {input}")
    batch, classes, *plane = input.shape
    rows = (batch, *plane)
    if input.rank == 2 and label.rank == 2:  # a column, as data sets hold labels
        merge_shapes((batch, 1), label.shape, "the label's expected and actual shapes")
    else:
        rows = merge_shapes(rows, label.shape, "the label's expected and actual shapes")
    if weight is not None:
        merge_dims(classes, weight.size, "the numbers of classes and weights")
        expect_rank(weight, 1, "weight")
    return input.with_shape(rows if reduction == "none" else ()), input.with_shape(())


@kernel("nll_loss")
def nll_loss(
    input: Array, label: Array, weight: Array | None, *, ignore_index: int, reduction: str
) -> tuple[Array, Array]:
    label = label.reshape(len(input), *input.shape[2:])
    classes, kept = _checked_classes(label, input.shape[1], ignore_index)
    weights = np.where(kept, 1 if weight is None else weight[classes], 0).astype(input.dtype)
    each = np.where(kept, -np.take_along_axis(input, classes[:, None], 1)[:, 0], 0) * weights
    if reduction == "none":
        return each, np.zeros((), input.dtype)
    total, total_weight = each.sum(), weights.sum()
    return total / total_weight if reduction == "mean" and total_weight else total, total_weight


@composite("nll_loss")
def nll_loss_composite(
    input: Term, label: Term, weight: Term | None, *, ignore_index: int, reduction: str
) -> tuple[Term, Term]:
    column = label if label.rank == input.rank else pd.unsqueeze(label, [1])
    each = -labelled(input, column, ignore_index, 1, 0.0)
    classes, kept = _classes(column, ignore_index)
    weights = cast(kept, input.dtype)
    if weight is not None:
        weights = weights * pd.gather_nd(weight, pd.unsqueeze(classes, [-1]))
        each = each * weights
    if reduction == "none":
        return pd.squeeze(each, [1]), constant(0, input.dtype)
    total, total_weight = pd.sum(each, []), pd.sum(weights, [])
    if reduction == "mean":
        total = total / select(pd.equal(total_weight, 0.0), 1.0, total_weight)
    return total, total_weight
