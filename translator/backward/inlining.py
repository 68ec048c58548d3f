"""Replaces ops by their composites where those loop, branch or use arrays.

Other composites are differentiated on a tape, next to the op, which stays. A tape cannot hold a body.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.types import ArrayType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import expand
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import discard
from pirtool.translator.ir.core import Block, Operation, Value


@dataclass
class Expansion:
    block: Block
    results: list[Value | list[Value | None] | None]


def expansion(op: Operation) -> Expansion | None:
    """The ops of the composite, if the op must be inlined to be differentiated."""
    definition = op_def(op.name)
    if definition.gradient is not None or definition.composite is None or definition.signature.in_place:
        return None
    builder = Builder(block := Block())
    builder.origin = op.origin
    try:
        with builder.at(block):
            results = expand(definition, list(map(builder.unpack, op.operands)), op.attrs)
        if any(map(_needs_a_program, block.ops)):
            return Expansion(block, results)
    except RULE_ERRORS:
        pass  # the sweep meets the same fault on its tape, and reports it with its place
    discard(block)
    return None


def _needs_a_program(op: Operation) -> bool:
    if op.regions or any(value and isinstance(value.type, ArrayType) for value in op.operands):
        return True
    if inner := expansion(op):
        discard(inner.block)
    return inner is not None


def take_over(op: Operation, expanded: Expansion) -> tuple[dict[Value, Value], list[Operation]]:
    """Move the uses of an op's results to its expansion. Returns the new values, and the splits now idle."""
    new: dict[Value, Value] = {}
    splits = []
    for old, result in zip(op.results, expanded.results, strict=True):
        if isinstance(result, list):
            for split in [user for user, _ in old.uses if user.name == "builtin.split"]:
                new.update((a, b) for a, b in zip(split.results, result, strict=True) if b)
                splits.append(split)
            new[old] = Builder(expanded.block).combine(result)
        elif result is not None:
            new[old] = result
    for split in splits:
        split.drop_uses()
    for old, value in new.items():
        old.replace_uses(value)
    if not is_still_read(op):
        op.drop_uses()
    return new, splits


def is_still_read(op: Operation) -> bool:
    """Return whether an op must stay beside its expansion, for what it saves for its gradient op."""
    return any(result.uses for result in op.results)


def spliced(
    ops: Sequence[Operation], replacements: Mapping[Operation, Sequence[Operation]]
) -> list[Operation]:
    """The ops with each replacement in its place. Their bodies are changed themselves."""
    for op in ops:
        for block in op.blocks:
            block.ops = spliced(block.ops, replacements)
    return [new for op in ops for new in replacements.get(op, [op])]
