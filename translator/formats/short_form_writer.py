"""Writes a validated legacy program in the short form, leaving out what has its default."""

from typing import Any

import yaml

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import as_pair, to_paddle_dims
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.meanings import schema_in, show_release
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc, Variable, VarRef
from pirtool.ops.definitions.schemas import find_schema
from pirtool.ops.notation.custom import OUR_ATTRIBUTES, own_attributes
from pirtool.translator.formats.short_form import VERSION
from pirtool.translator.legacy.attributes import default_of
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.tool_notes import tool_notes


def short_form_document(program: LegacyProgram) -> dict[str, Any]:
    blocks = list(map(_block, program.blocks))
    body = blocks[0] if len(blocks) == 1 else {"blocks": blocks}
    if program.release != BASELINE:
        body = {"paddle": show_release(program.release), **body}
    return {"version": VERSION, **body, "feed": list(program.feeds), "fetch": list(program.fetches)}


def _block(block: Block) -> dict[str, Any]:
    links = {"parent": block.parent, "forward_block": block.forward_block}
    declared = [
        variable
        for variable in block.vars.values()
        if variable.kind in ("tensor", "array", "step_scopes", "lod_rank_table", "selected_rows")
    ]
    return {
        **{key: index for key, index in links.items() if index is not None},
        "vars": {variable.name: _variable(variable) for variable in declared},
        "ops": list(map(op_entry, block.ops)),
    }


def _variable(variable: Variable) -> dict[str, Any]:
    plain = Variable(variable.name)
    entry: dict[str, Any] = {} if variable.kind == plain.kind else {"type": variable.kind}
    if variable.shape is not None:
        entry["shape"] = to_paddle_dims(variable.shape)
    for key in (
        "dtype",
        "persistable",
        "state",
        "stop_gradient",
        "need_clip",
        "need_check_feed",
        "lod_level",
    ):
        if getattr(variable, key) != getattr(plain, key):
            entry[key] = getattr(variable, key)
    return entry


def op_entry(op: OpDesc) -> dict[str, Any]:
    schema = find_schema(op.type) and schema_in(op.type, op.release)
    attrs = {
        name: _attribute(op.attrs[name], attribute.kind)
        for name, attribute in (schema.attrs.items() if schema else ())
        if schema and repr(op.attrs[name]) != repr(default_of(schema, name))  # repr tells -0.0 from 0.0
    }
    attrs |= {name: _attribute(value, kind) for name, kind, value in tool_notes(op)}
    if schema and schema.family == tables.OPAQUE:
        attrs = {name: _attribute(value, op.kinds[name]) for name, value in own_attributes(op).items()}
        attrs |= {name: op.attrs[name] for name in OUR_ATTRIBUTES if name in op.attrs}
    sides = {"inputs": op.inputs, "outputs": op.outputs}
    parts = {
        side: {slot: list(names) for slot, names in slots.items() if names} for side, slots in sides.items()
    }
    return {"type": op.type, **{key: part for key, part in (parts | {"attrs": attrs}).items() if part}}


def _attribute(value: Any, kind: str) -> Any:
    if isinstance(value, VarRef):
        return {"vars": list(value.names)} if value.is_list else {"var": value.names[0]}
    if isinstance(value, list):
        return [_attribute(member, kind[:-1]) for member in value]
    if value is None:
        return -1  # an unset dtype; null would mean the attribute's default
    # The shortest digits that give the same float32: 0.1, not 0.10000000149011612.
    return float(str(np.float32(value))) if kind == "float" else as_pair(value)


def to_yaml(document: dict[str, Any]) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(
        yaml.dump(document, Dumper=dumper, sort_keys=False, default_flow_style=None, allow_unicode=True)
    )
