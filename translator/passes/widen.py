"""Makes every float a float64, and every complex number a complex128, which finite differences need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.core.types import DTYPES, ArrayType, TensorType, Type
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import cast
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import STATED_TYPES, Rewriter, rewrite


def widen(program: PirProgram) -> PirProgram:
    return rewrite(program, _widened)


def _widened(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.regions:
        return None
    kinds = op_def(op.name).signature.attrs
    attrs = {n: DTYPES[v].widest if kinds[n].kind == "dtype" and v else v for n, v in op.attrs.items()}
    types = [_wide(result.type) for result in op.results] if op.name in STATED_TYPES else None
    results = rewriter.builder.create(op.name, rewriter.operands(op), attrs, types).results
    if op.name == "pd_op.data":  # no attribute holds the LoD
        results[0].type = results[0].tensor_type.with_lod(op.results[0].tensor_type.lod_level)
    # Some ops, such as one_hot, give float32 whatever they get.
    return [
        cast(result, DTYPES[result.dtype].widest) if result.is_differentiable else result
        for result in results
    ]


def _wide(type: Type | None) -> Type | None:
    if isinstance(type, TensorType | ArrayType):
        return replace(type, dtype=DTYPES[type.dtype].widest)
    return type
