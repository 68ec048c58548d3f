"""A gradient op is declared by its layout: how its slots relate to those of the op it differentiates.

Most follow from the names. `X` is the parent's own input or output, `Out@GRAD` is the cotangent of
its output `Out`, and the output `X@GRAD` is the gradient of its input `X`. PIR spells that `_grad`,
and from the second order on it writes `grad_x` for the parent's `x_grad`.

The entry of a PIR gradient op says only what does not follow from its name and its parent:

- `gradient_of` is `T` for `T_grad`, `T_grad` for `T_double_grad`, and that for `T_triple_grad`.
- `results` is `x_grad`. Of several results, any may be absent.
- It has the parent's attributes but for those listed in `without`, and its own `attrs`.
- An operand has the domain that it has in the parent.
- A `plain` op is read and run, but never emitted or written: no release has a kernel for it that is
  known to be right, or it is told less than the parent's gradient rule needs.
- An op with `legacy_form` goes back as the gradient op of its parent's legacy op, and any other as plain ops.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pirtool.ops.definitions import tables

LAYOUT_KEYS = frozenset({"gradient_of", "parent_values", "cotangents", "gradients", "shaped_like"})
PIR_GRADIENT_KEYS = LAYOUT_KEYS | {"without", "plain", "legacy_form"}

_ORDER_BELOW = {"_triple_grad": "_double_grad", "_double_grad": "_grad", "_grad": ""}


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    parent: str
    parent_values: dict[str, str]
    """Each input that holds one of the parent's inputs or outputs. Of two for one, the first filled wins."""
    cotangents: dict[str, str]
    """Each input that holds the cotangent of one of the parent's outputs."""
    gradients: dict[str, str]
    """Each output, with the parent's input that it is the gradient of."""
    shaped_like: dict[str, list[str]]
    """For a parent's input that may be missing, the inputs that have its shape."""
    is_plain: bool = False
    """Whether plain ops always take the op's place."""
    has_legacy_form: bool = False


def read_layout(
    entry: dict[str, Any],
    own: tuple[Collection[str], Collection[str]],
    parent: tuple[Collection[str], Collection[str]],
    suffix: str,
) -> Layout:
    """`own` and `parent` are each the names of inputs and of outputs. The entry overrides the names."""
    given, cotangents = dict(entry.get("parent_values", {})), dict(entry.get("cotangents", {}))
    gradients = dict(entry.get("gradients", {}))
    regular = [name for name in own[0] if name not in given and name not in cotangents]
    cotangents |= {
        n: n.removesuffix(suffix)
        for n in regular
        if n.endswith(suffix) and n.removesuffix(suffix) in parent[1]
    }
    given = {
        name: name for name in regular if name not in cotangents and name in (*parent[0], *parent[1])
    } | given
    gradients |= {
        n: n.removesuffix(suffix)
        for n in own[1]
        if n not in gradients and n.removesuffix(suffix) in parent[0]
    }
    like = {name: slots.split() for name, slots in entry.get("shaped_like", {}).items()}
    return Layout(
        entry["gradient_of"],
        given,
        cotangents,
        gradients,
        like,
        entry.get("plain", False),
        entry.get("legacy_form", False),
    )


def parent_of(name: str) -> str | None:
    """Return the op that a PIR op differentiates, or None if it is no named gradient op."""
    entry = tables.entry(name)
    if "gradient_of" in entry or tables.family_of(name) != "gradient":
        return entry.get("gradient_of")
    return next(name.removesuffix(end) + below for end, below in _ORDER_BELOW.items() if name.endswith(end))


def forward_op_of(name: str) -> str:
    """Return the op below every order of a named gradient op. Any other op is its own."""
    return forward_op_of(parent) if (parent := parent_of(name)) else name


def inherited(name: str) -> dict[str, Any]:
    """Return a PIR op's entry, with all that a gradient op takes from its parent."""
    entry = tables.entry(name)
    if (parent := parent_of(name)) is None:
        return entry
    above, results = inherited(parent), entry.get("results", "x_grad").split()
    operands = {re.split("[*?=]", word)[0] for word in entry["operands"].split()}
    attrs = {n: a for n, a in above.get("attrs", {}).items() if n not in entry.get("without", "").split()}
    domains = {
        operand: domain
        for operand, domain in above.get("domains", {}).items()
        if operand in operands and (isinstance(domain, str) or domain.get("into", operand) in operands)
    }
    return entry | {
        "gradient_of": parent,
        "results": " ".join(word.rstrip("?") + "?" for word in results) if results[1:] else results[0],
        "attrs": attrs | entry.get("attrs", {}),
        "domains": domains | entry.get("domains", {}),
    }


def with_turned_names(
    entry: dict[str, Any], own: tuple[Collection[str], Collection[str]], parent: tuple[Collection[str], ...]
) -> dict[str, Any]:
    """Return a PIR entry that also says what each `grad_x` and `grad_x_grad` stands for."""
    roles = [role for side in parent for role in side if role.endswith("_grad")]
    listed = {*entry.get("parent_values", ()), *entry.get("cotangents", ())}
    found: dict[str, dict[str, str]] = {"parent_values": {}, "cotangents": {}, "gradients": {}}
    for role in roles:
        name = f"grad_{role.removesuffix('_grad')}"
        if name in own[0] and name not in listed:
            found["parent_values"][name] = role
        if role in parent[1] and f"{name}_grad" in own[0] and f"{name}_grad" not in listed:
            found["cotangents"][f"{name}_grad"] = role
        if role in parent[0] and f"{name}_grad" in own[1]:
            found["gradients"][f"{name}_grad"] = role
    return entry | {key: names | entry.get(key, {}) for key, names in found.items()}
