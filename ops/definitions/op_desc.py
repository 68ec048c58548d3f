"""One legacy op as a file states it, and the variables that it names."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pirtool.ops.core.types import Shape, TensorType

EMPTY = "@EMPTY@"
"""Holds a position in a list slot without naming a variable."""

Release: TypeAlias = tuple[int, int]
BASELINE: Release = (2, 6)
"""The Paddle release whose meaning an op has unless its file says otherwise."""


@dataclass(frozen=True)
class VarRef:
    """An attribute that names variables: a data dependency that appears in no input slot."""

    names: tuple[str, ...]
    is_list: bool


@dataclass(slots=True)
class Variable:
    name: str
    kind: str = "tensor"  # or array, step_scopes, selected_rows, ...
    dtype: str | None = None
    shape: Shape | None = None
    persistable: bool = False
    stop_gradient: bool = False
    need_clip: bool = True
    need_check_feed: bool = True
    lod_level: int = 0
    state: bool = False
    """Whether it is persistable and yet no parameter, as an optimiser's moments are."""
    is_stored_by_rows: bool = False
    """Whether it is an embedding table whose file holds only some rows, as Paddle's selected rows."""

    @property
    def tensor_type(self) -> TensorType | None:
        if self.kind != "tensor" or self.dtype is None or self.shape is None:
            return None
        return TensorType(self.dtype, self.shape, lod_level=self.lod_level)


@dataclass(slots=True, eq=False)
class OpDesc:
    type: str
    inputs: dict[str, list[str]] = field(default_factory=dict)
    outputs: dict[str, list[str]] = field(default_factory=dict)
    attrs: dict[str, Any] = field(default_factory=dict)
    index: int = 0
    """The position in its block as the file has it, counting feed and fetch ops."""
    kinds: dict[str, str] = field(default_factory=dict)
    """How the file stored each attribute, to write back those that no schema declares."""
    release: Release = BASELINE
    """The Paddle that wrote the op, which decides what it computes."""

    def reads(self) -> list[str]:
        found = _names_in(self.inputs)
        if VarRef in map(type, self.attrs.values()):
            found += [
                name for value in self.attrs.values() if isinstance(value, VarRef) for name in value.names
            ]
        if self.type == "fake_channel_wise_quantize_abs_max" and self.attrs.get("is_test"):
            found += self.outputs.get("OutScale", ())  # it reads its scales from there
        return found

    def writes(self) -> list[str]:
        return _names_in(self.outputs)

    def changes(self) -> list[str]:
        """Return what it writes, but for the running statistics of a batch norm that only reads them."""
        is_frozen = self.type in ("batch_norm", "sync_batch_norm") and (
            self.attrs.get("use_global_stats")
            or (self.attrs.get("is_test") and not self.attrs.get("trainable_statistics"))
        )
        kept = [*self.inputs.get("Mean", ()), *self.inputs.get("Variance", ())] if is_frozen else []
        return [name for name in self.writes() if name not in kept] if kept else self.writes()

    @property
    def sub_block(self) -> int | None:
        index = self.attrs.get("sub_block")
        return index if isinstance(index, int) else None


def simple_op(type: str, out: str, attrs: dict[str, Any] | None = None, **inputs: str) -> OpDesc:
    """Return an op with one variable in each input slot, and the one output `Out`."""
    return OpDesc(type, {slot: [name] for slot, name in inputs.items()}, {"Out": [out]}, attrs or {})


def _names_in(slots: dict[str, list[str]]) -> list[str]:
    found: list[str] = []
    for names in slots.values():
        found += names
    return [name for name in found if name != EMPTY] if EMPTY in found else found
