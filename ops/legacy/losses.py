"""Losses that compare two tensors element by element, and label smoothing."""

import numpy as np

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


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
