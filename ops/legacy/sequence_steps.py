"""What DynamicRNN is made of."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.rank_tables import OPS


@legacy_kernel(*OPS)
def by_rank(op: Call) -> Term:
    return OPS[op.type](*map(op.input, op.schema.inputs))
