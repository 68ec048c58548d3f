"""A lowering: another way to write an op, for a runtime that cannot run it as it is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Protocol

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.registry import OpDef, Rule
from pirtool.ops.core.terms import as_results
from pirtool.translator.ir.core import Operation


class Site(Protocol):
    """The op to be replaced. On the way to the legacy IR it is a `PirOp`."""

    op: Operation
    definition: OpDef
    attrs: dict[str, Any]

    def operands(self) -> list[Any]: ...


@dataclass(frozen=True, eq=False)
class Lowering:
    names: frozenset[str]
    """The PIR ops that it is for. With none, it is offered every op."""
    rule: Callable[[Any], Any]
    """Takes a `Site` and returns the results. It declines by raising `Unsupported`."""

    def results(self, site: Site) -> list[Any]:
        results = as_results(site.definition, self.rule(site))
        if any(old.uses and new is None for old, new in zip(site.op.results, results, strict=False)):
            raise Unsupported("a result that is in use would be lost")
        return results


def lowers(*names: str) -> Callable[[Rule], Lowering]:
    """For a rule that is written like a composite: `rule(*operands, **attrs)`."""
    return lambda rule: respells(*names)(wraps(rule)(lambda site: rule(*site.operands(), **site.attrs)))


def respells(*names: str) -> Callable[[Rule], Lowering]:
    """For a rule that takes the `Site`. For a legacy target it may write legacy ops, as a handler does."""
    return lambda rule: Lowering(frozenset(name if "." in name else f"pd_op.{name}" for name in names), rule)


def defined_in(namespace: dict[str, Any]) -> tuple[Lowering, ...]:
    """A module's lowerings, in the order in which it defines them."""
    return tuple(each for each in namespace.values() if isinstance(each, Lowering))


def decline_unless(condition: object) -> None:
    if not condition:
        raise Unsupported("the lowering does not apply")


@respells()
def _composite(site: Site) -> Any:
    assert site.definition.composite is not None
    return site.definition.composite(*site.operands(), **site.attrs)


def lowerings_of(definition: OpDef, offered: Iterable[Lowering]) -> list[Lowering]:
    name = definition.signature.pure_name
    found = [lowering for lowering in offered if not lowering.names or name in lowering.names]
    return [*found, _composite] if definition.composite else found
