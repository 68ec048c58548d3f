"""A gradient op is declared by its layout: how its slots relate to those of the op it differentiates.

Most follow from the names. `X` is the parent's own input or output, `Out@GRAD` is the cotangent of
its output `Out`, and the output `X@GRAD` is the gradient of its input `X`. PIR spells that `_grad`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

LAYOUT_KEYS = frozenset({"gradient_of", "parent_values", "cotangents", "gradients", "shaped_like"})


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
    return Layout(entry["gradient_of"], given, cotangents, gradients, like)
