"""Values, operations, blocks, regions and programs. These classes know no particular op."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Final, TypeAlias

from pirtool.ops.core.attributes import Attrs, as_attrs
from pirtool.ops.core.types import Type
from pirtool.ops.notation.terms import Term

Use: TypeAlias = tuple["Operation", int]
"""A user, and the position of its operand."""

IN_PYLAYER = ("in_pylayer", "bool", True)
"""The note on each forward op of a `pylayer`. The gradient of these ops need not be the layer's."""
PIR_PYLAYER = "pd_op.pylayer"


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes three times as long to make
class Origin:
    """The legacy op that an operation came from, or the PIR `pylayer` that held it."""

    block: Final[int]
    index: Final[int]
    type: Final[str]
    notes: Final[tuple[tuple[str, str, Any], ...]] = field(default=(), compare=False)
    """Attributes that tools left on the legacy op, as name, kind and value. The way back restores them."""

    def __str__(self) -> str:
        return f"block {self.block}, op {self.index} ({self.type})"


class Value(Term):
    """The result of an operation or the argument of a block. An absent result has no type."""

    __slots__ = ("_uses", "name", "owner", "stop_gradient", "type")

    def __init__(self, type: Type | None, owner: "Operation | Block") -> None:
        self.type = type
        self.owner = owner
        self._uses: dict[Use, None] | Operation | None = None
        """A dict keeps order and removes quickly. Most values have one use, and hold only its user."""
        self.stop_gradient = False
        self.name: str | None = None
        """The legacy variable that it stands for."""

    @property
    def uses(self) -> Collection[Use]:
        if isinstance(self._uses, Operation):
            return ((self._uses, self._uses.operands.index(self)),)
        return self._uses or ()

    def add_use(self, user: "Operation", position: int) -> None:
        """Just before the value becomes that operand."""
        if self._uses is None:
            self._uses = user
            return
        if isinstance(self._uses, Operation):
            self._uses = dict.fromkeys(self.uses)
        self._uses[user, position] = None

    def remove_use(self, user: "Operation", position: int) -> None:
        if isinstance(self._uses, dict):
            del self._uses[user, position]
        else:
            self._uses = None

    @property
    def op(self) -> "Operation | None":
        return self.owner if isinstance(self.owner, Operation) else None

    def made_by(self, *names: str) -> "Operation | None":
        """The defining operation, if it has one of these names."""
        return self.owner if isinstance(self.owner, Operation) and self.owner.name in names else None

    def replace_uses(self, other: "Value") -> None:
        for user, position in list(self.uses):
            user.set_operand(position, other)

    def __repr__(self) -> str:
        return f"<Value {self.name or ''} {self.type}>"


class Operation:
    __slots__ = ("attrs", "name", "operands", "origin", "regions", "results")

    def __init__(
        self,
        name: str,
        operands: Sequence[Value | None],
        attrs: Mapping[str, Any],
        result_types: Sequence[Type | None],
        regions: Sequence["Region"] = (),
        origin: Origin | None = None,
    ) -> None:
        self.name = name
        self.operands = list(operands)
        self.attrs = as_attrs(attrs)
        if len(result_types) == 1:  # a list that is filled by a loop reserves room for four
            self.results = [Value(result_types[0], self)]
        else:
            self.results = [Value(type, self) for type in result_types]
        self.regions = tuple(regions)
        self.origin = origin
        for position, operand in enumerate(self.operands):
            if operand is not None:
                operand.add_use(self, position)

    @property
    def is_from_legacy(self) -> bool:
        return self.origin is not None and self.origin.type != PIR_PYLAYER

    @property
    def is_in_pylayer(self) -> bool:
        return self.origin is not None and IN_PYLAYER in self.origin.notes

    @property
    def blocks(self) -> list["Block"]:
        return [block for region in self.regions for block in region.blocks] if self.regions else []

    def set_attrs(self, **changes: Any) -> None:
        self.attrs = Attrs(self.attrs | changes)

    def take_attr(self, name: str) -> Any:
        """Remove an attribute, and return its value, or None."""
        value, self.attrs = self.attrs.get(name), Attrs({n: v for n, v in self.attrs.items() if n != name})
        return value

    def set_operand(self, position: int, value: Value | None) -> None:
        if (old := self.operands[position]) is not None:
            old.remove_use(self, position)
        if value is not None:
            value.add_use(self, position)
        self.operands[position] = value

    def drop_uses(self) -> None:
        """Let go of every operand, inside the regions too, when the operation is being removed."""
        for position in range(len(self.operands)):
            self.set_operand(position, None)
        for block in self.blocks:
            for op in block.ops:
                op.drop_uses()

    def reads(self) -> list[Value]:
        """The operands, and the outer values that the regions use."""
        found = [operand for operand in self.operands if operand is not None]
        for block in self.blocks:
            found += block.captures()
        return found

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"


