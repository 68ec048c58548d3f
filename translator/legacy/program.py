"""The legacy program model. It holds what a file said; `validation` decides whether that makes sense."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from pirtool.ops.core.errors import InputError
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc, Release, Variable
from pirtool.translator.legacy.readers import without_readers

_FEED_OPS = ("feed", "data")
_FETCH_OPS = ("fetch", "fetch_v2")
_END_OPS = frozenset(_FEED_OPS + _FETCH_OPS)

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
        self.ops = without_readers(self.ops, self.vars)
        ends = [op for op in self.ops if op.type in _END_OPS]
        feeds, fetches = ([op for op in ends if op.type in types] for types in (_FEED_OPS, _FETCH_OPS))
        first = min((op.index for op in fetches), default=math.inf)
        last_write = {name: op.index for op in self.ops if op.index > first for name in op.writes()}
        for op in fetches:
            if any(last_write.get(name, 0) > op.index for name in op.reads()):
                raise InputError(f"{self.place(op)}: its variable is written again after it is fetched")
        self.ops = [op for op in self.ops if op.type not in _END_OPS]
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
    possible_releases: tuple[Release, Release] | None = None
    """The earliest and the latest Paddle that may have written it, if the file does not name one."""
    fused_biases: list[OpDesc] = field(default_factory=list)
    """The additions that stand for the `Bias` of oneDNN's convolutions, which Paddle 2.6 leaves out."""

    @property
    def release(self) -> Release:
        """The Paddle whose meaning the program has."""
        return next((op.release for _, op in self.all_ops() if op.release != BASELINE), BASELINE)

    def set_release(self, release: Release) -> None:
        for block in self.blocks:
            for op in block.ops:
                op.release = release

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

    def replace_ops(self, replacement: Callable[[Block, OpDesc], Sequence[OpDesc]]) -> None:
        """Put other ops in the place of each op for which some are given. New ones get the next numbers."""
        for block in reversed(self.blocks):  # a body comes after the block that holds its op
            end = max((op.index for op in block.ops), default=0) + len(self.fetches) + 1
            ops = []
            for op in block.ops:
                for new in replacement(block, op) or [op]:
                    if new is not op:
                        new.index, new.release, end = end, op.release, end + 1
                    ops.append(new)
            block.ops = ops

    def used_names(self) -> set[str]:
        """Return the variables that some op reads, or that are fetched."""
        return {*self.fetches, *chain.from_iterable(op.reads() for block in self.blocks for op in block.ops)}

    def op_types(self) -> set[str]:
        """A quick look at whether some work is needed at all."""
        return {op.type for block in self.blocks for op in block.ops}

    def implied_feeds(self) -> list[str]:
        """For a program that lists no feeds: the declared tensors that are read and never written."""
        written = {name for _, op in self.all_ops() for name in op.writes()}
        read = {name for _, op in self.all_ops() for name in op.reads()}
        return [
            name
            for name, variable in self.blocks[0].vars.items()
            if variable.tensor_type and not variable.persistable and name in read and name not in written
        ]
