"""Kernels and handlers of legacy ops, chosen by the release that wrote the op.

They state Paddle 2.6's meaning. The rules for other releases are kept apart, and take over only for the
ops that yaml/meanings.yaml names.
"""

import importlib
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any, Protocol, TypeAlias

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.meanings import FIRST_WITH_SCALARS, is_revised, may_differ, scalar_makers
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc
from pirtool.ops.definitions.registry import Rule, RuleTable
from pirtool.ops.definitions.schemas import Schema
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.terms import Ints, Scalar, Term, pd

Revised: TypeAlias = Callable[[Any, Rule], Any]
"""rule(op, the rule for Paddle 2.6), which stands in for the latter."""


class LegacyView(Protocol):
    """A legacy op as a shared formula reads it, whether it is being run, traced or translated."""

    type: str
    desc: OpDesc
    schema: Schema

    def input(self, slot: str) -> Term: ...

    def optional(self, slot: str) -> Term | None: ...

    def inputs(self, slot: str) -> list[Term]: ...

    def outputs(self, slot: str) -> list[str]: ...

    def attr(self, name: str) -> Any: ...

    def ints(self, *sources: str) -> Ints:
        """Return an integer list from the first of these slots that is filled, or else the attribute."""

    def scalar(self, slot: str, attr: str) -> Scalar:
        """Return a number from the slot if it is filled, or else the attribute."""


shared_formula = RuleTable("pirtool.ops.shared")
"""formula(op: LegacyView) -> the contents of the op's first output slot, or a mapping by slot."""


def _gave_vectors(op: OpDesc) -> bool:
    if op.type in ("arg_max", "arg_min"):
        return bool(op.attrs["flatten"])
    return op.type in scalar_makers() and (op.type != "p_norm" or op.release >= (2, 0))


def without_scalars(results: Any, op: OpDesc) -> Any:
    """What an op gives, as terms in lists and dicts, with each 0-D tensor as its release would have it."""
    if op.release >= FIRST_WITH_SCALARS or not _gave_vectors(op):
        return results
    if isinstance(results, dict):
        return {slot: without_scalars(terms, op) for slot, terms in results.items()}
    if isinstance(results, list | tuple):
        return [without_scalars(term, op) for term in results]
    is_scalar = isinstance(results, Term) and isinstance(results.type, TensorType) and not results.rank
    return pd.reshape(results, [1]) if is_scalar else results


class LegacyRules(RuleTable):
    """Kernels or handlers of legacy ops, which choose by the release of the op that they are given."""

    def __init__(
        self, package: str, revisions: str, adapt: Callable[[Rule], Rule] = lambda rule: rule
    ) -> None:
        """`adapt` turns a shared formula into a rule of this table."""
        super().__init__(package)
        self._adapt = adapt
        self._revisions = revisions
        self._revised: dict[tuple[str, bool], Revised] = {}

    def older(self, *types: str) -> Callable[[Revised], Revised]:
        """Register the rule for the releases that `until` in the table gives."""
        return partial(self._register, [(type, True) for type in types])

    def newer(self, *types: str) -> Callable[[Revised], Revised]:
        return partial(self._register, [(type, False) for type in types])

    def _register(self, keys: list[tuple[str, bool]], rule: Revised) -> Revised:
        self._revised.update(dict.fromkeys(keys, rule))
        return rule

    def find(self, name: str) -> Rule | None:
        usual = super().find(name)
        if usual is None and traits_of(name).shared_formula and (formula := shared_formula.find(name)):
            usual = self._adapt(formula)
        return partial(self._apply, usual) if usual or may_differ(name) else None

    def _apply(self, usual: Rule | None, op: Any) -> Any:
        release = op.desc.release
        if release != BASELINE and is_revised(op.type, release):
            is_older = release < BASELINE
            importlib.import_module(f"{self._revisions}.{'older' if is_older else 'newer'}")
            revised = self._revised[op.type, is_older]
            return without_scalars(revised(op, usual or methodcaller("by_table")), op.desc)
        if usual is None:
            return op.by_table()
        return usual(op) if release >= FIRST_WITH_SCALARS else without_scalars(usual(op), op.desc)
