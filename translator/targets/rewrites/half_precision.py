"""Computes in float32 any op that a runtime lacks in float16."""

from typing import Any

from pirtool.ops.core.types import Type, VectorType
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, emit
from pirtool.translator.ir.core import Operation
from pirtool.translator.passes.lowering import Lowering, Site, decline_unless

_INTERFACE = ("pd_op.cast", "pd_op.data", "pd_op.feed", "pd_op.fetch")


def _is_half(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return any(map(_is_half, type.members))
    return getattr(type, "dtype", None) == "float16"


def _computes_in_half(op: Operation) -> bool:
    if not any(value is not None and _is_half(value.type) for value in (*op.operands, *op.results)):
        return False
    return op.name.startswith("pd_op.") and op.name not in _INTERFACE and not op.regions


def _converted(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_converted(member, old, new) for member in value]
    return cast(value, new) if isinstance(value, Term) and value.dtype == old else value


def _through_float32(site: Site) -> tuple[Any, ...]:
    signature = site.definition.signature
    decline_unless(not signature.state)
    attrs = site.attrs | ({"dtype": "float32"} if site.attrs.get("dtype") == "float16" else {})
    results = emit(signature.pure_name, *_converted(site.operands(), "float16", "float32"), **attrs)
    return tuple(
        _converted(new, "float32", "float16") if _is_half(old.type) else new
        for old, new in zip(site.op.results, results, strict=True)
    )


THROUGH_FLOAT32 = Lowering(frozenset(), _through_float32, _computes_in_half)
