"""Tells a custom op from a mistyped one, and from one of Paddle's that pirtool lacks."""

from collections.abc import Iterator
from functools import cache

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import plugins, tables
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc
from pirtool.ops.definitions.paddle_ops import paddle_names, refusal
from pirtool.ops.definitions.schemas import legacy_op_types
from pirtool.ops.notation.custom import OUR_ATTRIBUTES, PIR_KINDS, own_attributes
from pirtool.translator.legacy.attributes import as_kind
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.tool_notes import kind_by_value


def is_unknown(type: str) -> bool:
    """Whether neither pirtool nor a plugin defines a legacy op."""
    if tables.family_of(type) in (None, tables.OPAQUE):
        plugins.load_installed()
    return tables.family_of(type) in (None, tables.OPAQUE)


@cache
def _names_in_paddle() -> frozenset[str]:
    pir = (name.removeprefix("pd_op.").rstrip("_") for name in paddle_names("pir"))
    return paddle_names("with_cpu_kernel").union(paddle_names("other_legacy"), pir)


def is_paddles(type: str) -> bool:
    stem = type.partition("_grad")[0].removesuffix("_double").removesuffix("_triple")
    return not _names_in_paddle().isdisjoint((type, stem))


def _edits(typed: str, meant: str) -> int:
    from difflib import SequenceMatcher

    if sorted(typed) == sorted(meant) and sum(map(str.__ne__, typed, meant)) == 2:
        return 1  # two letters are swapped
    changes = SequenceMatcher(None, typed, meant).get_opcodes()
    return sum(max(i2 - i1, j2 - j1) for kind, i1, i2, j1, j2 in changes if kind != "equal")


@cache
def _can_be_custom(type: str) -> bool:
    if not type.isidentifier() or not type.isascii() or is_paddles(type):
        return False
    typed = type.removesuffix("_grad").lower()
    slips = 1 if len(typed) < 8 else 2
    return all(abs(len(typed) - len(n)) > slips or _edits(typed, n) > slips for n in _names_in_paddle())


@cache
def _refusal(type: str) -> str:
    return refusal(type, legacy_op_types())


def admit(program: LegacyProgram, block: Block, op: OpDesc) -> list[Unsupported]:
    """Take an unknown op as a custom one, with its attributes in their kinds, or say why not."""
    if not _can_be_custom(op.type):
        hint = "" if is_paddles(op.type) else "; if it is a custom op, define it with --plugin"
        return [Unsupported(_refusal(op.type) + hint)]
    if reason := next(_refusals(program, block, op), None):
        return [Unsupported(f"{_refusal(op.type)}; it would pass through as a custom op, but {reason}")]
    tables.opaque_types.add(op.type)
    return []


def _refusals(program: LegacyProgram, block: Block, op: OpDesc) -> Iterator[str]:
    for name in op.writes():
        if name != EMPTY and not ((variable := program.find_var(block, name)) and variable.tensor_type):
            yield f"'{name}' is not declared with a shape and a dtype"
    for name, value in (
        own_attributes(op) | {n: op.attrs[n] for n in OUR_ATTRIBUTES if n in op.attrs}
    ).items():
        kind = op.kinds.get(name) or kind_by_value(value)
        if kind is None or kind not in PIR_KINDS or name == "sub_block":
            yield f"attribute '{name}' is no number, string or list of them"
        else:
            op.kinds, op.attrs = op.kinds | {name: kind}, op.attrs | {name: as_kind(value, kind)}
