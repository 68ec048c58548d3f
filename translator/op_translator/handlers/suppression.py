"""The first `multiclass_nms`, which Paddle 3 dropped, returns [[-1]] when it finds nothing.

It and the second have their counts only as a LoD: see `counted` in yaml/lod.yaml.
"""

from pirtool.ops.core.algebra import as_tensor, cast, constant, dim
from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("multiclass_nms")
def multiclass_nms(op: LegacyOp) -> None:
    found, _, counts = op.by_table(rois_num=op.optional("RoisNum"))
    rows = as_tensor(dim(found, 0), "int64")
    is_empty = cast(pd.equal(rows, 0), "int64")
    padded = pd.concat([found, constant(-1, found.dtype, [1, 6])], 0)
    ends = [rows + is_empty, 6 - is_empty * 5]
    op.bind("Out", pd.slice(padded, [0, 0], ends, axes=[0, 1], infer_flags=[-1, -1]))
    if op.outputs("NmsRoisNum"):  # then the one row is one sequence
        both = pd.concat([constant(1, "int32", [1]), counts], 0)
        end = (1 - is_empty) * dim(counts, 0) + 1
        op.bind("NmsRoisNum", pd.slice(both, [1 - is_empty], [end], axes=[0], infer_flags=[-1]))


@forward("multiclass_nms2")
def multiclass_nms2(op: LegacyOp) -> None:
    op.bind("NmsRoisNum", op.by_table(rois_num=op.optional("RoisNum"))[2])
