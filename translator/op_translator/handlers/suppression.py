"""The first `multiclass_nms`, which Paddle 3 dropped, returns [[-1]] when it finds nothing."""

from pirtool.ops.core.algebra import as_tensor, cast, constant, dim
from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("multiclass_nms")
def multiclass_nms(op: LegacyOp) -> None:
    found = op.by_table()[0]
    rows = as_tensor(dim(found, 0), "int64")
    is_empty = cast(pd.equal(rows, 0), "int64")
    padded = pd.concat([found, constant(-1, found.dtype, [1, 6])], 0)
    ends = [rows + is_empty, 6 - is_empty * 5]
    op.bind("Out", pd.slice(padded, [0, 0], ends, axes=[0, 1], infer_flags=[-1, -1]))
