"""The losses that Paddle 3 dropped, and `nce`, in plain ops."""

import math

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.sampling_terms import size_vector
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    dim,
    dims,
    select,
)
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import looked_up, part, positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.loss import check_alike, node_scores, soft_relu
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_shapes,
)


@shared_formula("bpr_loss")
def bpr_loss(op: LegacyView) -> Term:
    """Return Bayesian personalised ranking's loss: the mean of the comparisons with each other class."""
    x, label = op.input("X"), op.input("Label")
    expect_float(x.tensor_type)
    expect_integer(label.tensor_type, "the label")
    merge_shapes((*x.shape[:-1], 1), label.shape, "the shape of the label and that of one number a row")
    losses = soft_relu(x - pd.take_along_axis(x, label, axis=x.rank - 1))
    is_label = pd.equal(label, cast(positions(dim(x, -1)), label.dtype))
    return pd.sum(select(is_label, 0.0, losses), [-1], keepdim=True) / as_tensor(dim(x, -1) - 1, x.dtype)


@shared_formula("rank_loss")
def rank_loss(op: LegacyView) -> Term:
    label, left, right = map(op.input, ("Label", "Left", "Right"))
    check_alike(left, right, label)
    return soft_relu(left - right) - label * (left - right)


@shared_formula("modified_huber_loss")
def modified_huber_loss(op: LegacyView) -> Outputs:
    x, label = op.input("X"), op.input("Y")
    check_alike(x, label)
    margin = x * (label * 2 - 1)
    loss = select(pd.less_than(margin, -1.0), margin * -4, pd.square(pd.relu(1 - margin)))
    return {"IntermediateVal": margin, "Out": loss}


@shared_formula("teacher_student_sigmoid_loss")
def teacher_student_loss(op: LegacyView) -> Term:
    x, label = op.input("X"), op.input("Label")
    check_alike(x, label)
    # A label of -2 or -1 says only whether there was a click. Any other is that plus the teacher's score.
    untaught = soft_relu(x) - select(pd.less_than(label, -1.0), 0.0, x)
    return select(pd.less_than(label, 0.0), untaught, soft_relu(x) * 2 - x * label)


@shared_formula("nce")
def nce(op: LegacyView) -> Outputs:
    """Return the noise-contrastive loss. In plain ops, its gradient sees the classes that were drawn."""
    x, label, weight = map(op.input, ("Input", "Label", "Weight"))
    bias, row_weight, chances = map(op.optional, ("Bias", "SampleWeight", "CustomDistProbs"))
    total, count, sampler = map(op.attr, ("num_total_classes", "num_neg_samples", "sampler"))
    expect_rank(label.tensor_type, 2, "the labels")
    expect_choice(sampler, (0, 1, 2), "sampler")
    require(total > 1 and count > 0, "there must be classes and samples")
    require(sampler < 2 or chances, "sampler 2 needs the input CustomDistProbs")
    chances = chances if sampler == 2 else None
    classes = pd.concat([cast(label, "int64"), _negative_classes(op, x, chances)], 1)
    odds = pd.sigmoid(node_scores(x, weight, bias, classes))
    noise = _noise_chances(classes, chances, x.dtype, total, sampler) * count
    true = dim(label, 1)
    right = pd.concat([part(odds, 1, 0, true), part(noise, 1, true, dim(classes, 1))], 1)
    cost = -pd.sum(pd.log(right / (odds + noise)), [1], keepdim=True)
    if row_weight is not None:
        cost = cost * pd.reshape(row_weight, dims(cost))
    return {"Cost": cost, "SampleLogits": odds, "SampleLabels": classes}


def _negative_classes(op: LegacyView, x: Term, chances: Term | None) -> Term:
    total, count, seed = map(op.attr, ("num_total_classes", "num_neg_samples", "seed"))
    shape = [dim(x, 0), count]
    if chosen := op.attr("custom_neg_classes"):
        require(len(chosen) == count, f"custom_neg_classes must hold {count} classes, found {chosen}")
        return pd.expand(size_vector(chosen, "int64"), shape)
    u = pd.uniform(shape, 0.0, 1.0, dtype="float64", seed=seed)
    if chances is not None:
        drawn = pd.searchsorted(pd.cumsum(cast(chances, "float64"), 0), u, right=True)
    else:  # Paddle's logarithmic sampler never gives the last class
        drawn = pd.exp(u * math.log(total)) - 1 if op.attr("sampler") else u * total
    return pd.minimum(cast(drawn, "int64"), total - 1)


def _noise_chances(classes: Term, chances: Term | None, dtype: str, total: int, sampler: int) -> Term:
    if chances is not None:
        return cast(looked_up(chances, classes), dtype)
    if not sampler:
        return pd.full_like(classes, 1 / total, dtype=dtype)
    return pd.log1p(1 / (cast(classes, dtype) + 1)) / math.log(total)
