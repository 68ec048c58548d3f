"""Lowerings for any op: the same op on a dtype or a rank that more runtimes take."""

from collections.abc import Callable
from typing import Any

from pirtool.ops.definitions.signatures import ops_where
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, emit, leaves, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless

WIDENING = Lowerings()

_WIDENABLE = ops_where(
    lambda op: (op.traits.moves_elements and op.name != "pd_op.cast") or op.traits.compares
)
_NARROW = ("bool", "int8", "uint8", "int16")
_WITHOUT_SCALARS = (
    "cumsum expand flip gelu hardsigmoid hardswish leaky_relu log_softmax pow relu6 silu softmax swish tile "
    "transpose"
)


def _each(operand: Any, change: Callable[[Term], Term]) -> Any:
    if isinstance(operand, list):
        return [_each(member, change) for member in operand]
    return change(operand) if isinstance(operand, Term) else operand


@WIDENING.at_site_of(*_WIDENABLE, "where")
def through_int32(site: Site) -> Any:
    """For ops that only move or compare elements, and so give the same in a wider dtype."""
    operands, ports = site.operands(), site.definition.signature.operands
    data = [at for at, port in enumerate(ports) if port.name in ("x", "y", "input")]
    decline_unless(data)
    dtype = leaves([operands[at] for at in data])[0].dtype
    decline_unless(dtype in _NARROW)
    for at in data:
        operands[at] = _each(operands[at], lambda x: cast(x, "int32"))
    out = emit(site.definition.signature.pure_name, *operands, **site.attrs)[0]
    return _each(out, lambda x: x if x.dtype == "bool" else cast(x, dtype))


@WIDENING.at_site_of("full", "assign_value")
def constant_through_int32(site: Site) -> Term:
    decline_unless(site.attrs["dtype"] in _NARROW)
    convert = bool if site.attrs["dtype"] == "bool" else int
    attrs = site.attrs | {"dtype": "int32"}
    if "value" in attrs:
        attrs["value"] = int(convert(attrs["value"]))
    else:
        attrs["values"] = [int(convert(value)) for value in attrs["values"]]
    return cast(emit(site.op.name, **attrs)[0], site.attrs["dtype"])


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
