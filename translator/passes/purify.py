"""Turns in-place ops into pure ones, so that a value means one thing for as long as it lives."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.registry import op_def
from pirtool.ops.terms import as_results
from pirtool.ops.types import TensorType
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_operands
from pirtool.translator.ir.rewriter import Rewriter, rewrite


def purify(program: PirProgram) -> PirProgram:
    """Updates of parameters and of tensor arrays stay in place: they are the program's state."""
    return rewrite(program, _Purifier(program))


class _Purifier:
    def __init__(self, program: PirProgram) -> None:
        self._home: dict[Operation | Block, Block] = {}
        for block in [program.block, *(block for op in program.walk() for block in op.blocks)]:
            self._home.update(dict.fromkeys([block, *block.ops], block))
        self._aliases: dict[Value, list[Value]] = {}

    def __call__(self, rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        definition = op_def(op.name)
        signature = definition.signature
        if not signature.in_place:
            return None
        for result, operand in signature.in_place.items():
            if (old := op.operands[operand]) is not None:
                self._aliases[op.results[result]] = self._aliases.setdefault(old, [old])
        if not all(self._is_local(self._aliases[old][0], op) for old in overwritten_operands(op)):
            return None
        if signature.pure_name != op.name:
            results: Sequence[Any] = rewriter.builder.create(
                signature.pure_name, rewriter.operands(op), op.attrs
            ).results
        elif definition.composite is not None:
            results = as_results(definition, definition.composite(*rewriter.rule_operands(op), **op.attrs))
        else:
            return None
        for position in signature.in_place:
            aliases = self._aliases.get(op.results[position], [])
            rewriter.values.update(dict.fromkeys(aliases, results[position]))
            aliases.append(op.results[position])
        return results

    def _is_local(self, value: Value, op: Operation) -> bool:
        is_state = value.made_by("builtin.parameter") or not isinstance(value.type, TensorType)
        return not is_state and self._home[value.owner] is self._home[op]
