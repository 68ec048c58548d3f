"""How Paddle 3 spells stored values outside an export, and the one spelling that they have in pirtool.

There, state is a persistable `pd_op.data`, and a startup program names what it has computed with
`set_parameter` or `shadow_output`. Here each is a `builtin.parameter`, which `assign_out_` writes to.
"""

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import TensorType, without_values
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.state import STORE

SET_PARAMETER, SHADOW_OUTPUT = "builtin.set_parameter", "builtin.shadow_output"
NAMING_OPS = {SET_PARAMETER: "parameter_name", SHADOW_OUTPUT: "output_name"}
"""Each with the attribute that holds the name."""


def as_state(op: Operation) -> None:
    """Make a stored value of a persistable `data` op."""
    flags = {"persistable": True, "trainable": False, "need_clip": False, "state": True}
    op.name, op.attrs = "builtin.parameter", Attrs({"name": op.attrs["name"], **flags})
    op.results[0].stop_gradient = True


def adopt_stored_values(program: PirProgram) -> None:
    """Replace the ops that name a value. A `shadow_output` must have been told if that is persistable."""
    if not any(op.name in NAMING_OPS for op in program.block.ops):
        return
    stored, ops, program.block.ops = program.parameters(), program.block.ops, []
    builder, stores = Builder(program.block), {}
    for op in ops:
        if op.name not in NAMING_OPS:
            program.block.ops.append(op)
            continue
        name, value = str(op.attrs[NAMING_OPS[op.name]]), op.operands[0]
        op.drop_uses()
        if value is None or not isinstance(value.type, TensorType):
            raise InputError(f"{op.name} of '{name}' needs a tensor")
        if op.name == SET_PARAMETER or op.attrs["persistable"] or name in stored:
            declare = builder.parameter if op.name == SET_PARAMETER else builder.state
            stored[name] = stored.get(name) or declare(name, value.type)
            stores[name] = value
        else:  # it only gives the executor a name to fetch the value by
            value.name = name
    for name, value in stores.items():
        _store(builder, value, stored[name])


def _store(builder: Builder, value: Value, place: Value) -> None:
    """The name stands for the value's buffer, so it has whatever later ops leave there."""
    if value is not place:
        builder.create(STORE, [value, place], types=[without_values(place.type)])
