"""Every PIR op with its rules. `define_op` adds one.

A built-in op is defined on first use, from its entry in yaml/ and the rules that ops/pir marks for it.
"""

import importlib
import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias, TypeVar

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.paddle_ops import refusal
from pirtool.ops.definitions.signatures import Signature, find_signature, pir_op_names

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
    """Import a family's module, or each one in its folder, if it has any."""
    if spec := importlib.util.find_spec(module):
        importlib.import_module(module)
        for folder in spec.submodule_search_locations or ():
            for name in sorted(os.listdir(folder)):
                if name.endswith(".py") and name != "__init__.py":
                    importlib.import_module(f"{module}.{name.removesuffix('.py')}")


infer = RuleTable("pirtool.ops.pir", "pd_op.")
"""rule(*operand types, **attrs) -> result types. It also rejects what the kernel cannot take."""

kernel = RuleTable("pirtool.ops.pir", "pd_op.")
"""rule(*arrays, **attrs) -> arrays. It never writes to an operand."""

gradient = RuleTable("pirtool.ops.pir", "pd_op.")
"""rule(g, out, *operands, **attrs) -> one gradient, or None, for each operand."""

composite = RuleTable("pirtool.ops.pir", "pd_op.")
"""rule(*operands, **attrs) -> results, in other ops. It stands in for any rule above that is missing."""


def stop(*_: object, **__: object) -> None:
    """The gradient rule of an op whose results are piecewise constant, or not floats."""


def no_gradient(*names: str) -> None:
    gradient(*names)(stop)


@dataclass(frozen=True, eq=False, repr=False)
class OpDef:
    signature: Signature
    infer: Rule | None
    kernel: Rule | None
    gradient: Rule | None
    composite: Rule | None


_defined: dict[str, OpDef] = {}


def define_op(
    name: str,
    entry: dict[str, Any],
    *,
    infer: Rule | None = None,
    kernel: Rule | None = None,
    gradient: Rule | None = None,
    composite: Rule | None = None,
) -> OpDef:
    """Add an op. `name` has a dialect, as in `pd_op.relu`, and `entry` the keys of a table in yaml/."""
    if name in _defined or "." not in name:
        raise KeyError(f"{name} is defined already, or its name has no dialect")
    tables.add_entry(name, entry)
    signature = find_signature(name)
    assert signature is not None
    _defined[name] = OpDef(signature, infer, kernel, gradient, composite)
    return _defined[name]


def op_def(name: str) -> OpDef:
    return _defined.get(name) or _first_use(name)


def _first_use(name: str) -> OpDef:
    signature = find_signature(name)
    if signature is None:
        raise Unsupported(refusal(name, pir_op_names()))
    if signature.pure_name != name:
        return _defined.setdefault(name, replace(op_def(signature.pure_name), signature=signature))
    tables_by_kind = {"infer": infer, "kernel": kernel, "gradient": gradient, "composite": composite}
    rules = {kind: table.find(name) for kind, table in tables_by_kind.items()}
    # Importing the family may itself have used the op.
    return _defined.get(name) or define_op(name, tables.entry(name), **rules)
