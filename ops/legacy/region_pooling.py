"""Pooling each region of an image to one size."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import attrs_of


def _pooled(op: Call, more: str = "") -> list[Any]:
    attrs = attrs_of(op, f"pooled_height pooled_width spatial_scale {more}")
    return emit(op.type, op.input("X"), op.input("ROIs"), op.optional("RoisNum"), **attrs)


@legacy_kernel("roi_pool")
def roi_pool(op: Call) -> Outputs:
    pooled, places = _pooled(op)
    return {"Out": pooled, "Argmax": places}


@legacy_kernel("psroi_pool")
def psroi_pool(op: Call) -> Outputs:
    return {"Out": _pooled(op, "output_channels")[0]}
