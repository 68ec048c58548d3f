"""Lowers a PIR program until each of its ops is legal."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.notation.terms import leaves, rule_operands
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.lowering import Legalizer, Lowering

IsLegal: TypeAlias = Callable[[Operation, Collection[Value]], bool]
"""Takes an op, and the values that are in use although nothing reads them yet."""


class PirSite:
    def __init__(
        self,
        builder: Builder,
        op: Operation,
        operands: Sequence[Value | None],
        write: Callable[[], list[Value]],
    ) -> None:
        self.builder = builder
        self.op = op
        self.definition: OpDef = op_def(op.name)
        self.attrs = op.attrs
        self.write = write
        self._operands = operands

    def operands(self) -> list[Any]:
        return rule_operands(self.definition, list(map(self.builder.unpack, self._operands)))


class _PirLegalizer(Legalizer[PirSite, tuple[Block, int]]):
    def __init__(self, builder: Builder, is_legal: IsLegal, lowerings: Iterable[Lowering], is_partial: bool):
        super().__init__(lowerings, is_partial)
        self._builder = builder
        self._is_legal = is_legal

    def write_as_it_is(self, site: PirSite) -> list[Any]:
        return site.write()

    def mark(self) -> tuple[Block, int]:
        return self._builder.block, len(self._builder.block.ops)

    def roll_back(self, mark: tuple[Block, int]) -> None:
        block, count = mark
        while len(block.ops) > count:
            block.ops.pop().drop_uses()

    def is_legal_since(self, mark: tuple[Block, int], used: Sequence[Any]) -> bool:
        block, count = mark
        return self._are_legal(block.ops[count:], {term for term in leaves(used) if isinstance(term, Value)})

    def _are_legal(self, ops: Sequence[Operation], live: set[Value]) -> bool:
        for op in reversed(ops):
            if op.regions or op_def(op.name).signature.traits.effect or not live.isdisjoint(op.results):
                if not (self._is_legal(op, live) and all(self._are_legal(b.ops, set()) for b in op.blocks)):
                    return False
                live.update(op.reads())
        return True


class LegalizingBuilder(Builder):
    """Hands each op that a lowering emits back to the legalizer."""

    legalizer: _PirLegalizer

    def apply(self, name: str, operands: Sequence[Value | None], attrs: dict[str, Any]) -> list[Value]:
        op = self.create(name, operands, attrs)
        self.block.ops.pop().drop_uses()
        site = PirSite(self, op, operands, lambda: self.create(name, operands, attrs).results)
        return [
            self.combine(result) if isinstance(result, list) else result or Value(None, op)
            for result in self.legalizer.legalize(site)
        ]


class _Sweep(Rewriter):
    builder: LegalizingBuilder

    def replacement(self, op: Operation) -> Sequence[Any]:
        return self.builder.legalizer.legalize(
            PirSite(self.builder, op, self.operands(op), lambda: self.copy(op))
        )


def legalize(
    program: PirProgram,
    is_legal: IsLegal,
    lowerings: Iterable[Lowering] = (),
    is_partial: bool = False,
    builder: type[LegalizingBuilder] = LegalizingBuilder,
) -> PirProgram:
    """Return a new program in which each illegal op is lowered, or stays if it has no legal form."""
    sweep = _Sweep(program, builder=builder)
    sweep.builder.legalizer = _PirLegalizer(sweep.builder, is_legal, lowerings, is_partial)
    return remove_dead_code(sweep.run())


def expand_composites(program: PirProgram, is_expanded: Callable[[Operation], object]) -> PirProgram:
    """Return a new program with composites in place of the chosen ops, at any depth, wherever they can be."""
    return legalize(program, lambda op, _: not is_expanded(op), is_partial=True)
