"""Losses, as in `paddle.nn.functional.loss`."""

from collections.abc import Sequence

from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.pir.loss import labelled, without_ignored
from pirtool.ops.running.legacy_call import Slot
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import decomposed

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
def sigmoid_cross_entropy_back(op: PirOp) -> Sequence[Slot]:
    return op.by_table() if op.operand("pos_weight") is None else op.decomposed()


@reverse("kldiv_loss")
def kldiv_loss_back(op: PirOp) -> Sequence[Slot]:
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


# Paddle runs `margin_cross_entropy` only on a GPU, so it becomes plain ops.
forward("margin_cross_entropy")(decomposed)


@forward("hierarchical_sigmoid")
def hierarchical_sigmoid(op: LegacyOp) -> None:
    op.by_table()
    op.bind("W_Out", op.input("W"))  # it names the weight itself, and Paddle 3 leaves it unset
