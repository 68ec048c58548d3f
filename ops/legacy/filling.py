"""More tensors made from sizes and bounds, and ops that fill a tensor or its diagonal."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("tril_indices", "triu_indices", "logspace", "full_int_array", "shard_index")
@legacy_kernel("fill_diagonal", "fill_diagonal_tensor")
def in_the_same_order(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs), **settings(op))


@legacy_kernel("fill_any")
def fill_any(op: Call) -> Term:
    return pd.fill(op.input("X"), op.attr("value"))


@legacy_kernel("fill_zeros_like2")
def fill_zeros_like2(op: Call) -> Term:
    return pd.full_like(op.input("X"), 0.0, dtype=op.attr("dtype"))


@legacy_kernel("multiplex")
def multiplex(op: Call) -> Term:
    return pd.multiplex(op.inputs("X"), op.input("Ids"))
