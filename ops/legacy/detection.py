"""Making and decoding the boxes of a detector. These ops have the same attributes in both IRs."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


def _attrs(op: Call) -> dict[str, Any]:
    return {name: op.attr(name) for name in op.schema.attrs}


@legacy_kernel("prior_box")
def prior_box(op: Call) -> Outputs:
    boxes, variances = emit("prior_box", op.input("Input"), op.input("Image"), **_attrs(op))
    return {"Boxes": boxes, "Variances": variances}


@legacy_kernel("box_coder")
def box_coder(op: Call) -> Term:
    return pd.box_coder(op.input("PriorBox"), op.optional("PriorBoxVar"), op.input("TargetBox"), **_attrs(op))


@legacy_kernel("yolo_box")
def yolo_box(op: Call) -> Outputs:
    boxes, scores = emit("yolo_box", op.input("X"), op.input("ImgSize"), **_attrs(op))
    return {"Boxes": boxes, "Scores": scores}