class Block:
    __slots__ = ("args", "ops", "presumed")

    def __init__(self, arg_types: Sequence[Type | None] = ()) -> None:
        self.args = [Value(type, self) for type in arg_types]
        self.ops: list[Operation] = []
        self.presumed: tuple[tuple[Value, str], ...] = ()
        """While a loop's body is built: arguments that were taken for stand-ins, and cast to a dtype."""

    @property
    def yielded(self) -> list[Value | None]:
        """The operands of the `cf.yield` that ends the body of an `if` or a `while`."""
        return self.ops[-1].operands

    def walk(self) -> Iterator[Operation]:
        """Every operation, each before those inside it."""
        return self._walk_into_bodies() if self.has_bodies() else iter(self.ops)

    def has_bodies(self) -> bool:
        return any(map(attrgetter("regions"), self.ops))

    def _walk_into_bodies(self) -> Iterator[Operation]:
        for op in self.ops:
            yield op
            for region in op.regions:
                for block in region.blocks:
                    yield from block.walk()

    def captures(self) -> list[Value]:
        """The values from outside that this block uses, in order of first use."""
        inside = set(self.args)
        found: dict[Value, None] = {}
        for op in self.ops:
            found.update((value, None) for value in op.reads() if value not in inside)
            inside.update(op.results)
        return list(found)


class Region:
    __slots__ = ("blocks",)

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = list(blocks)


class PirProgram:
    def __init__(self, source: str = "program") -> None:
        self.block = Block()
        self.source = source

    def walk(self) -> Iterator[Operation]:
        return self.block.walk()

    def blocks(self) -> list[Block]:
        return [self.block, *(block for op in self.walk() for block in op.blocks)]

    def op_names(self) -> set[str]:
        """A quick look at whether some work is needed at all."""
        return set(map(attrgetter("name"), self.walk()))

    def ops_where(self, is_wanted: Callable[[str], object]) -> list[Operation]:
        """The operations whose names pass a test, which is made once for each name."""
        names = set(filter(is_wanted, self.op_names()))
        return [op for op in self.walk() if op.name in names] if names else []

    def has_bodies(self) -> bool:
        return self.block.has_bodies()

    def inputs(self) -> dict[str, Value]:
        return {op.attrs["name"]: op.results[0] for op in self._top_level("pd_op.data")}

    def parameters(self) -> dict[str, Value]:
        """Those that have a record in the weights file, in the file's order."""
        found = (op for op in self.walk() if op.name == "builtin.parameter" and op.attrs["persistable"])
        return dict(sorted({op.attrs["name"]: op.results[0] for op in found}.items()))

    def outputs(self) -> dict[str, Value]:
        fetches = sorted(self._top_level("pd_op.fetch"), key=lambda op: op.attrs["col"])
        return {op.attrs["name"]: op.operands[0] for op in fetches if op.operands[0] is not None}

    def place(self, op: Operation) -> str:
        """Where an operation is, for a message. It searches the program, so call it only on failure."""
        return self.places()[op]

    def places(self) -> dict[Operation, str]:
        return {
            op: f"block {number}, op {index} ({op.name})"
            + (f" from legacy {op.origin}" if op.is_from_legacy else "")
            for number, block in enumerate(self.blocks())
            for index, op in enumerate(block.ops)
        }

    def _top_level(self, name: str) -> list[Operation]:
        return [op for op in self.block.ops if op.name == name]
