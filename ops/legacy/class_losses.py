"""Losses over an axis of classes."""

from pirtool.ops.core.algebra import constant, select
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("softmax_with_cross_entropy")
def softmax_with_cross_entropy(op: Call) -> Outputs:
    attrs = {name: op.attr(name) for name in op.schema.attrs}
    softmax, loss = emit("cross_entropy_with_softmax", op.input("Logits"), op.input("Label"), **attrs)
    return {"Softmax": softmax, "Loss": loss}


def _label_column(op: Call) -> Term:
    """The labels with an axis for the classes, which they may lack."""
    label = op.input("Label")
    return pd.reshape(label, [*label.sizes, 1]) if label.rank == op.input("X").rank - 1 else label


def _loss(op: Call, soft_label: bool) -> Term:
    x, label = op.input("X"), op.input("Label")
    attrs = {"soft_label": soft_label, "use_softmax": False, "ignore_index": op.attr("ignore_index")}
    loss: Term = emit("cross_entropy_with_softmax", x, _label_column(op), **attrs)[1]
    return loss if soft_label or loss.rank == label.rank else pd.reshape(loss, label.sizes)


@legacy_kernel("cross_entropy")
def cross_entropy(op: Call) -> Term:
    return _loss(op, op.attr("soft_label"))


@legacy_kernel("cross_entropy2")
def cross_entropy2(op: Call) -> Outputs:
    loss, x, labels = _loss(op, soft_label=False), op.input("X"), _label_column(op)
    ignored = pd.equal(labels, op.attr("ignore_index"))
    matched = select(ignored, 0.0, pd.take_along_axis(x, select(ignored, 0, labels), axis=x.rank - 1))
    record = pd.full_with_tensor(constant(0, x.dtype), [*x.sizes, 0], dtype=x.dtype)
    return {"Y": loss, "MatchX": matched, "XShape": record}


@legacy_kernel("nll_loss")
def nll_loss(op: Call) -> Outputs:
    attrs = {"ignore_index": op.attr("ignore_index"), "reduction": op.attr("reduction")}
    loss, total_weight = emit("nll_loss", op.input("X"), op.input("Label"), op.optional("Weight"), **attrs)
    return {"Out": loss, "Total_weight": total_weight}
