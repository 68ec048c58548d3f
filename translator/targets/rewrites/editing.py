"""Small changes to a finished legacy program: ops put before and after one op, or in its place."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pirtool.ops.core.types import Shape, TensorType, to_paddle_dims
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.ops.definitions.schemas import schema_of
from pirtool.translator.legacy.attributes import settled_value
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.names import Names


class Edit:
    """One op, which stays the same object, so that a refusal still finds what it was translated from."""

    def __init__(self, program: LegacyProgram, block: Block, op: OpDesc, names: Names) -> None:
        self.program = program
        self.block = block
        self.op = op
        self.before: list[OpDesc] = []
        self.after: list[OpDesc] = []
        self._names = names

    def variable(self, name: str) -> Variable:
        variable = self.program.find_var(self.block, name)
        assert variable is not None
        return variable

    def type_of(self, name: str) -> TensorType:
        variable = self.variable(name)
        assert variable.dtype is not None and variable.shape is not None
        return TensorType(variable.dtype, variable.shape)

    def tensor(self, slot: str) -> TensorType:
        return self.type_of((self.op.inputs.get(slot) or self.op.outputs[slot])[0])

    def declared(self, type: TensorType) -> str:
        name = self._names.fresh(f"{self.op.type}.edit")
        self.block.vars[name] = Variable(name, "tensor", type.dtype, type.shape, stop_gradient=True)
        return name

    def become(self, type: str, slots: Mapping[str, str | None] = {}, /, **attrs: Any) -> None:
        """Turn the op into another. `slots` renames; a slot that the new op lacks is dropped."""
        op, schema = self.op, schema_of(type)
        inputs, outputs = (
            {new: names for slot, names in filled.items() if (new := slots.get(slot, slot)) in ports}
            for filled, ports in ((op.inputs, schema.inputs), (op.outputs, schema.outputs))
        )
        made = self.made(type, inputs, outputs, attrs)
        op.type, op.inputs, op.outputs, op.attrs = type, made.inputs, made.outputs, made.attrs

    def made(self, type: str, inputs: Any, outputs: Any, attrs: dict[str, Any]) -> OpDesc:
        schema = schema_of(type)
        if "XShape" in schema.outputs and "XShape" not in outputs:
            x = self.type_of(inputs["X"][0])
            outputs["XShape"] = [self.declared(x.with_shape((0, *x.shape)))]
        return OpDesc(type, inputs, outputs, {n: settled_value(schema, n, attrs) for n in schema.attrs})

    def computed(self, result: TensorType, type: str, /, *operands: str, **attrs: Any) -> str:
        """Put an op before this one. The operands fill its input slots in order."""
        schema, name = schema_of(type), self.declared(result)
        inputs = {slot: [operand] for slot, operand in zip(schema.inputs, operands, strict=False)}
        self.before.append(self.made(type, inputs, {next(iter(schema.outputs)): [name]}, attrs))
        return name

    def followed(self, name: str, given: TensorType, type: str, /, **attrs: Any) -> None:
        """Let the op write a new variable of type `given`, from which an op of one operand makes `name`."""
        schema, new = schema_of(type), self.declared(given)
        self.op.outputs = _renamed(self.op.outputs, name, new)
        inputs, outputs = {next(iter(schema.inputs)): [new]}, {next(iter(schema.outputs)): [name]}
        self.after.insert(0, self.made(type, inputs, outputs, attrs))

    def read_instead(self, name: str, other: str) -> None:
        self.op.inputs = _renamed(self.op.inputs, name, other)

    def read_instead_inside(self, name: str, other: str) -> None:
        """The same for the ops of this op's body, at any depth."""
        pending = [self.op]
        while pending:
            if (body := pending.pop().sub_block) is not None:
                for op in self.program.blocks[body].ops:
                    op.inputs = _renamed(op.inputs, name, other)
                    pending.append(op)

    def reshaped(self, name: str, shape: Shape) -> str:
        result = self.type_of(name).with_shape(shape)
        return self.computed(result, "reshape2", name, shape=to_paddle_dims(shape))

    def reshape_result(self, name: str, given: Shape) -> None:
        """The op now gives `name` in the shape `given`."""
        wanted = self.type_of(name)
        if given != wanted.shape:
            self.followed(name, wanted.with_shape(given), "reshape2", shape=to_paddle_dims(wanted.shape))

    def cast(self, name: str, dtype: str) -> str:
        given = self.type_of(name)
        if given.dtype == dtype:
            return name
        return self.computed(given.with_dtype(dtype), "cast", name, in_dtype=given.dtype, out_dtype=dtype)

    def cast_result(self, name: str, given: str) -> None:
        wanted = self.type_of(name)
        if given != wanted.dtype:
            self.followed(name, wanted.with_dtype(given), "cast", in_dtype=given, out_dtype=wanted.dtype)


def _renamed(slots: dict[str, list[str]], old: str, new: str) -> dict[str, list[str]]:
    return {slot: [new if name == old else name for name in names] for slot, names in slots.items()}


def edit_ops(program: LegacyProgram, change: Callable[[Edit], None]) -> None:
    names = Names(name for block in program.blocks for name in block.vars)
    for block in program.blocks:
        ops = []
        for op in block.ops:
            change(edit := Edit(program, block, op, names))
            ops += [*edit.before, op, *edit.after]
        block.ops = ops
        for index, op in enumerate(ops):
            op.index = index


def convert_output(program: LegacyProgram, name: str, result: TensorType, type: str, /, **attrs: Any) -> None:
    """Pass an output through one more op. It keeps its name."""
    main = program.blocks[0]
    names = Names(taken for block in program.blocks for taken in block.vars)
    inner = names.fresh(f"{name}.inner")
    for _, op in program.all_ops():
        op.inputs, op.outputs = _renamed(op.inputs, name, inner), _renamed(op.outputs, name, inner)
    main.vars[inner] = replace(main.vars[name], name=inner)
    main.vars[name] = replace(main.vars[name], dtype=result.dtype, shape=result.shape)
    last = Edit(program, main, OpDesc(type), names).made(type, {"X": [inner]}, {"Out": [name]}, attrs)
    last.index = main.ops[-1].index + 1
    main.ops.append(last)
