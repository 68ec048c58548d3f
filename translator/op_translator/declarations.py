"""Declares the variables that a short form leaves out. Paddle creates only those that are declared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pirtool.ops.core.types import ArrayType, Shape, TensorType, Type
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.definitions.schemas import schema_of
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.names import Names
from pirtool.translator.op_translator.bindings import XShape
from pirtool.translator.op_translator.to_pir import ToPir


class _TypeCollector(ToPir):
    """Translates for the sake of the inferred types alone."""

    def __init__(self, program: LegacyProgram, parameter_types: Mapping[str, TensorType]) -> None:
        super().__init__(program, parameter_types)
        self.types: dict[str, Type | None] = dict(parameter_types)

    def translate_op(self, block: Block, desc: OpDesc) -> None:
        super().translate_op(block, desc)
        for name in desc.writes():
            if isinstance(binding := self.scope.get(name), Value):
                self.types[name] = binding.type
            elif isinstance(binding, XShape):
                self.types[name] = TensorType(binding.of.dtype, (0, *binding.of.shape))


def fully_declared(program: LegacyProgram, parameter_types: Mapping[str, TensorType]) -> LegacyProgram:
    """Return a program in which every variable has a type, and every required output a variable."""
    if _needs_nothing(program):
        return program
    blocks = [
        replace(b, vars=dict(b.vars), ops=[replace(op, outputs=dict(op.outputs)) for op in b.ops])
        for b in program.blocks
    ]
    program = replace(program, blocks=blocks)
    _fill_required_outputs(program)
    lacking = [
        (block, slot, name)
        for block, op in program.all_ops()
        for slot, names in op.outputs.items()
        for name in names
        if name != EMPTY and not _is_complete(program.find_var(block, name))
    ]
    if lacking or not all(map(_is_complete, program.parameters().values())):
        collector = _TypeCollector(program, parameter_types)
        translated = collector.run()
        collector.problems.raise_any()
        types = {r.name: r.type for op in translated.walk() for r in op.results if r.name} | collector.types
        for block, slot, name in [*lacking, *((blocks[0], "", name) for name in program.parameters())]:
            _declare(program, block, slot, name, types.get(name))
    return program


def infer_declarations(program: LegacyProgram, parameter_types: Mapping[str, TensorType]) -> PirProgram:
    """Declare each computed variable with the shape that follows from the ops. Returns the translation."""
    collector = _TypeCollector(program, parameter_types)
    translated = collector.run()
    collector.problems.raise_any()
    shapes: dict[str | None, list[Shape]] = defaultdict(list)
    values = (value for op in translated.walk() for value in op.results)
    for name, type in [*((value.name, value.type) for value in values), *collector.types.items()]:
        if isinstance(type, TensorType | ArrayType) and type.shape is not None:
            shapes[name].append(type.shape)
    for variable in (variable for block in program.blocks for variable in block.vars.values()):
        if not variable.persistable and variable.name not in program.feeds and variable.name in shapes:
            variable.shape = _covering(shapes[variable.name])
    return translated


def _covering(shapes: Sequence[Shape]) -> Shape:
    """Return the last of a variable's shapes, with the sizes unknown that it does not always have."""
    alike = (shape for shape in shapes if len(shape) == len(shapes[-1]))
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*alike, strict=True))


def _needs_nothing(program: LegacyProgram) -> bool:
    required = {type: _required_outputs(type) for type in program.op_types()}
    return all(all(map(_is_complete, block.vars.values())) for block in program.blocks) and all(
        all(map(op.outputs.get, required[op.type]))
        and all(name in block.vars or program.find_var(block, name) for name in op.writes())
        for block, op in program.all_ops()
    )


def _required_outputs(type: str) -> list[str]:
    return [slot for slot, port in schema_of(type).outputs.items() if not port.optional and not port.is_list]


def _is_complete(variable: Variable | None) -> bool:
    return variable is not None and (
        variable.kind != "tensor" or None not in (variable.dtype, variable.shape)
    )


def _fill_required_outputs(program: LegacyProgram) -> None:
    names = Names(
        name
        for block in program.blocks
        for name in [*block.vars, *(n for op in block.ops for n in op.writes())]
    )
    for _, op in program.all_ops():
        for slot in _required_outputs(op.type):
            if not op.outputs.get(slot):
                # Paddle insists that an output such as MeanOut is its input Mean.
                updated = op.inputs.get(slot.removesuffix("Out"))
                op.outputs[slot] = list(updated or [names.fresh(f"{op.type}.{slot}")])


def _declare(program: LegacyProgram, block: Block, slot: str, name: str, type: Type | None) -> None:
    old = program.find_var(block, name)
    # In the main block a new variable is visible to every op that may use it.
    home = next((b for b in program.blocks if old is not None and b.vars.get(name) is old), program.blocks[0])
    variable = (
        replace(old)
        if old
        else Variable(name, "step_scopes" if slot in ("Scope", "StepScopes") else "tensor")
    )
    if isinstance(type, TensorType | ArrayType):
        variable.kind = "tensor" if isinstance(type, TensorType) else "array"
        variable.dtype, variable.shape = type.dtype, type.shape
    home.vars[name] = variable
