"""Non-maximum suppression."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


def _suppress(name: str, op: Call, *more: Term | None) -> list[Any]:
    attrs = {name: op.attr(name) for name in op.schema.attrs}
    return emit(name, op.input("BBoxes"), op.input("Scores"), *more, **attrs)


@legacy_kernel("nms")
def nms(op: Call) -> Term:
    return pd.nms(op.input("Boxes"), threshold=op.attr("iou_threshold"))


@legacy_kernel("multiclass_nms")
def multiclass_nms(op: Call) -> Term:
    found: Term = _suppress("multiclass_nms3", op)[0]
    return found if found.sizes[0] else pd.full(shape=[1, 1], value=-1, dtype=found.dtype)


@legacy_kernel("multiclass_nms2")
def multiclass_nms2(op: Call) -> Outputs:
    found, index, _ = _suppress("multiclass_nms3", op)
    return {"Out": found, "Index": index}


@legacy_kernel("multiclass_nms3")
def multiclass_nms3(op: Call) -> Outputs:
    found, index, counts = _suppress("multiclass_nms3", op, op.optional("RoisNum"))
    return {"Out": found, "Index": index, "NmsRoisNum": counts}


@legacy_kernel("matrix_nms")
def matrix_nms(op: Call) -> Outputs:
    found, index, counts = _suppress("matrix_nms", op)
    return {"Out": found, "Index": index, "RoisNum": counts}
