"""What an op's operand may hold. Generated inputs and stand-in weights are drawn from this."""

from dataclasses import dataclass
from typing import Any

KINDS = {
    "any": "Any number. Other operands have this by default, but for a mutable one it must be said.",
    "positive": "Above zero, such as a count or a divisor. A mutable operand has this by default.",
    "probability": "From 0 to 1.",
    "step": "A small stride of either sign.",
    "axis": "An axis of another operand.",
    "index": "A position in the operand or result `into`, along `axis`.",
    "row_counts": "Counts that add up to the number of rows of `into`.",
    "boxes": "Corners in order: left, top, right, bottom.",
    "not_finite": "The op treats infinities or NaN apart.",
    "gain": "A weight that is positive and near 1, such as a variance or the scale of a normalization.",
    "table": "A weight whose rows are looked up, not summed over.",
    "shape": "Only its shape is read, never its elements.",
}


@dataclass(frozen=True, slots=True)
class Domain:
    kind: str = "any"
    into: str | None = None
    axis: int | str | None = None
    """A number, or the attribute or operand that holds it. None stands for every axis."""
    ignored: str | None = None
    """The attribute that holds an index which the op passes over."""


def parse_domain(entry: str | dict[str, Any]) -> Domain:
    domain = Domain(entry) if isinstance(entry, str) else Domain(**entry)
    if domain.kind not in KINDS:
        raise KeyError(f"unknown domain '{domain.kind}'; expected one of {', '.join(KINDS)}")
    return domain
