"""Reads several attributes of a legacy op at once, to hand them on by keyword."""

from typing import Any, Protocol


class HasAttrs(Protocol):
    def attr(self, name: str) -> Any: ...


def attrs_of(op: HasAttrs, names: str = "", /, **renamed: str) -> dict[str, Any]:
    """`attrs_of(op, "eta min_size", top="topN")` has the keys eta, min_size and top."""
    return {key: op.attr(name) for key, name in ({name: name for name in names.split()} | renamed).items()}
