"""Lowerings for any op: the same op on a dtype or a rank that more runtimes take."""

from typing import Any

from pirtool.ops.definitions.signatures import ops_where
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.targets.kernels import kernel_dtype
from pirtool.translator.targets.rewrites.wider_dtypes import NARROW, in_dtype

WIDENING = Lowerings()

_WIDENABLE = ops_where(
    lambda op: (op.traits.moves_elements and op.name != "pd_op.cast") or op.traits.compares
)
_WITHOUT_SCALARS = (
    "cumsum expand flip gelu hardsigmoid hardswish leaky_relu log_softmax pow relu6 silu softmax swish tile "
    "transpose"
)


@WIDENING.at_site_of(*_WIDENABLE, "where", "full", "assign_value")
def through_int32(site: Site) -> Any:
    """For ops that only make, move or compare elements, and so give the same in a wider dtype."""
    dtype = kernel_dtype(site.op)
    decline_unless(dtype in NARROW)
    return in_dtype(site, str(dtype), "int32")


@WIDENING.at_site_of(*_WITHOUT_SCALARS.split())
def through_rank_one(site: Site) -> Term:
    x, *others = site.operands()
    decline_unless(x.rank == 0)
    shape = site.op.results[0].shape
    if site.op.name in ("pd_op.flip", "pd_op.transpose") or others == [[]]:
        return pd.assign(x)
    out: Term = emit(site.definition.signature.pure_name, pd.reshape(x, [1]), *others, **site.attrs)[0]
    return out if shape else pd.reshape(out, [])


@WIDENING.of("where")
def where_through_rank_one(*operands: Term) -> Term:
    decline_unless(all(x.tensor_type.size == 1 for x in operands))
    rank = max(x.rank for x in operands)
    return pd.reshape(pd.where(*(pd.reshape(x, [1]) for x in operands)), [1] * rank)
