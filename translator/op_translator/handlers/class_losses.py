"""PIR has the legacy cross entropies of probabilities only as a mode of the one with a softmax."""

from pirtool.ops.core.terms import emit, pd
from pirtool.ops.pir.class_losses import labelled
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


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
