"""`rnn` has scratch space, which each IR wants declared in its own way."""

from typing import Any

from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_SCRATCH_SLOTS = ("DropoutState", "Reserve")


@forward("rnn")
def rnn(op: LegacyOp) -> None:
    scratch = pd.full(shape=[], value=0, dtype="uint8")
    op.by_table(dropout_state_in=scratch)
    for slot in _SCRATCH_SLOTS:
        op.bind(slot, scratch)


@reverse("rnn")
def rnn_back(op: PirOp) -> Any:
    results = op.by_table(dropout_state_in=None)
    block = op.writer.block
    for slot in _SCRATCH_SLOTS:
        block.vars[block.ops[-1].outputs[slot][0]].dtype = "uint8"
    return results
