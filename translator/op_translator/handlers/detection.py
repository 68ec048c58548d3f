"""Boxes, proposals and their suppression, as in `paddle.vision.ops`."""

from pirtool.ops.formulas.early_boxes import decoded_by_class, density_priors, overlaps
from pirtool.ops.formulas.old_layers import boxes_or_minus_one, counts_or_one
from pirtool.ops.formulas.regions import rescaled_proposals
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import bind_all

# Box ops that PIR lacks.


@forward("density_prior_box")
def density_prior_box(op: LegacyOp) -> None:
    attrs = attrs_of(
        op, "variances clip flatten_to_2d step_w step_h offset fixed_sizes fixed_ratios densities"
    )
    boxes, variances = density_priors(op.input("Input"), op.input("Image"), **attrs)
    op.bind("Boxes", boxes)
    op.bind("Variances", variances)


@forward("iou_similarity")
def iou_similarity(op: LegacyOp) -> None:
    op.bind("Out", overlaps(op.input("X"), op.input("Y"), op.attr("box_normalized")))


@forward("box_decoder_and_assign")
def box_decoder_and_assign(op: LegacyOp) -> None:
    priors = op.input("PriorBox"), op.input("PriorBoxVar")
    every, best = decoded_by_class(*priors, op.input("TargetBox"), op.input("BoxScore"), op.attr("box_clip"))
    op.bind("DecodeBox", every)
    op.bind("OutputAssignBox", best)


# The first `multiclass_nms`, which Paddle 3 dropped, returns [[-1]] when it finds nothing.
#
# It and the second have their counts only as a LoD: see `counted` in yaml/lod.yaml.


@forward("multiclass_nms")
def multiclass_nms(op: LegacyOp) -> None:
    found, _, counts = op.by_table(rois_num=op.optional("RoisNum"))
    op.bind("Out", boxes_or_minus_one(found))
    if op.outputs("NmsRoisNum"):
        op.bind("NmsRoisNum", counts_or_one(found, counts))


@forward("multiclass_nms2")
def multiclass_nms2(op: LegacyOp) -> None:
    op.bind("NmsRoisNum", op.by_table(rois_num=op.optional("RoisNum"))[2])


# Paddle 3 dropped the first `generate_proposals`, which reads each image's scale.


@forward("generate_proposals")
def generate_proposals(op: LegacyOp) -> None:
    operands = map(op.input, ("Scores", "BboxDeltas", "ImInfo", "Anchors", "Variances"))
    attrs = attrs_of(
        op, "nms_thresh min_size eta", pre_nms_top_n="pre_nms_topN", post_nms_top_n="post_nms_topN"
    )
    bind_all(op, "RpnRois RpnRoiProbs RpnRoisNum", rescaled_proposals(*operands, **attrs))
