"""Reads a ProgramDesc: binary (`.pdmodel`, `__model__`), protobuf JSON, or protobuf text."""

import itertools
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from google.protobuf.message import DecodeError

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import Shape, from_paddle_dims
from pirtool.ops.definitions.op_desc import OpDesc, Variable, VarRef
from pirtool.translator.formats.proto_fields import ATTR_FIELDS, ATTR_KINDS, SCALAR_FIELDS, VAR_KINDS
from pirtool.translator.formats.proto_schema import new_program_desc, parser
from pirtool.translator.legacy.program import DTYPE_NAMES, Block, LegacyProgram
from pirtool.translator.legacy.provenance import read_release
from pirtool.translator.legacy.state import settle_state
from pirtool.translator.legacy.stored_types import declare_tables_dense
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
# How this attribute starts. It is often most of the file, and of no use without the source.
_CALL_STACK = b"\n\x0cop_callstack"
_WORD_OR_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+')
# `to_string(True, True)` adds these lines, which are not in the schema.
_DETAIL_LINE = re.compile(
    r"^[ \t]*(error_clip|trainable|optimize_attr|regularizer|do_model_average|need_clip): .*$", re.MULTILINE
)


def read_binary(data: bytes) -> LegacyProgram:
    try:
        return _program(parser("ShallowProgram")(data))
    except DecodeError:
        raise InputError(
            "not a whole ProgramDesc: the file is cut short, damaged, or no Paddle program"
        ) from None


def read_json(document: dict[str, Any]) -> LegacyProgram:
    from google.protobuf import json_format

    try:
        return read_binary(
            json_format.ParseDict(_with_old_names(document), new_program_desc(), True).SerializeToString()
        )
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
        return read_binary(
            text_format.Parse(text, new_program_desc(), allow_unknown_field=True).SerializeToString()
        )
    except (text_format.ParseError, ValueError) as error:
        raise InputError(f"not valid ProgramDesc text: line {str(error).splitlines()[0]:.200}") from None


def _program(desc: Any) -> LegacyProgram:
    if not desc.blocks:
        raise InputError("not a Paddle program: it has no blocks")
    reader = _Reader()
    blocks = [reader.block(index, block) for index, block in enumerate(desc.blocks)]
    program = LegacyProgram(blocks, *blocks[0].take_feeds_and_fetches())
    program.feeds = program.feeds or program.implied_feeds()
    feeds = set(program.feeds)
    for variable in (variable for block in blocks for variable in block.vars.values()):
        variable.need_check_feed |= variable.name not in feeds
    declare_tables_dense(program)
    settle_state(program)
    unfold(program)
    op_versions = {_text(pair.op_name): pair.op_version.version for pair in desc.op_version_map.pair}
    read_release(program, desc.version.version, op_versions)
    return program


class _Reader:
    """A long program says the same few things over and over, and each is read and kept once."""

    def __init__(self) -> None:
        self._text = cache(_text)
        self._type = cache(_variable_type)
        self._attributes = cache(partial(_attributes, cache(_named_attribute)))

    def block(self, index: int, desc: Any) -> Block:
        has_forward = desc.HasField("forward_block_idx") and desc.forward_block_idx >= 0
        variables = map(self._variable, map(parser("ShallowVar"), desc.vars))
        return Block(
            index=index,
            parent=desc.parent_idx if index else None,
            vars={variable.name: variable for variable in variables},
            ops=list(map(self._op, itertools.count(), map(parser("ShallowOp"), desc.ops))),
            forward_block=desc.forward_block_idx if has_forward else None,
        )

    def _variable(self, desc: Any) -> Variable:
        kind, dtype, shape, lod_level = self._type(desc.type)
        is_state = desc.persistable and kind == "tensor" and not desc.is_parameter
        flags = desc.persistable, desc.stop_gradient, True, desc.need_check_feed
        return Variable(self._text(desc.name), kind, dtype, shape, *flags, lod_level, is_state)

    def _op(self, index: int, desc: Any) -> OpDesc:
        stored = [attr for attr in desc.attrs[:] if not attr.startswith(_CALL_STACK)]
        attrs, kinds = self._attributes(*stored)
        return OpDesc(
            self._text(desc.type), self._slots(desc.inputs), self._slots(desc.outputs), attrs, index, kinds
        )

    def _slots(self, slots: Any) -> dict[str, list[str]]:
        found, text = {}, self._text
        for slot in slots[:]:
            if names := slot.arguments[:]:
                found[text(slot.parameter)] = [text(names[0])] if len(names) == 1 else list(map(text, names))
        return found


def _attributes(read: Callable[[bytes], tuple[str, str, Any]], *stored: bytes) -> tuple[Attrs, ...]:
    """The values and the kinds."""
    found = [each for each in map(read, stored) if each[0] != "op_callstack"]
    values, kinds = {name: value for name, _, value in found}, {name: kind for name, kind, _ in found}
    return Attrs(values), Attrs(kinds)


def _text(value: str | bytes) -> str:
    # protobuf hands over a string that is not UTF-8 as bytes.
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def _variable_type(data: bytes) -> tuple[str, str | None, Shape | None, int]:
    """The kind, the dtype, the shape and the level of LoD."""
    desc = parser("VarType")(data)
    kind = VAR_KINDS[desc.type]
    if kind == "selected_rows" and desc.HasField("selected_rows"):
        return (
            kind,
            DTYPE_NAMES.get(desc.selected_rows.data_type),
            from_paddle_dims(desc.selected_rows.dims),
            0,
        )
    holder = {"tensor": desc.lod_tensor, "array": desc.tensor_array}.get(kind)
    if holder is None or not holder.HasField("tensor"):
        return kind, None, None, 0
    return (
        kind,
        DTYPE_NAMES.get(holder.tensor.data_type),
        from_paddle_dims(holder.tensor.dims),
        holder.lod_level,
    )


def _named_attribute(data: bytes) -> tuple[str, str, Any]:
    desc = parser("Attr")(data)
    kind = ATTR_KINDS[desc.type]
    return _text(desc.name), kind, _attribute(kind, getattr(desc, ATTR_FIELDS[kind]))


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
