"""Computes an op in a wider dtype, for a target that lacks it in its own."""

from collections.abc import Collection
from typing import Any

from pirtool.ops.core.types import Type, VectorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, emit
from pirtool.translator.ir.core import Operation
from pirtool.translator.passes.lowering import Lowering, Site, decline_unless
from pirtool.translator.targets.kernels import HALVES, holds_data, kernel_dtype

NARROW = ("bool", "int8", "uint8", "int16")

_INTERFACE = ("pd_op.cast", "pd_op.data", "pd_op.feed", "pd_op.fetch")


def in_dtype(site: Site, narrow: str, wide: str) -> tuple[Any, ...]:
    """Apply the op with one dtype in place of the other, and give its results their own dtypes back."""
    signature = site.definition.signature
    decline_unless(not signature.state and not signature.in_place and site.op.name not in _INTERFACE)
    operands = [
        _converted(operand, narrow, wide) if narrow in HALVES or holds_data(signature, port) else operand
        for port, operand in zip(signature.operands, site.operands(), strict=True)
    ]
    attrs = dict(site.attrs)
    if attrs.get("dtype") == narrow:
        attrs["dtype"] = wide
    if narrow in NARROW:  # the constants that the op spells out
        whole = bool if narrow == "bool" else int
        attrs |= {"value": int(whole(attrs["value"]))} if signature.pure_name == "pd_op.full" else {}
        attrs |= {"values": [int(whole(value)) for value in attrs["values"]]} if "values" in attrs else {}
    results = zip(site.op.results, emit(signature.pure_name, *operands, **attrs), strict=True)
    return tuple(_converted(new, wide, narrow) if _holds(old.type, narrow) else new for old, new in results)


def _holds(type: Type | None, dtype: str) -> bool:
    if isinstance(type, VectorType):
        return any(_holds(member, dtype) for member in type.members)
    return getattr(type, "dtype", None) == dtype


def _converted(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_converted(member, old, new) for member in value]
    return cast(value, new) if isinstance(value, Term) and value.dtype == old else value


def _computes_in_half(op: Operation) -> bool:
    if not any(value is not None and _holds(value.type, "float16") for value in (*op.operands, *op.results)):
        return False
    return op.name.startswith("pd_op.") and op.name not in _INTERFACE and not op.regions


THROUGH_FLOAT32 = Lowering(frozenset(), lambda site: in_dtype(site, "float16", "float32"), _computes_in_half)
"""For a runtime, which may lack an op for any float16 among its operands and results."""


def _through(wide: str, narrow: Collection[str], only_exact: bool = False) -> Lowering:
    """With `only_exact`, the op must do no arithmetic, which would not wrap around or truncate in floats."""

    def applies(op: Operation) -> bool:
        if kernel_dtype(op) not in narrow:
            return False
        signature = op_def(op.name).signature
        traits, looks_up = signature.traits, any(each.kind == "table" for each in signature.domains.values())
        is_exact = traits.moves_elements or traits.compares or traits.constant or looks_up
        return not traits.reads_bits and (is_exact or not only_exact)

    return Lowering(frozenset(), lambda site: in_dtype(site, str(kernel_dtype(site.op)), wide), applies)


THROUGH_WIDER_DTYPES = (
    _through("float32", HALVES),
    _through("int32", NARROW),
    _through("int64", (*NARROW, "int32")),
    _through("float64", (*NARROW, "int32"), only_exact=True),
)
"""For Paddle, which picks a kernel by one dtype. Integers wrap around when they are cast back."""
