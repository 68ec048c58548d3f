"""The losses that Paddle 3 dropped, in plain ops."""

import math
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.sampling_terms import count_to, size_vector
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, select
from pirtool.ops.notation.pieces import looked_up, part
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_shapes,
    same_dtype,
)


def check_alike(scores: Term, *others: Term) -> None:
    expect_float(scores.tensor_type, "the scores")
    for other in others:
        same_dtype(scores.tensor_type, other.tensor_type)
        merge_shapes(scores.shape, other.shape, "the shapes of the operands")


def soft_relu(x: Term) -> Term:
    """log(1 + exp(x)), with no threshold at which it turns into x."""
    return -pd.logsigmoid(-x)


def bpr_loss(x: Term, label: Term) -> Term:
    """Bayesian personalised ranking: the mean over the other classes of the loss of one comparison."""
    expect_float(x.tensor_type)
    expect_integer(label.tensor_type, "the label")
    merge_shapes((*x.shape[:-1], 1), label.shape, "the shape of the label and that of one number a row")
    losses = soft_relu(x - pd.take_along_axis(x, label, axis=x.rank - 1))
    is_label = pd.equal(label, count_to(dim(x, -1), label.dtype))
    return pd.sum(select(is_label, 0.0, losses), [-1], keepdim=True) / as_tensor(dim(x, -1) - 1, x.dtype)


def rank_loss(label: Term, left: Term, right: Term) -> Term:
    check_alike(left, right, label)
    return soft_relu(left - right) - label * (left - right)


def modified_huber_loss(x: Term, label: Term) -> tuple[Term, Term]:
    """The margin, and the loss."""
    check_alike(x, label)
    margin = x * (label * 2 - 1)
    return margin, select(pd.less_than(margin, -1.0), margin * -4, pd.square(pd.relu(1 - margin)))


def teacher_student_loss(x: Term, label: Term) -> Term:
    """A label of -2 or -1 says only whether there was a click. Any other is that plus the teacher's score."""
    check_alike(x, label)
    untaught = soft_relu(x) - select(pd.less_than(label, -1.0), 0.0, x)
    return select(pd.less_than(label, 0.0), untaught, soft_relu(x) * 2 - x * label)


def node_scores(x: Term, weight: Term, bias: Term | None, nodes: Term) -> Term:
    """For each row of `x`, its products with the [rows, nodes] chosen rows of `weight`, plus their biases."""
    expect_rank(x.tensor_type, 2)
    merge_shapes(weight.shape, (None, x.shape[1]), "the shape of the weight and that of a row a class")
    scores = pd.sum(looked_up(weight, nodes) * pd.unsqueeze(x, [1]), [2])
    return scores if bias is None else scores + looked_up(pd.flatten(bias), nodes)


def noise_contrastive_loss(
    x: Term,
    label: Term,
    weight: Term,
    bias: Term | None,
    row_weight: Term | None,
    chances: Term | None,
    **attrs: Any,
) -> tuple[Term, Term, Term]:
    """The legacy `nce`: the cost, and the probabilities and classes of the true and the drawn samples."""
    expect_rank(label.tensor_type, 2, "the labels")
    expect_choice(attrs["sampler"], (0, 1, 2), "sampler")
    require(
        attrs["num_total_classes"] > 1 and attrs["num_neg_samples"] > 0, "there must be classes and samples"
    )
    require(attrs["sampler"] < 2 or chances, "sampler 2 needs the input CustomDistProbs")
    chances = chances if attrs["sampler"] == 2 else None
    classes = pd.concat([cast(label, "int64"), _negative_classes(x, chances, **attrs)], 1)
    odds = pd.sigmoid(node_scores(x, weight, bias, classes))
    noise = _noise_chances(classes, chances, x.dtype, **attrs) * attrs["num_neg_samples"]
    true = dim(label, 1)
    right = pd.concat([part(odds, 1, 0, true), part(noise, 1, true, dim(classes, 1))], 1)
    cost = -pd.sum(pd.log(right / (odds + noise)), [1], keepdim=True)
    return cost if row_weight is None else cost * pd.reshape(row_weight, dims(cost)), odds, classes


def _negative_classes(
    x: Term, chances: Term | None, *, num_total_classes: int, sampler: int, **attrs: Any
) -> Term:
    shape = [dim(x, 0), attrs["num_neg_samples"]]
    if chosen := attrs["custom_neg_classes"]:
        require(len(chosen) == shape[1], f"custom_neg_classes must hold {shape[1]} classes, found {chosen}")
        return pd.expand(size_vector(chosen, "int64"), shape)
    u = pd.uniform(shape, 0.0, 1.0, dtype="float64", seed=attrs["seed"])
    if chances is not None:
        drawn = pd.searchsorted(pd.cumsum(cast(chances, "float64"), 0), u, right=True)
    else:  # Paddle's logarithmic sampler never gives the last class
        drawn = pd.exp(u * math.log(num_total_classes)) - 1 if sampler else u * num_total_classes
    return pd.minimum(cast(drawn, "int64"), num_total_classes - 1)


def _noise_chances(
    classes: Term, chances: Term | None, dtype: str, *, num_total_classes: int, sampler: int, **_: Any
) -> Term:
    if chances is not None:
        return cast(looked_up(chances, classes), dtype)
    if not sampler:
        return pd.full_like(classes, 1 / num_total_classes, dtype=dtype)
    return pd.log1p(1 / (cast(classes, dtype) + 1)) / math.log(num_total_classes)
