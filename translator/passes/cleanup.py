"""Keeps generated programs small: each op is merged, folded or simplified as it is emitted."""

from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Pattern, Rewriter
from pirtool.translator.passes.cse import CHANGING, identity, is_plain
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.fold import folded
from pirtool.translator.passes.simplify import Simplifier


class SimplifyingBuilder(Builder):
    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self.overwritten: set[Value] = set()
        """These change later, so a copy of one is not idle."""
        self.has_skipped = False
        """Whether some op was appended with no attempt to simplify it."""
        self.verbatim = _Verbatim(self)
        self.forget_ops()

    def forget_ops(self) -> None:
        self._seen: dict[Hashable, list[Value]] = {}
        self._simplifier = Simplifier()

    def apply(self, name: str, operands: Sequence[Value | None], attrs: dict[str, Any]) -> list[Value]:
        signature = op_def(name).signature
        if signature.traits.effect or signature.in_place or signature.traits.random:
            return super().apply(name, operands, attrs)
        for operand in operands:
            if operand is not None and (operand in self.overwritten or isinstance(operand.type, CHANGING)):
                return super().apply(name, operands, attrs)
        if self._simplifier.is_idle(name, operands):
            return [as_value(operands[0])]
        key = identity(self.block, name, operands, attrs)
        if (results := self._seen.get(key)) is None:
            results = self._seen[key] = self._simplest(self.create(name, operands, attrs))
        return results

    def _simplest(self, op: Operation) -> list[Value]:
        """The op was appended to get its types. It stays only if nothing can stand for it."""
        self.block.ops.pop()
        results = folded(op, op.operands)
        if not results:
            simpler = self._simplifier.simpler(op, self.block)
            if simpler is None:
                self.block.ops.append(op)
                return op.results
            results = [simpler]
        op.drop_uses()
        return list(map(as_value, results))


class _Verbatim:
    """Appends each op as it comes, to the block that the builder is at."""

    def __init__(self, builder: SimplifyingBuilder) -> None:
        self._builder = builder

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        self._builder.has_skipped = True
        plain = Builder(self._builder.block)
        plain.origin = self._builder.origin
        return plain.emit(op, operands, attrs)


def rebuilt(program: PirProgram, *patterns: Pattern) -> tuple[PirProgram, SimplifyingBuilder]:
    """A simplified copy, and the builder with which further ops can reuse what it computes."""
    rewriter = Rewriter(program, [*patterns, _emitted_again], SimplifyingBuilder)
    copy, builder = rewriter.run(), rewriter.builder
    assert isinstance(builder, SimplifyingBuilder)
    builder.overwritten.update(rewriter.values[value] for value in rewriter.overwritten)
    return copy, builder


def _emitted_again(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not is_plain(rewriter, op):
        return None
    return rewriter.builder.apply(op.name, rewriter.operands(op), dict(op.attrs))


def clean(program: PirProgram) -> PirProgram:
    """Common subexpressions, constants, trivial algebra and dead code."""
    return remove_dead_code(rebuilt(remove_dead_code(program))[0])
