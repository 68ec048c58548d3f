"""Lists a model's values, finds the one that a user names, and makes an output of it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.errors import InputError, PirtoolError, suggestion
from pirtool.ops.core.notices import without_warnings
from pirtool.ops.core.types import TensorType, Type
from pirtool.ops.definitions.schemas import find_schema
from pirtool.translator.backward.marking import named_values
from pirtool.translator.formats.pir_text import numbered_values
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir

LOSS = "loss"
"""Unless a variable has this name, it stands for the value from which the backward pass starts."""


def find_value(program: PirProgram, name: str, option: str) -> Value:
    """Return a tensor of the top block, by its name or by its label in PIR text."""
    values = named_values(program)
    if name.startswith("%") and name not in values:
        values = {f"%{each}": value for each, value in values.items()} | _labelled(program)
    value = values.get(name) or (loss_of(program) if name == LOSS else None)
    if value is None:
        hint = suggestion(name, values) or "; `pirtool show --values` lists them"
        raise InputError(f"{option}: {program.source} has no value '{name}' outside branches and loops{hint}")
    if not isinstance(value.type, TensorType):
        raise InputError(f"{option}: '{name}' is {value.type}, and no tensor")
    return value


def _labelled(program: PirProgram) -> dict[str, Value]:
    """Return the values of the top block by their labels in PIR text."""
    top = set(program.block.ops)
    return {label: value for label, value in numbered_values(program).items() if value.op in top}


class Listed(NamedTuple):
    """A value that can be fetched or cut at."""

    name: str
    type: str
    op: str
    reads: list[str]


def listed_values(model: Model) -> list[Listed]:
    """Return the tensors outside branches and loops, in order, under the names by which they are found."""
    program = model.program
    return list(_pir_values(program) if isinstance(program, PirProgram) else _variables(model, program))


def _pir_values(program: PirProgram) -> Iterator[Listed]:
    names = {value: label for label, value in _labelled(program).items()}
    names |= {value: name for name, value in named_values(program).items()}

    def shown(value: Value) -> list[str]:
        members = combine.operands if (combine := value.made_by("builtin.combine")) else [value]
        return [names[member] for member in members if member]

    for op in program.block.ops:
        reads = [name for value in op.reads() for name in shown(value)]
        for value in op.results if op.name != "pd_op.fetch" else ():
            if isinstance(value.type, TensorType):
                yield Listed(names[value], str(value.type), op.name, reads)


def _variables(model: Model, program: LegacyProgram) -> Iterator[Listed]:
    """A variable that is written twice means its last value. Declared types stand in for inferred ones."""
    main, state = program.blocks[0], model.state_names()
    types: dict[str, Type | None] = {name: each.tensor_type for name, each in main.vars.items()}
    with suppress(PirtoolError), without_warnings():
        types |= {name: value.type for name, value in named_values(as_pir(model)).items()}
    given = {name: "state" if name in state else "parameter" for name in program.parameters()}
    given |= dict.fromkeys(program.feeds, "feed")
    yield from (
        Listed(name, str(types.get(name) or "unknown type"), kind, []) for name, kind in given.items()
    )
    last = {name: op for op in main.ops for name in op.writes() if name not in given}
    for op in main.ops:
        schema = find_schema(op.type)  # it has the main result first
        for slot in dict.fromkeys([*(schema.outputs if schema else ()), *op.outputs]):
            for name in op.outputs.get(slot, ()) if slot != "XShape" else ():
                if last.get(name) is op and (name not in main.vars or main.vars[name].kind == "tensor"):
                    yield Listed(name, str(types.get(name) or "unknown type"), op.type, op.reads())


def loss_of(program: PirProgram) -> Value | None:
    """Return the single number whose gradient is set to 1, if the program has a backward pass."""
    values = named_values(program)
    for op in program.block.ops:
        if op.name == "pd_op.full" and GRAD in (name := op.results[0].name or ""):
            return values.get(name.partition(GRAD)[0])
        if op.name == "pd_op.full_like" and (x := op.operands[0]) and (fill := op.operands[1]):
            is_number = x.is_float and x.tensor_type.size == 1 and x.op and x.op.operands
            if is_number and (one := fill.made_by("pd_op.full")) and one.attrs["value"] == 1:
                return x
    return None


def with_outputs(model: Model, names: Mapping[str, str], option: str) -> Model:
    """Return the model, in its own IR, with a further output for each value. `names` maps those to values."""
    program = model.program
    if isinstance(program, PirProgram):
        rewriter = Rewriter(program)
        copy = rewriter.run()
        for col, (output, name) in enumerate(names.items(), len(copy.outputs())):
            Builder(copy.block).fetch(rewriter.values[find_value(program, name, option)], output, col)
        return model.holding(copy)
    written = {*program.blocks[0].vars, *(name for op in program.blocks[0].ops for name in op.writes())}
    variables = [
        name if name in written else find_value(as_pir(model), name, option).name for name in names.values()
    ]
    if None in variables:
        raise InputError(f"{option}: a value of {model.source} must be named by its variable")
    return model.holding(replace(program, fetches=[*program.fetches, *filter(None, variables)]))
