"""Paddle 3 saves no LoD in the type of an input, so what reads one must tell which inputs are ragged."""

from contextlib import suppress
from dataclasses import replace

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.types import TensorType, Type, VectorType
from pirtool.ops.definitions.lod_sharing import reads_lod, shared_results
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.inference.infermeta import infer_shapes
from pirtool.ops.lod.offsets import NoLod
from pirtool.translator.ir.control_flow import types_of
from pirtool.translator.ir.core import Operation, PirProgram, Value


def declare_ragged_inputs(program: PirProgram) -> None:
    """Changes the verified program itself."""
    needed: dict[Value, int] = {}
    for op in reversed(list(program.walk())):
        if op.name == "pd_op.data" and (level := needed.get(value := op.results[0])):
            value.type = value.tensor_type.with_lod(value.tensor_type.lod_level or level)
        for operand, level in _needs(op, [needed.get(result, 0) for result in op.results]):
            needed[operand] = max(needed.get(operand, 0), level)


def _needs(op: Operation, of_results: list[int]) -> list[tuple[Value, int]]:
    """The levels that operands must have, given those that the results must."""
    level = max(of_results, default=0)
    if reads_lod(op.name):
        levels = dict.fromkeys(_read_operands(op), max(1, level + (op.name == "pd_op.sequence_pool")))
        if op.name == "pd_op.sequence_expand":  # its result has the LoD of x
            levels = {0: level, 1: max(op.attrs["ref_level"], 0) + 1}
    elif level and op.name == "builtin.combine":
        is_read = any(reads_lod(user.name) for user, _ in op.results[0].uses)  # others hand on the first's
        levels = dict.fromkeys(range(len(op.operands)) if is_read else [0], level)
    elif level and op.name.startswith("pd_op.") and op.operands and not op.regions:
        types = types_of(op.operands), types_of(op.results)
        source, shared = shared_results(op_def(op.name).signature, types[0], op.attrs, types[1])
        found = [of_results[position] for position in shared if of_results[position]]
        levels = {source: found[-1]} if found else {}
    else:
        levels = {}
    return [(operand, n) for position, n in levels.items() if (operand := op.operands[position])]


def _read_operands(op: Operation) -> list[int]:
    """Those that infermeta refuses without a LoD. That depends on which others are given."""
    types = [_at_level(type, 0) for type in types_of(op.operands)]
    found: list[int] = []
    with suppress(*RULE_ERRORS, StopIteration):  # whatever else is wrong is reported when it is inferred
        for _ in op.operands:
            try:
                infer_shapes(op_def(op.name), types, op.attrs)
                break
            except NoLod as missing:
                found.append(next(n for n, type in enumerate(types) if _holds(type, missing.type)))
                types[found[-1]] = _at_level(types[found[-1]], 1)
    return found


def _at_level(type: Type | None, level: int) -> Type | None:
    """Return a new object, which an error can then be told by."""
    if isinstance(type, VectorType):
        return VectorType(tuple(_at_level(member, level) for member in type.members))
    return replace(type, lod_level=level) if isinstance(type, TensorType) else type


def _holds(type: Type | None, wanted: TensorType) -> bool:
    return any(each is wanted for each in (type.members if isinstance(type, VectorType) else [type]))
