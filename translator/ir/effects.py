"""Which operations must stay where they are, and which values do not keep their first contents."""

from pirtool.ops.core.types import ArrayType
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.ir.core import Operation, PirProgram, Value


def overwritten_operands(op: Operation) -> list[Value]:
    signature = find_signature(op.name)
    positions = signature.in_place.values() if signature else ()
    return [operand for position in positions if (operand := op.operands[position]) is not None]


def has_effect(op: Operation) -> bool:
    """Whether the operation must keep its place: it changes state, or reads an array or a stack."""
    signature = find_signature(op.name)
    if signature is None or signature.traits.effect or signature.in_place:
        return True
    if any(isinstance(result.type, ArrayType) for result in op.results):
        return True  # an `if` or a `while` copies the arrays that pass through it
    return any(has_effect(inner) for block in op.blocks for inner in block.ops[:-1])


def overwritten_values(program: PirProgram) -> set[Value]:
    """Values that an in-place op changes after they are made."""
    ops = program.ops_where(lambda name: (signature := find_signature(name)) and signature.in_place)
    return {value for op in ops for value in overwritten_operands(op)}
