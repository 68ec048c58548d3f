"""For a single matrix, the status of `lu` has the shape [1] in Paddle 2.6 and [] in Paddle 3.

Where only reshapes read it, it needs none of its own, so a round trip does not pile them up.
"""

from typing import Any

from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("lu")
def lu(op: LegacyOp) -> None:
    status, program, names = op.by_table()[2], op.translator.legacy, set(op.outputs("Infos"))
    readers = [desc for _, desc in program.all_ops() if not names.isdisjoint(desc.reads())]
    is_shape_read = any(desc.type != "reshape2" or 0 in desc.attrs["shape"] for desc in readers)
    if not status.rank and (is_shape_read or not names.isdisjoint(program.fetches)):
        op.bind("Infos", pd.reshape(status, [1]))


@reverse("lu")
def lu_back(op: PirOp) -> Any:
    factors, pivots, status = op.op.results
    written = status.type if status.rank else status.tensor_type.with_shape([1])
    outputs = {"Out": factors.type, "Pivots": pivots.type, "Infos": written}
    *results, last = op.write("lu", {"X": op.operand("x")}, outputs)
    is_shape_read = any(user.name != "pd_op.reshape" for user, _ in status.uses)
    return *results, pd.reshape(last, []) if is_shape_read and not status.rank else last
