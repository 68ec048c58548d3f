"""An op as a file holds it, in either IR: what a runtime's table is asked about."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.core.types import TensorType, VectorType
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, VarRef
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import leaves, simplest
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.legacy.program import Block, LegacyProgram

Ports: TypeAlias = dict[str, TensorType | None]


@dataclass(frozen=True)
class WrittenOp:
    type: str
    inputs: dict[str, list[TensorType | None]]
    """The slots that are filled, and the attributes that name variables. None is not a tensor."""
    outputs: dict[str, list[TensorType | None]]
    """Only the slots whose values are used."""
    attrs: dict[str, Any]
    """In PIR, also each mutable operand that is a constant. It is then not among the inputs."""
    source: OpDesc | Operation
    fed: frozenset[str] = frozenset()
    """The slots that hold an input of the program."""

    def tensors(self, slot: str) -> list[TensorType]:
        return [type for type in self.inputs.get(slot) or self.outputs.get(slot) or () if type]

    def tensor(self, slot: str) -> TensorType:
        return self.tensors(slot)[0]


def legacy_ops(program: LegacyProgram) -> Iterator[tuple[Block, OpDesc, WrittenOp]]:
    feeds = set(program.feeds)
    used = program.used_names()

    def types(block: Block, names: Any) -> list[TensorType | None]:
        variables = (program.find_var(block, name) for name in names if name != EMPTY)
        return [variable.tensor_type if variable else None for variable in variables]

    for block, op in program.all_ops():
        read = op.inputs | {
            name: value.names for name, value in op.attrs.items() if isinstance(value, VarRef)
        }
        inputs = {slot: types(block, names) for slot, names in read.items() if names}
        outputs = {
            slot: types(block, names) for slot, names in op.outputs.items() if used.intersection(names)
        }
        fed = frozenset(slot for slot, names in read.items() if feeds.intersection(names))
        yield block, op, WrittenOp(op.type, inputs, outputs, op.attrs, op, fed)


def legacy_interface(program: LegacyProgram) -> tuple[Ports, Ports]:
    types = {name: variable.tensor_type for name, variable in program.blocks[0].vars.items()}
    return {name: types.get(name) for name in program.feeds}, {
        name: types.get(name) for name in program.fetches
    }


def pir_op(op: Operation, live: Collection[Value] = ()) -> WrittenOp:
    """`live` holds values that are in use although nothing reads them yet."""
    signature = op_def(op.name).signature
    inputs, attrs = {}, dict(op.attrs)
    for port, operand in zip(signature.operands, op.operands, strict=False):
        if operand is None or operand.type is None:
            continue
        combine = operand.made_by("builtin.combine")
        plain = simplest(combine.operands if combine else operand, port.mutable) if port.mutable else operand
        if any(leaves(plain)):
            inputs[port.name] = _types(operand)
        else:
            attrs[port.name] = plain
    results = zip(signature.results, op.results, strict=False)
    outputs = {port.name: _types(result) for port, result in results if result.uses or result in live}
    return WrittenOp(op.name.removeprefix("pd_op."), inputs, outputs, attrs, op)


def _types(value: Value) -> list[TensorType | None]:
    members = value.type.members if isinstance(value.type, VectorType) else [value.type]
    return [member if isinstance(member, TensorType) else None for member in members]
