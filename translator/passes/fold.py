"""Constant folding. Parameters are not constants: they can be trained, or replaced with --params."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.eager import evaluate
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.cse import is_plain
from pirtool.translator.passes.dce import remove_dead_code

# Above this, a constant would swell the program's text more than computing it costs.
_MOST_ELEMENTS = 1024
_WRITABLE = ("bool", "int32", "int64", "float32", "float64")


def _fold(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    return folded(op, rewriter.operands(op)) if is_plain(rewriter, op) else None


def folded(op: Operation, operands: Sequence[Value | None]) -> list[Term] | None:
    """The results of a pure op as constants, if they are that."""
    if traits_of(op.name).constant or not all(map(_is_foldable, op.results)) or reads_lod(op.name):
        return None
    if all(result.tensor_type.is_constant for result in op.results):
        return [_constant(np.array(r.tensor_type.known, r.dtype).reshape(r.sizes)) for r in op.results]
    if op.name.startswith("builtin.") or not all(map(_is_constant, operands)):
        return None
    try:
        with np.errstate(all="ignore"):
            arrays = evaluate(op_def(op.name), list(map(_data, operands)), op.attrs)
    except (*RULE_ERRORS, IndexError, ValueError):
        return None  # it may be in an arm that never runs
    return list(map(_constant, arrays))


def _is_foldable(value: Value) -> bool:
    type = value.type
    if not isinstance(type, TensorType) or None in type.shape:
        return False
    return type.dtype in _WRITABLE and 0 < (type.size or 0) <= _MOST_ELEMENTS


def _is_constant(value: Value | None) -> bool:
    if value is None:
        return True
    if combine := value.made_by("builtin.combine"):
        return all(
            _is_constant(member) and not (member and _is_overwritten(member)) for member in combine.operands
        )
    return (
        value.op is not None
        and traits_of(value.op.name).constant
        and (value.tensor_type.size or 0) <= _MOST_ELEMENTS
    )


def _is_overwritten(value: Value) -> bool:
    return any(position in op_def(user.name).signature.in_place.values() for user, position in value.uses)


def _data(value: Value | None) -> Any:
    if value is None or value.op is None:
        return None
    if value.op.name == "builtin.combine":
        return list(map(_data, value.op.operands))
    return evaluate(op_def(value.op.name), [], value.op.attrs)[0]


def _constant(array: Array) -> Term:
    values = array.ravel().tolist()
    if len(set(map(repr, values))) == 1:
        return pd.full(shape=list(array.shape), value=values[0], dtype=array.dtype.name)
    if array.ndim == 1 and array.dtype == np.int64:
        return pd.full_int_array(value=values)
    return pd.assign_value(shape=list(array.shape), dtype=array.dtype.name, values=values)


def fold_constants(program: PirProgram) -> PirProgram:
    return remove_dead_code(rewrite(program, _fold))
