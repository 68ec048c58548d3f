"""Counts indices from the start, since Paddle 2.6 refuses the negative ones that Paddle 3 takes.

An index that cannot be negative is left as it is, so that most exports gain no ops.
"""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas.indices import coordinates_from_start, index_from_start
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.legacy.tool_notes import COUNTS_FROM_END
from pirtool.translator.passes.manager import PURIFY, Pass


def _ops(names: str) -> frozenset[str]:
    return frozenset(name if "." in name else f"pd_op.{name}" for name in names.split())


_BY_COORDINATES = _ops("gather_nd scatter_nd_add")
_INDEXING = _BY_COORDINATES | _ops("gather index_select take_along_axis scatter index_add put_along_axis")


def _with_indices_from_start(program: PirProgram) -> PirProgram:
    # An op that was translated from a file of Paddle 2 never had a negative index.
    indexing = [
        op
        for op in program.walk()
        if op.name in _INDEXING
        and (not op.is_from_legacy or (op.origin and COUNTS_FROM_END in op.origin.notes))
    ]
    safe = _never_negative(program) if indexing else set()
    unsafe = {op for op in indexing if op.operands[1] not in safe}

    def resolve(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op not in unsafe:
            return None
        x, index, *others = rewriter.rule_operands(op)
        axis = others[0] if op.name == "pd_op.gather" else op.attrs.get("axis", 0)
        if not isinstance(axis, int):
            return None
        is_coordinates = op.name in _BY_COORDINATES
        resolved = coordinates_from_start(index, x) if is_coordinates else index_from_start(index, x, axis)
        operands = rewriter.operands(op)
        operands[1] = as_value(resolved)
        return rewriter.builder.create(op.name, operands, op.attrs).results

    return rewrite(program, resolve) if unsafe else program


def _never_negative(program: PirProgram) -> set[Value | None]:
    safe: set[Value | None] = set()
    for op in program.walk():
        safe.update(result for result in op.results if _is_safe(op, result, safe))
    return safe


def _is_safe(op: Operation, result: Value, safe: set[Value | None]) -> bool:
    type = result.type
    if isinstance(type, TensorType) and (type.is_constant or type.dtype in ("bool", "uint8")):
        return all(number is None or number >= 0 for number in type.known or ())
    signature = op_def(op.name).signature
    if op.results.index(result) in signature.positions:
        return True
    if signature.traits.moves_elements and op.name != "builtin.combine":
        return op.operands[0] in safe
    keeps_sign = signature.traits.keeps_sign or op.name == "builtin.combine"
    keeps_sign |= op.name == "pd_op.scale" and op.attrs["bias"] >= 0
    return keeps_sign and safe.issuperset(op.operands)


INDICES_FROM_START = Pass("count indices from the start", _with_indices_from_start, needs=(PURIFY,))
