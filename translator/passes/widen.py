"""Makes every float a float64, which finite differences need."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.algebra import cast
from pirtool.ops.registry import op_def
from pirtool.ops.types import FLOATS, ArrayType, TensorType, Type
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import STATED_TYPES, Rewriter, rewrite


def widen(program: PirProgram) -> PirProgram:
    return rewrite(program, _widened)


def _widened(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.regions:
        return None
    kinds = op_def(op.name).signature.attrs
    attrs = {n: "float64" if kinds[n].kind == "dtype" and v in FLOATS else v for n, v in op.attrs.items()}
    types = [_wide(result.type) for result in op.results] if op.name in STATED_TYPES else None
    results = rewriter.builder.create(op.name, rewriter.operands(op), attrs, types).results
    # Some ops, such as one_hot, give float32 whatever they get.
    return [cast(result, "float64") if result.is_float else result for result in results]


def _wide(type: Type | None) -> Type | None:
    if isinstance(type, TensorType) and type.is_float:
        return type.with_dtype("float64")
    if isinstance(type, ArrayType) and type.dtype in FLOATS:
        return ArrayType("float64", type.shape)
    return type
