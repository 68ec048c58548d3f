"""Box ops of Paddle 1.x detectors."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.early_boxes import decoded_by_class, density_priors, overlaps
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("density_prior_box")
def density_prior_box(op: Call) -> Outputs:
    boxes, variances = density_priors(op.input("Input"), op.input("Image"), **settings(op))
    return {"Boxes": boxes, "Variances": variances}


@legacy_kernel("iou_similarity")
def iou_similarity(op: Call) -> Term:
    return overlaps(op.input("X"), op.input("Y"), op.attr("box_normalized"))


@legacy_kernel("box_decoder_and_assign")
def box_decoder_and_assign(op: Call) -> Outputs:
    priors, variances, deltas, scores = map(op.input, op.schema.inputs)
    every, best = decoded_by_class(priors, variances, deltas, scores, op.attr("box_clip"))
    return {"DecodeBox": every, "OutputAssignBox": best}
