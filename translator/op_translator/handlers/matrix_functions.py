"""The legacy `matrix_rank` gives an int32. PIR's gives an int64, and is another op for a tensor tolerance."""

from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("matrix_rank")
def matrix_rank(op: LegacyOp) -> None:
    attrs = {name: op.attr(name) for name in ("use_default_tol", "hermitian")}
    if (tolerance := op.optional("TolTensor")) is None:
        rank = pd.matrix_rank(op.input("X"), tol=op.attr("tol"), **attrs)
    else:
        rank = pd.matrix_rank_tol(op.input("X"), tolerance, **attrs)
    op.bind("Out", pd.cast(rank, dtype="int32"))
