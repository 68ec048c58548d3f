"""The losses that Paddle 3 dropped, and `nce`, in plain ops."""

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    dim,
    dims,
    select,
)
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, expand, pd
from pirtool.ops.pir.loss import check_alike, soft_relu
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import (
    expect_float,
    expect_integer,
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
    # Each may be a vector or a column.
    left, right = (x if x.rank == label.rank else pd.reshape(x, dims(label)) for x in (left, right))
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
    """In plain ops, its gradient sees the classes that were drawn."""
    operands = map(op.input, ("Input", "Label", "Weight"))
    optional = map(op.optional, ("Bias", "SampleWeight", "CustomDistProbs"))
    attrs = attrs_of(op, "num_total_classes num_neg_samples sampler seed custom_neg_classes")
    results = expand(op_def("pd_op.nce"), [*operands, *optional, None, None], attrs)
    return in_slots(op, results[:1] if op.attr("is_test") else results)
