"""Writes a validated legacy program as a `.pdmodel`, laid out as Paddle 2.6 exports one."""

from collections.abc import Hashable
from functools import cache
from typing import Any, TypeAlias

from pirtool.ops.core.attributes import as_attrs
from pirtool.ops.core.types import to_paddle_dims
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.meanings import schema_in
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc, Release, Variable, VarRef
from pirtool.ops.definitions.schemas import find_schema
from pirtool.translator.formats.proto_fields import ATTR_FIELDS, ATTR_NUMBERS, SCALAR_FIELDS, VAR_NUMBERS
from pirtool.translator.formats.proto_schema import new_program_desc
from pirtool.translator.legacy.program import DTYPE_NUMBERS, Block, LegacyProgram
from pirtool.translator.legacy.tool_notes import is_note, kind_by_value

_Slots: TypeAlias = tuple[frozenset[str], frozenset[str]]


def write_binary(program: LegacyProgram) -> bytes:
    """Every variable must be declared: Paddle creates only those that are."""
    desc = new_program_desc()
    for block in program.blocks:
        _add_block(desc.blocks.add(), block, program)
    common, release = tables.table("common"), program.release
    stamp = release[0] * 1_000_000 + release[1] * 1000
    desc.version.version = common["legacy_version"] if release == BASELINE else stamp
    for name, version in common["op_versions"].items():
        desc.op_version_map.pair.add(op_name=name).op_version.version = version
    data: bytes = desc.SerializeToString()
    return data


def _add_block(desc: Any, block: Block, program: LegacyProgram) -> None:
    desc.idx = block.index
    desc.parent_idx = -1 if block.parent is None else block.parent
    if block.forward_block is not None:
        desc.forward_block_idx = block.forward_block
    variables, ops = list(block.vars.values()), block.ops
    if block.index == 0 and program.fetches:  # a training program gets these ops from the executor
        feed, fetch = _free_name("feed", block), _free_name("fetch", block)
        variables += [
            Variable(feed, "feed_minibatch", persistable=True),
            Variable(fetch, "fetch_list", persistable=True),
        ]
        feeds = [_column_op("feed", feed, name, col) for col, name in enumerate(program.feeds)]
        fetches = [_column_op("fetch", name, fetch, col) for col, name in enumerate(program.fetches)]
        ops = [*reversed(feeds), *ops, *fetches]
    for variable in sorted(variables, key=lambda variable: variable.name):
        _add_variable(desc.vars.add(), variable, is_feed=block.index == 0 and variable.name in program.feeds)
    _add_ops(desc, ops)


def _add_ops(desc: Any, ops: list[OpDesc]) -> None:
    # A long program repeats a few types with the same attributes.
    encoded: dict[Hashable, tuple[bytes, _Slots]] = {}
    for op in ops:
        added, key = desc.ops.add(), (op.type, op.release, as_attrs(op.attrs), tuple(op.kinds.items()))
        if known := encoded.get(key):
            added.MergeFromString(known[0])
        else:
            _add_attributes(added, op)
            known = encoded[key] = added.SerializeToString(), _always_written(op.type, op.release)
        _add_slots(added, op, known[1])


def _free_name(name: str, block: Block) -> str:
    while name in block.vars:
        name += "_"
    return name


def _column_op(type: str, source: str, target: str, col: int) -> OpDesc:
    return OpDesc(type, {"X": [source]}, {"Out": [target]}, {"col": col}, kinds={"col": "int"})


def _add_variable(desc: Any, variable: Variable, is_feed: bool) -> None:
    desc.name = variable.name
    desc.type.type = VAR_NUMBERS[variable.kind]
    desc.persistable = variable.persistable
    desc.stop_gradient = variable.stop_gradient
    if is_feed:
        desc.need_check_feed = variable.need_check_feed
    if variable.kind in ("tensor", "array"):
        holder = desc.type.lod_tensor if variable.kind == "tensor" else desc.type.tensor_array
        holder.tensor.data_type = DTYPE_NUMBERS[variable.dtype or "float32"]
        holder.tensor.dims.extend(to_paddle_dims(variable.shape or ()))
        holder.lod_level = variable.lod_level
        desc.is_parameter = variable.persistable and not variable.state


def _always_written(type: str, release: Release) -> _Slots:
    """Return the input and output slots that are written even when empty: runtimes ask for them by name."""
    if find_schema(type) is None:
        return frozenset(), frozenset()
    schema = schema_in(type, release)
    return frozenset(schema.inputs), frozenset(() if schema.family == tables.OPAQUE else schema.outputs)


@cache
def _unwritten_when_empty(type: str) -> list[str]:
    names: str = tables.table("common")["unwritten_when_empty"].get(type, "")
    return names.split()


def _add_slots(desc: Any, op: OpDesc, always: _Slots) -> None:
    inputs, outputs = always
    for side, slots, declared in ((desc.inputs, op.inputs, inputs), (desc.outputs, op.outputs, outputs)):
        for slot in sorted(declared.union(slots)):
            if (names := slots.get(slot)) or slot not in _unwritten_when_empty(op.type):
                side.add(parameter=slot, arguments=names)


def _add_attributes(desc: Any, op: OpDesc) -> None:
    desc.type = op.type
    schema, unwritten = (
        find_schema(op.type) and schema_in(op.type, op.release),
        _unwritten_when_empty(op.type),
    )
    attrs = {name: value for name, value in op.attrs.items() if name not in unwritten or value}
    if op.type == "set_value" and attrs.keys().isdisjoint(unwritten):
        attrs["values"] = []
    for name, value in sorted(attrs.items()):
        kind = schema.attrs[name].kind if schema and name in schema.attrs else op.kinds.get(name)
        kind = kind or (kind_by_value(value) if is_note(name) else None)
        if kind is not None:  # an irrelevant attribute from a short form has no kind, and is not needed
            _set_attribute(desc.attrs.add(name=name), kind, value)


def _set_attribute(desc: Any, kind: str, value: Any) -> None:
    if isinstance(value, VarRef):
        kind, value = ("vars", value.names) if value.is_list else ("var", value.names[0])
    elif kind == "dtype":
        kind, value = "int", -1 if value is None else DTYPE_NUMBERS[value]
    desc.type = ATTR_NUMBERS[kind]
    if kind == "scalar":
        _set_scalar(desc.scalar, value)
    elif kind == "scalars":
        for member in value:
            _set_scalar(desc.scalars.add(), member)
    elif kind.endswith("s"):
        getattr(desc, ATTR_FIELDS[kind]).extend(value)
    else:
        setattr(desc, ATTR_FIELDS[kind], value)


def _set_scalar(desc: Any, value: bool | int | float | complex) -> None:
    if isinstance(value, complex):
        desc.type, desc.c.r, desc.c.i = 4, value.real, value.imag
        return
    desc.type = 1 if isinstance(value, bool) else 2 if isinstance(value, int) else 3
    setattr(desc, SCALAR_FIELDS[desc.type], value)
