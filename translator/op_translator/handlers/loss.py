"""Losses, as in `paddle.nn.functional.loss`."""

from typing import Any

from pirtool.ops.formulas import loss_formulas
from pirtool.ops.formulas.loss_formulas import noise_contrastive_loss
from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.pir.loss import labelled, without_ignored
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import bind_all, decomposed

# Losses with a setting that one of the IRs lacks, or reads in another way.


@forward("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(op: LegacyOp) -> None:
    if (weight := op.optional("pos_weight")) is None:
        op.by_table()
        return
    # Paddle 2.6 weights log(1 + exp(-|x|)), where Paddle 3 weights log(1 + exp(-x)).
    x, label = op.input("X"), op.input("Label")
    attrs = {name: op.attr(name) for name in ("normalize", "ignore_index")}
    plain = pd.sigmoid_cross_entropy_with_logits(x, label, **attrs)
    op.bind("Out", plain + without_ignored((1 - weight) * pd.logsigmoid(pd.abs(x)), label, **attrs))


@reverse("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy_back(op: PirOp) -> Any:
    return op.by_table() if op.operand("pos_weight") is None else op.decomposed()


@reverse("kldiv_loss")
def kldiv_loss_back(op: PirOp) -> Any:
    return op.decomposed() if op.attrs["log_target"] else op.by_table()


# PIR has the legacy cross entropies of probabilities only as a mode of the one with a softmax.


@forward("cross_entropy", "cross_entropy2")
def cross_entropy(op: LegacyOp) -> None:
    x, label, ignore_index = op.input("X"), op.input("Label"), op.attr("ignore_index")
    soft_label = op.type == "cross_entropy" and op.attr("soft_label")
    lacks_class_axis = not soft_label and label.rank == x.rank - 1
    column = pd.unsqueeze(label, [-1]) if lacks_class_axis else label
    attrs = {"soft_label": soft_label, "use_softmax": False, "ignore_index": ignore_index}
    _, loss = emit("cross_entropy_with_softmax", x, column, **attrs)
    op.bind("Y", pd.squeeze(loss, [-1]) if lacks_class_axis else loss)
    if op.outputs("MatchX"):
        op.bind("MatchX", labelled(x, column, ignore_index, -1, 0.0))


# Losses that Paddle 3 dropped.


@forward("bpr_loss")
def bpr_loss(op: LegacyOp) -> None:
    op.bind("Y", loss_formulas.bpr_loss(op.input("X"), op.input("Label")))


@forward("rank_loss")
def rank_loss(op: LegacyOp) -> None:
    op.bind("Out", loss_formulas.rank_loss(op.input("Label"), op.input("Left"), op.input("Right")))


@forward("modified_huber_loss")
def modified_huber_loss(op: LegacyOp) -> None:
    bind_all(op, "IntermediateVal Out", loss_formulas.modified_huber_loss(op.input("X"), op.input("Y")))


@forward("teacher_student_sigmoid_loss")
def teacher_student_sigmoid_loss(op: LegacyOp) -> None:
    op.bind("Y", loss_formulas.teacher_student_loss(op.input("X"), op.input("Label")))


# Most of these losses become plain ops. For `nce`, that lets a gradient see the classes that were drawn.


forward("margin_cross_entropy")(decomposed)


@forward("hierarchical_sigmoid")
def hierarchical_sigmoid(op: LegacyOp) -> None:
    """W_Out names the weight itself, and Paddle 3 leaves that result unset."""
    op.by_table()
    op.bind("W_Out", op.input("W"))


@forward("nce")
def nce(op: LegacyOp) -> None:
    needed = op.input("Input"), op.input("Label"), op.input("Weight")
    optional = op.optional("Bias"), op.optional("SampleWeight"), op.optional("CustomDistProbs")
    attrs = attrs_of(op, "num_total_classes num_neg_samples sampler seed custom_neg_classes")
    bind_all(op, "Cost SampleLogits SampleLabels", noise_contrastive_loss(*needed, *optional, **attrs))
