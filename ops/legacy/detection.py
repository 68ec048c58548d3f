"""Boxes, proposals and their suppression, as in `paddle.vision.ops`."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, same_op, settings
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.shared.detection import boxes_or_minus_one, counts_or_one

# Making and decoding the boxes of a detector. These ops have the same attributes in both IRs.


@legacy_kernel("prior_box")
def prior_box(op: Call) -> Outputs:
    boxes, variances = emit("prior_box", op.input("Input"), op.input("Image"), **settings(op))
    return {"Boxes": boxes, "Variances": variances}


@legacy_kernel("box_coder")
def box_coder(op: Call) -> Term:
    return pd.box_coder(
        op.input("PriorBox"), op.optional("PriorBoxVar"), op.input("TargetBox"), **settings(op)
    )


@legacy_kernel("yolo_box")
def yolo_box(op: Call) -> Outputs:
    boxes, scores = emit("yolo_box", op.input("X"), op.input("ImgSize"), **settings(op))
    return {"Boxes": boxes, "Scores": scores}


# The fixed boxes that the detectors of Paddle 1.x lay over a feature map.


@legacy_kernel("anchor_generator")
def anchor_generator(op: Call) -> Outputs:
    anchors, variances = same_op(op, op.type)
    return {"Anchors": anchors, "Variances": variances}


# The training loss of YOLOv3.


@legacy_kernel("yolov3_loss")
def yolov3_loss(op: Call) -> Outputs:
    attrs = attrs_of(
        op, "anchors anchor_mask class_num ignore_thresh downsample_ratio use_label_smooth scale_x_y"
    )
    truth = op.input("GTBox"), op.input("GTLabel"), op.optional("GTScore")
    loss, objectness, matches = emit("yolo_loss", op.input("X"), *truth, **attrs)
    return {"Loss": loss, "ObjectnessMask": objectness, "GTMatchMask": matches}


# Non-maximum suppression.


def _suppress(name: str, op: Call, *more: Term | None) -> list[Term]:
    return emit(name, op.input("BBoxes"), op.input("Scores"), *more, **settings(op))


@legacy_kernel("nms")
def nms(op: Call) -> Term:
    return pd.nms(op.input("Boxes"), threshold=op.attr("iou_threshold"))


@legacy_kernel("multiclass_nms")
def multiclass_nms(op: Call) -> Outputs:
    # This op and the next have their counts only as a LoD: see `counted` in yaml/lod.yaml.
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


# The regions that a two-stage detector proposes, and their division among the levels of a pyramid.


@legacy_kernel("generate_proposals_v2")
def generate_proposals(op: Call) -> Outputs:
    operands = map(op.input, ("Scores", "BboxDeltas", "ImShape", "Anchors", "Variances"))
    limits = attrs_of(op, pre_nms_top_n="pre_nms_topN", post_nms_top_n="post_nms_topN")
    attrs = attrs_of(op, "nms_thresh min_size eta pixel_offset")
    boxes, scores, counts = emit("generate_proposals", *operands, **limits, **attrs)
    return {"RpnRois": boxes, "RpnRoiProbs": scores, "RpnRoisNum": counts}


@legacy_kernel("distribute_fpn_proposals")
def distribute_fpn_proposals(op: Call) -> Outputs:
    attrs = attrs_of(op, "min_level max_level refer_level refer_scale pixel_offset")
    boxes, counts, restore = emit(op.type, op.input("FpnRois"), op.optional("RoisNum"), **attrs)
    return {"MultiFpnRois": boxes, "MultiLevelRoIsNum": counts, "RestoreIndex": restore}


@legacy_kernel("collect_fpn_proposals")
def collect_fpn_proposals(op: Call) -> Outputs:
    levels = (
        op.inputs("MultiLevelRois"),
        op.inputs("MultiLevelScores"),
        op.inputs("MultiLevelRoIsNum") or None,
    )
    boxes, counts = emit(op.type, *levels, post_nms_topn=op.attr("post_nms_topN"))
    return {"FpnRois": boxes, "RoisNum": counts}


# Pooling each region of an image to one size.


def _pooled(op: Call, more: str = "") -> list[Term]:
    attrs = attrs_of(op, f"pooled_height pooled_width spatial_scale {more}")
    return emit(op.type, op.input("X"), op.input("ROIs"), op.optional("RoisNum"), **attrs)


@legacy_kernel("roi_pool")
def roi_pool(op: Call) -> Outputs:
    pooled, places = _pooled(op)
    return {"Out": pooled, "Argmax": places}


@legacy_kernel("psroi_pool")
def psroi_pool(op: Call) -> Outputs:
    return {"Out": _pooled(op, "output_channels")[0]}
