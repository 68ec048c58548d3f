"""The regions that a two-stage detector proposes, and their division among the levels of a pyramid."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.numerics.regions import rescaled_proposals


@legacy_kernel("generate_proposals", "generate_proposals_v2")
def generate_proposals(op: Call) -> Outputs:
    is_first = op.type == "generate_proposals"
    slots = "Scores", "BboxDeltas", "ImInfo" if is_first else "ImShape", "Anchors", "Variances"
    operands = list(map(op.input, slots))
    attrs = attrs_of(
        op, "nms_thresh min_size eta", pre_nms_top_n="pre_nms_topN", post_nms_top_n="post_nms_topN"
    )
    boxes, scores, counts = (
        rescaled_proposals(*operands, **attrs)
        if is_first
        else emit("generate_proposals", *operands, **attrs, pixel_offset=op.attr("pixel_offset"))
    )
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
