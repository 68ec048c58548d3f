"""The legacy program model. It holds what a file said; `validation` decides whether that makes sense."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pirtool.ops.errors import InputError
from pirtool.ops.types import Shape, TensorType

EMPTY = "@EMPTY@"
"""Holds a position in a list slot without naming a variable."""

_FEED_OPS = ("feed", "data")
_FETCH_OPS = ("fetch", "fetch_v2")

DTYPE_NUMBERS = {
    "bool": 0,
    "int16": 1,
    "int32": 2,
    "int64": 3,
    "float16": 4,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
    "int8": 21,
    "bfloat16": 22,
    "complex64": 23,
    "complex128": 24,
}
DTYPE_NAMES = {number: name for name, number in DTYPE_NUMBERS.items()}


@dataclass(frozen=True)
class VarRef:
    """An attribute that names variables: a data dependency that appears in no input slot."""

    names: tuple[str, ...]
    is_list: bool


@dataclass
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

    @property
    def tensor_type(self) -> TensorType | None:
        if self.kind != "tensor" or self.dtype is None or self.shape is None:
            return None
        return TensorType(self.dtype, self.shape)


@dataclass
class OpDesc:
    type: str
    inputs: dict[str, list[str]] = field(default_factory=dict)
    outputs: dict[str, list[str]] = field(default_factory=dict)
    attrs: dict[str, Any] = field(default_factory=dict)
    index: int = 0
    """The position in its block as the file has it, counting feed and fetch ops."""
    kinds: dict[str, str] = field(default_factory=dict)
    """How the file stored each attribute, to write back those that no schema declares."""

    def reads(self) -> Iterator[str]:
        for names in self.inputs.values():
            yield from (name for name in names if name != EMPTY)
        for value in self.attrs.values():
            if isinstance(value, VarRef):
                yield from value.names

    def writes(self) -> Iterator[str]:
        for names in self.outputs.values():
            yield from (name for name in names if name != EMPTY)

    @property
    def sub_block(self) -> int | None:
        index = self.attrs.get("sub_block")
        return index if isinstance(index, int) else None


@dataclass
class Block:
    index: int = 0
    parent: int | None = None
    vars: dict[str, Variable] = field(default_factory=dict)
    ops: list[OpDesc] = field(default_factory=list)
    forward_block: int | None = None
    """For a gradient block, the block whose variables it also sees."""

    def place(self, op: OpDesc) -> str:
        return f"block {self.index}, op {op.index} ({op.type})"

    def take_feeds_and_fetches(self) -> tuple[list[str], list[str]]:
        """Remove the feed and fetch ops, and return their variables in the order of `col`."""
        feeds = [op for op in self.ops if op.type in _FEED_OPS]
        fetches = [op for op in self.ops if op.type in _FETCH_OPS]
        last_write = {name: op.index for op in self.ops for name in op.writes()}
        for op in fetches:
            if any(last_write.get(name, 0) > op.index for name in op.reads()):
                raise InputError(f"{self.place(op)}: its variable is written again after it is fetched")
        self.ops = [op for op in self.ops if op.type not in _FEED_OPS + _FETCH_OPS]
        self.vars = {n: v for n, v in self.vars.items() if v.kind not in ("feed_minibatch", "fetch_list")}

        def column(op: OpDesc) -> int:
            return col if isinstance(col := op.attrs.get("col"), int) else op.index

        return (
            list(dict.fromkeys(name for op in sorted(feeds, key=column) for name in op.writes())),
            [name for op in sorted(fetches, key=column) for name in op.reads()],
        )


@dataclass
class LegacyProgram:
    """Feed and fetch ops are not kept as ops: `feeds` and `fetches` hold their variables in order."""

    blocks: list[Block]
    feeds: list[str]
    fetches: list[str]
    source: str = "program"

    def find_var(self, block: Block, name: str) -> Variable | None:
        """The declaration that `name` refers to in `block`, if there is one."""
        scope: Block | None = block
        while scope is not None:
            if name in scope.vars:
                return scope.vars[name]
            if scope.forward_block is not None and name in self.blocks[scope.forward_block].vars:
                return self.blocks[scope.forward_block].vars[name]
            scope = None if scope.parent is None else self.blocks[scope.parent]
        return None

    def parameters(self) -> dict[str, Variable]:
        """The variables that have a record in the weights file, in the file's order."""
        found: dict[str, Variable] = {}
        for block in self.blocks:
            for name, variable in block.vars.items():
                if variable.persistable and variable.kind == "tensor":
                    found.setdefault(name, variable)
        return dict(sorted(found.items()))

    def all_ops(self) -> Iterator[tuple[Block, OpDesc]]:
        for block in self.blocks:
            for op in block.ops:
                yield block, op

    def implied_feeds(self) -> list[str]:
        """For a program that lists no feeds: the declared tensors that are read and never written."""
        written = {name for _, op in self.all_ops() for name in op.writes()}
        read = {name for _, op in self.all_ops() for name in op.reads()}
        return [
            name
            for name, variable in self.blocks[0].vars.items()
            if variable.tensor_type and not variable.persistable and name in read and name not in written
        ]
