"""Setting a LoD."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("lod_reset")
def lod_reset(op: Call) -> Term:
    return pd.lod_reset(op.input("X"), op.optional("Y"), **attrs_of(op, "target_lod append"))
