"""The training loss of YOLOv3."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("yolov3_loss")
def yolov3_loss(op: Call) -> Outputs:
    attrs = attrs_of(
        op, "anchors anchor_mask class_num ignore_thresh downsample_ratio use_label_smooth scale_x_y"
    )
    truth = op.input("GTBox"), op.input("GTLabel"), op.optional("GTScore")
    loss, objectness, matches = emit("yolo_loss", op.input("X"), *truth, **attrs)
    return {"Loss": loss, "ObjectnessMask": objectness, "GTMatchMask": matches}
