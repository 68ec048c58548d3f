"""Losses, as in `paddle.nn.functional.loss`."""

from pirtool.ops.core.lazy import np
from pirtool.ops.notation.algebra import constant, select
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.eager import unwrap, wrap
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Losses that compare two tensors element by element, and label smoothing.


@legacy_kernel("bce_loss")
def bce_loss(op: Call) -> Term:
    return pd.bce_loss(op.input("X"), op.input("Label"))


@legacy_kernel("huber_loss")
def huber_loss(op: Call) -> Outputs:
    loss, residual = emit("huber_loss", op.input("X"), op.input("Y"), delta=op.attr("delta"))
    return {"Out": loss, "Residual": residual}


@legacy_kernel("kldiv_loss")
def kldiv_loss(op: Call) -> Term:
    return pd.kldiv_loss(op.input("X"), op.input("Target"), reduction=op.attr("reduction"))


@legacy_kernel("label_smooth")
def label_smooth(op: Call) -> Term:
    return pd.label_smooth(op.input("X"), op.optional("PriorDist"), epsilon=op.attr("epsilon"))


@legacy_kernel("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(op: Call) -> Term:
    x, label, ignored = op.input("X"), op.input("Label"), op.attr("ignore_index")
    if (weight := op.optional("pos_weight")) is None:
        return pd.sigmoid_cross_entropy_with_logits(
            x, label, ignore_index=ignored, normalize=op.attr("normalize")
        )
    loss = pd.softplus(x, threshold=40) - x * label + (weight - 1) * pd.log1p(pd.exp(-pd.abs(x)))
    labels = unwrap(label)
    kept = np.asarray(np.trunc(labels) != ignored, labels.dtype)
    count = int(np.count_nonzero(np.abs(labels - ignored) > 1e-6)) if op.attr("normalize") else 1
    return pd.multiply(loss, wrap(kept)) / count


# Losses over an axis of classes.


@legacy_kernel("softmax_with_cross_entropy")
def softmax_with_cross_entropy(op: Call) -> Outputs:
    attrs = {name: op.attr(name) for name in op.schema.attrs}
    softmax, loss = emit("cross_entropy_with_softmax", op.input("Logits"), op.input("Label"), **attrs)
    return {"Softmax": softmax, "Loss": loss}


def _label_column(op: Call) -> Term:
    """Return the labels with an axis for the classes, which they may lack."""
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


# Losses of scores against labels of the same shape.


@legacy_kernel("log_loss")
def log_loss(op: Call) -> Term:
    return pd.log_loss(op.input("Predicted"), op.input("Labels"), epsilon=op.attr("epsilon"))


@legacy_kernel("hinge_loss")
def hinge_loss(op: Call) -> Term:
    return pd.hinge_loss(op.input("Logits"), op.input("Labels"))


@legacy_kernel("identity_loss")
def identity_loss(op: Call) -> Term:
    return pd.identity_loss(op.input("X"), reduction=op.attr("reduction"))


# Losses over many classes that look at only some of them, and the loss of a transducer.


@legacy_kernel("hierarchical_sigmoid")
def hierarchical_sigmoid(op: Call) -> Outputs:
    operands = *map(op.input, ("X", "Label", "W")), *map(op.optional, ("Bias", "PathTable", "PathCode"))
    loss, softened, weight = emit("hsigmoid_loss", *operands, **attrs_of(op, "num_classes is_sparse"))
    return {"Out": loss, "PreOut": softened, "W_Out": weight}


@legacy_kernel("margin_cross_entropy")
def margin_cross_entropy(op: Call) -> Outputs:
    attrs = attrs_of(op, "return_softmax ring_id margin1 margin2 margin3 scale")
    softmax, loss = emit(op.type, op.input("Logits"), op.input("Label"), **attrs)
    return {"Softmax": softmax, "Loss": loss}


@legacy_kernel("warprnnt")
def warprnnt(op: Call) -> Outputs:
    operands = map(op.input, ("input", "label", "input_lengths", "label_lengths"))
    loss, slopes = emit(op.type, *operands, **attrs_of(op, "blank fastemit_lambda"))
    return {"loss": loss, "warprnntgrad": slopes}
