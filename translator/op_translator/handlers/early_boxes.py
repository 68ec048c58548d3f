"""Box ops that PIR lacks."""

from pirtool.ops.numerics.early_boxes import decoded_by_class, density_priors, overlaps
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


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
