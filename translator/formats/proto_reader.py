"""Reads a ProgramDesc: binary (`.pdmodel`, `__model__`), protobuf JSON, or protobuf text."""

import re
from typing import Any

from google.protobuf.message import DecodeError

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.op_desc import OpDesc, Variable, VarRef
from pirtool.ops.core.types import from_paddle_dims
from pirtool.translator.formats.proto_fields import ATTR_FIELDS, ATTR_KINDS, SCALAR_FIELDS, VAR_KINDS
from pirtool.translator.formats.proto_schema import new_program_desc
from pirtool.translator.legacy.program import DTYPE_NAMES, Block, LegacyProgram
from pirtool.translator.legacy.provenance import read_release
from pirtool.translator.legacy.unfolding import unfold

# Paddle 3 renamed these and kept their numbers.
_RENAMED = {
    "DENSE_TENSOR": "LOD_TENSOR",
    "DENSE_TENSOR_ARRAY": "LOD_TENSOR_ARRAY",
    "dense_tensor": "lod_tensor",
    "denseTensor": "lodTensor",
    "legacy_lod_level": "lod_level",
    "legacyLodLevel": "lodLevel",
}
_WORD_OR_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+')
# `to_string(True, True)` adds these lines, which are not in the schema.
_DETAIL_LINE = re.compile(
    r"^[ \t]*(error_clip|trainable|optimize_attr|regularizer|do_model_average|need_clip): .*$", re.MULTILINE
)


def read_binary(data: bytes) -> LegacyProgram:
    desc = new_program_desc()
    try:
        desc.ParseFromString(data)
    except DecodeError:
        raise InputError(
            "not a whole ProgramDesc: the file is cut short, damaged, or no Paddle program"
        ) from None
    return _program(desc)


def read_json(document: dict[str, Any]) -> LegacyProgram:
    from google.protobuf import json_format

    try:
        return _program(json_format.ParseDict(_with_old_names(document), new_program_desc(), True))
    except (json_format.ParseError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"not valid ProgramDesc JSON: {str(error).splitlines()[0]:.200}") from None


def _with_old_names(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {_RENAMED.get(name, name): _with_old_names(value, name) for name, value in node.items()}
    if isinstance(node, list):
        return [_with_old_names(value) for value in node]
    return _RENAMED.get(node, node) if key == "type" and isinstance(node, str) else node


def read_text(text: str) -> LegacyProgram:
    from google.protobuf import text_format

    text = _WORD_OR_STRING.sub(lambda word: _RENAMED.get(word[0], word[0]), _DETAIL_LINE.sub("", text))
    try:
        return _program(text_format.Parse(text, new_program_desc(), allow_unknown_field=True))
    except (text_format.ParseError, ValueError) as error:
        raise InputError(f"not valid ProgramDesc text: line {str(error).splitlines()[0]:.200}") from None


def _program(desc: Any) -> LegacyProgram:
    if not desc.blocks:
        raise InputError("not a Paddle program: it has no blocks")
    blocks = [_block(index, block) for index, block in enumerate(desc.blocks)]
    program = LegacyProgram(blocks, *blocks[0].take_feeds_and_fetches())
    program.feeds = program.feeds or program.implied_feeds()
    for declared in desc.blocks[0].vars:
        if declared.name in program.feeds and declared.name in blocks[0].vars:
            blocks[0].vars[declared.name].need_check_feed = declared.need_check_feed
    unfold(program)
    op_versions = {_text(pair.op_name): pair.op_version.version for pair in desc.op_version_map.pair}
    read_release(program, desc.version.version, op_versions)
    return program


def _block(index: int, desc: Any) -> Block:
    has_forward = desc.HasField("forward_block_idx") and desc.forward_block_idx >= 0
    return Block(
        index=index,
        parent=desc.parent_idx if index else None,
        vars={variable.name: variable for variable in map(_variable, desc.vars)},
        ops=[_op(position, op) for position, op in enumerate(desc.ops)],
        forward_block=desc.forward_block_idx if has_forward else None,
    )


def _text(value: str | bytes) -> str:
    # protobuf hands over a string that is not UTF-8 as bytes.
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def _variable(desc: Any) -> Variable:
    kind = VAR_KINDS[desc.type.type]
    variable = Variable(
        _text(desc.name), kind, persistable=desc.persistable, stop_gradient=desc.stop_gradient
    )
    holder = {"tensor": desc.type.lod_tensor, "array": desc.type.tensor_array}.get(kind)
    if holder is not None and holder.HasField("tensor"):
        variable.dtype = DTYPE_NAMES.get(holder.tensor.data_type)
        variable.shape = from_paddle_dims(holder.tensor.dims)
        variable.lod_level = holder.lod_level
    return variable


def _op(index: int, desc: Any) -> OpDesc:
    op = OpDesc(_text(desc.type), _slots(desc.inputs), _slots(desc.outputs), index=index)
    for attr in desc.attrs:
        name = _text(attr.name)
        if name != "op_callstack":  # often most of the file, and of no use without the source
            op.kinds[name] = kind = ATTR_KINDS[attr.type]
            op.attrs[name] = _attribute(kind, getattr(attr, ATTR_FIELDS[kind]))
    return op


def _slots(slots: Any) -> dict[str, list[str]]:
    return {_text(slot.parameter): list(map(_text, slot.arguments)) for slot in slots if slot.arguments}


def _attribute(kind: str, stored: Any) -> Any:
    if kind in ("var", "vars"):
        return VarRef(tuple(map(_text, stored if kind == "vars" else [stored])), is_list=kind == "vars")
    if kind.endswith("s"):
        return (
            [_attribute(kind[:-1], member) for member in stored]
            if kind in ("scalars", "strings")
            else list(stored)
        )
    if kind == "scalar":
        field = SCALAR_FIELDS.get(stored.type)
        return getattr(stored, field) if field else complex(stored.c.r, stored.c.i)
    return _text(stored) if kind == "string" else stored
