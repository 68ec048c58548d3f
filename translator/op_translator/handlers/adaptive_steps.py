"""Paddle 3 has most steps only in place."""

from pirtool.ops.core.errors import Unsupported
from pirtool.translator.op_translator.handlers.optimizers import has_sparse_gradient
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import step

forward("adagrad", "adadelta", "adamax", "rmsprop", "lamb")(step)


@forward("ftrl")
def ftrl(op: LegacyOp) -> None:
    if has_sparse_gradient(op):  # which leaves the other rows alone, where a zero gradient would not
        raise Unsupported("a sparse gradient is not supported")
    op.by_table()
