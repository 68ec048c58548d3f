"""Paddle 3 dropped the first `generate_proposals`, which reads each image's scale."""

from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.numerics.regions import rescaled_proposals
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import bind_all


@forward("generate_proposals")
def generate_proposals(op: LegacyOp) -> None:
    operands = map(op.input, ("Scores", "BboxDeltas", "ImInfo", "Anchors", "Variances"))
    attrs = attrs_of(
        op, "nms_thresh min_size eta", pre_nms_top_n="pre_nms_topN", post_nms_top_n="post_nms_topN"
    )
    bind_all(op, "RpnRois RpnRoiProbs RpnRoisNum", rescaled_proposals(*operands, **attrs))
