"""Losses with a setting that one of the IRs lacks, or reads in another way."""

from typing import Any

from pirtool.ops.core.terms import pd
from pirtool.ops.pir.losses import without_ignored
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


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
