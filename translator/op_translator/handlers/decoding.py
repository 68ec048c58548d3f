"""Paddle 2.6 cannot take an element out of an array, so the others are copied."""

from typing import Any

from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast
from pirtool.ops.core.terms import Term, pd
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("array_pop")
def array_pop(op: PirOp) -> Any:
    array, index, name = op.operand("input"), op.attrs["index"], op.writer.name
    length = pd.array_length(array)
    position = loops.index(index) if index >= 0 else length + index
    item, kept = pd.array_read(array, position), pd.create_array(dtype=array.type.dtype)

    def copy(i: Term, _: list[Term]) -> None:
        loops.write(kept, i, pd.array_read(array, i + cast(pd.greater_equal(i, position), "int64")))

    loops.repeat(length - 1, copy)
    op.writer.append("assign", {"X": [name(kept)]}, {"Out": [name(array)]}, {})
    return array, item
