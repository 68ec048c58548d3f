"""Ops on sequences with a LoD, as in `paddle.static.nn.sequence_*`."""

from pirtool.ops.notation.terms import Term
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("lstm", "gru")
def cell(op: PirOp) -> tuple[Term, ...]:
    """`is_test` only says whether Paddle keeps its scratch results."""
    return op.by_table(is_test=False)


@reverse("hash")
def hash_rows(op: PirOp) -> tuple[Term, ...]:
    """`runtime_shape` only says when Paddle infers the shape."""
    return op.by_table(runtime_shape=True)
