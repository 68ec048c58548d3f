"""Finds the value that a user names, and makes an output of it."""

from collections.abc import Mapping
from dataclasses import replace

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.errors import InputError, suggestion
from pirtool.ops.core.types import TensorType
from pirtool.translator.backward.marking import named_values
from pirtool.translator.formats.pir_text import numbered_values
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir

LOSS = "loss"
"""Unless a variable has this name, it stands for the value from which the backward pass starts."""


def find_value(program: PirProgram, name: str, option: str) -> Value:
    """Return a tensor of the top block, by its name or by its label in PIR text."""
    values = named_values(program)
    if name.startswith("%") and name not in values:
        top = set(program.block.ops)
        values = {f"%{each}": value for each, value in values.items()}
        values |= {label: value for label, value in numbered_values(program).items() if value.op in top}
    value = values.get(name) or (loss_of(program) if name == LOSS else None)
    if value is None:
        hint = suggestion(name, values) or "; `pirtool show --values` lists them"
        raise InputError(f"{option}: {program.source} has no value '{name}' outside branches and loops{hint}")
    if not isinstance(value.type, TensorType):
        raise InputError(f"{option}: '{name}' is {value.type}, and no tensor")
    return value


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
