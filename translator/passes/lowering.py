"""Lowerings, which write an op in other ops, and the one driver that applies them until the ops are legal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, Protocol, TypeVar

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import RULE_ERRORS, Unsupported
from pirtool.ops.definitions.registry import OpDef, Rule
from pirtool.ops.notation.terms import as_results, expand
from pirtool.translator.ir.core import Operation


class Site(Protocol):
    """The op to be replaced. On the way to the legacy IR it is a `PirOp`."""

    op: Operation
    definition: OpDef
    attrs: Attrs

    def operands(self) -> list[Any]: ...


@dataclass(frozen=True, eq=False)
class Lowering:
    names: frozenset[str]
    """The PIR ops that it is for. With none it is for any op, and is tried first."""
    rule: Callable[[Any], Any]
    """Takes a `Site` and returns the results. It declines by raising `Unsupported`."""
    condition: Callable[[Operation], object] = lambda op: True
    """A quick look at the op, which spares most ops a trial."""


def decline_unless(condition: object) -> None:
    if not condition:
        raise Unsupported("the lowering does not apply")


class Lowerings(list[Lowering]):
    """Lowerings in the order in which they are tried. Its methods are decorators that add one."""

    def of(self, *names: str) -> Callable[[Rule], Rule]:
        """Add a rule that is written like a composite: `rule(*operands, **attrs)`."""

        def add(rule: Rule) -> Rule:
            self.at_site_of(*names)(wraps(rule)(lambda site: rule(*site.operands(), **site.attrs)))
            return rule

        return add

    def at_site_of(self, *names: str) -> Callable[[Rule], Rule]:
        """Add a rule that takes the `Site`. For a legacy target it may write legacy ops itself."""

        def add(rule: Rule) -> Rule:
            self.append(Lowering(frozenset(n if "." in n else f"pd_op.{n}" for n in names), rule))
            return rule

        return add


_COMPOSITE = Lowering(frozenset(), lambda site: tuple(expand(site.definition, site.operands(), site.attrs)))

S = TypeVar("S", bound=Site)
Mark = TypeVar("Mark")


class Legalizer(ABC, Generic[S, Mark]):
    """Writes each op in the first form that is legal: as it is, by a lowering, or by its composite.

    The ops that a lowering emits come back here, so one sweep does it all. A form that holds an illegal op
    is rolled back, and the next is tried. An op that has no legal form is written as it is, to be reported.
    A subclass says how to write, check and roll back ops in its IR.
    """

    def __init__(self, lowerings: Iterable[Lowering], is_partial: bool = False) -> None:
        """With `is_partial`, a lowering is kept even if some of its ops stay illegal."""
        self._by_name: dict[str, list[Lowering]] = {}
        self._general: list[Lowering] = []
        for lowering in lowerings:
            if not lowering.names:
                self._general.append(lowering)
            for name in lowering.names:
                self._by_name.setdefault(name, []).append(lowering)
        self._is_partial = is_partial
        self._active: list[tuple[str, Lowering]] = []

    @abstractmethod
    def write_as_it_is(self, site: S) -> list[Any]: ...

    @abstractmethod
    def mark(self) -> Mark:
        """Return the point that the program being written has reached."""

    @abstractmethod
    def roll_back(self, mark: Mark) -> None: ...

    @abstractmethod
    def is_legal_since(self, mark: Mark, used: Sequence[Any]) -> bool:
        """Return whether the new ops that these results, or any effect, need are all legal."""

    def legalize(self, site: S) -> list[Any]:
        """Write one op, and return its results."""
        forms = self._lowerings_of(site)
        for lowering in [None, *forms] if forms else ():
            mark = self.mark()
            try:
                results = self._lowered(site, lowering) if lowering else self.write_as_it_is(site)
                if (lowering and self._is_partial) or self.is_legal_since(mark, _used(site, results)):
                    return results
            except RULE_ERRORS:
                pass  # it declines
            self.roll_back(mark)
        return self.write_as_it_is(site)

    def _lowerings_of(self, site: S) -> list[Lowering]:
        # A lowering may emit the op that it replaces, and must not then be applied to that.
        named = self._by_name.get(site.definition.signature.pure_name, ())
        found = [lowering for lowering in (*self._general, *named) if lowering.condition(site.op)]
        found += [_COMPOSITE] if site.definition.composite else []
        return [lowering for lowering in found if (site.op.name, lowering) not in self._active]

    def _lowered(self, site: S, lowering: Lowering) -> list[Any]:
        self._active.append((site.op.name, lowering))
        try:
            results = as_results(site.definition, lowering.rule(site))
        finally:
            self._active.pop()
        decline_unless(
            all(new is not None for old, new in zip(site.op.results, results, strict=False) if old.uses)
        )
        return results


def _used(site: Site, results: Sequence[Any]) -> list[Any]:
    """Return the results that are in use. Of an op that a rule is emitting, any but a side result may be."""
    signature = site.definition.signature
    used = [new for old, new in zip(site.op.results, results, strict=False) if old.uses]
    ports = zip(signature.results, results, strict=False)
    return used or [new for port, new in ports if port.name not in signature.auxiliary]
