"""Boxes, proposals and their suppression, as in `paddle.vision.ops`."""

from pirtool.ops.shared.detection import boxes_or_minus_one, counts_or_one
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward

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
