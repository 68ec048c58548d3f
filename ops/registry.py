"""The rules of each PIR op, registered by decorators in ops/families and loaded on first use."""

import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

from pirtool.ops import tables
from pirtool.ops.errors import Unsupported, suggestion
from pirtool.ops.signatures import Signature, find_signature, pir_op_names

Rule: TypeAlias = Callable[..., Any]
R = TypeVar("R", bound=Rule)


class RuleTable:
    """One kind of rule, by op name. An op's rule lives in the module named after its family."""

    def __init__(self, package: str, prefix: str = "") -> None:
        self._package = package
        self._prefix = prefix
        self._rules: dict[str, Rule] = {}
        self._for_family: dict[str, Rule] = {}

    def __call__(self, *names: str) -> Callable[[R], R]:
        def register(rule: R) -> R:
            for name in names:
                full_name = name if "." in name else self._prefix + name
                if full_name in self._rules or tables.family_of(full_name) is None:
                    raise KeyError(f"{full_name} is registered twice, or has no entry in yaml/")
                self._rules[full_name] = rule
            return rule

        return register

    def for_the_rest(self, family: str) -> Callable[[R], R]:
        """Register the rule of every op in a family that has none of its own."""

        def register(rule: R) -> R:
            self._for_family[family] = rule
            return rule

        return register

    def find(self, name: str) -> Rule | None:
        if name in self._rules or (family := tables.family_of(name)) is None:
            return self._rules.get(name)
        _load(f"{self._package}.{family}")
        return self._rules.get(name) or self._for_family.get(family)


@cache
def _load(module: str) -> None:
    if importlib.util.find_spec(module):
        importlib.import_module(module)


infer = RuleTable("pirtool.ops.families", "pd_op.")
"""rule(*operand types, **attrs) -> result types. It also rejects what the kernel cannot take."""

kernel = RuleTable("pirtool.ops.families", "pd_op.")
"""rule(*arrays, **attrs) -> arrays. It never writes to an operand."""

gradient = RuleTable("pirtool.ops.families", "pd_op.")
"""rule(g, out, *operands, **attrs) -> one gradient, or None, for each operand."""

composite = RuleTable("pirtool.ops.families", "pd_op.")
"""rule(*operands, **attrs) -> results, in other ops. It stands in for any rule above that is missing."""


def stop(*_: Any, **__: Any) -> None:
    """The gradient rule of an op whose results are piecewise constant, or not floats."""


def no_gradient(*names: str) -> None:
    gradient(*names)(stop)


@dataclass(frozen=True)
class OpDef:
    signature: Signature
    infer: Rule | None
    kernel: Rule | None
    gradient: Rule | None
    composite: Rule | None


@cache
def op_def(name: str) -> OpDef:
    signature = find_signature(name)
    if signature is None:
        raise Unsupported(f"op '{name}' is not supported{suggestion(name, pir_op_names())}")
    rules = (table.find(signature.pure_name) for table in (infer, kernel, gradient, composite))
    return OpDef(signature, *rules)
