"""Non-maximum suppression."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.old_layers import boxes_or_minus_one, counts_or_one


def _suppress(name: str, op: Call, *more: Term | None) -> list[Any]:
    attrs = {name: op.attr(name) for name in op.schema.attrs}
    return emit(name, op.input("BBoxes"), op.input("Scores"), *more, **attrs)


@legacy_kernel("nms")
def nms(op: Call) -> Term:
    return pd.nms(op.input("Boxes"), threshold=op.attr("iou_threshold"))


@legacy_kernel("multiclass_nms")
def multiclass_nms(op: Call) -> Outputs:
    """This op and the next have their counts only as a LoD: see `counted` in yaml/lod.yaml."""
    found, _, counts = _suppress("multiclass_nms3", op, op.optional("RoisNum"))
    lengths = counts_or_one(found, counts) if op.outputs("NmsRoisNum") else None
    return {"Out": boxes_or_minus_one(found), "NmsRoisNum": lengths}


@legacy_kernel("multiclass_nms2", "multiclass_nms3")
def multiclass_nms3(op: Call) -> Outputs:
    found, index, counts = _suppress("multiclass_nms3", op, op.optional("RoisNum"))
    return {"Out": found, "Index": index, "NmsRoisNum": counts}


@legacy_kernel("matrix_nms")
def matrix_nms(op: Call) -> Outputs:
    found, index, counts = _suppress("matrix_nms", op)
    return {"Out": found, "Index": index, "RoisNum": counts}
