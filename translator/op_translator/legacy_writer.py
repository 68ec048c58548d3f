"""The legacy program that a translation is building, and the variable that each PIR value has in it."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from pirtool.ops.core.attributes import Attrs, as_attrs
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import ArrayType, TensorType, Type, VectorType
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable, VarRef
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.notation.terms import Term, leaves
from pirtool.translator.ir import core
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.legacy.attributes import settled_value
from pirtool.translator.legacy.program import Block, LegacyProgram


class LegacyWriter(ABC):
    """What handlers work with. `ToLegacy` drives it."""

    def __init__(self, source: str) -> None:
        self.block = Block()
        self.legacy = LegacyProgram([self.block], [], [], source)
        self.variables: dict[Term, Variable] = {}
        self.wanted_names: dict[str, str] = {}
        """For each variable's working name, the name it should end up with if that is free."""
        self.outputs: dict[int, tuple[str, Term]] = {}
        self.stacks: dict[Term, Any] = {}
        """For each handle of a stack, the arrays that stand for it."""
        self.superseded: set[OpDesc] = set()
        """Ops that go in the end, unless something reads their results after all."""
        self._neighbours: Collection[Operation] = ()
        self._members: dict[Value, list[Any]] = {}
        self._lacking: dict[Term, str] = {}
        self._scratch = Builder(core.Block())

    @abstractmethod
    def translate_block(self, block: core.Block) -> None:
        """Append the legacy ops for a PIR block to the current block."""

    @contextmanager
    def sub_block(self) -> Iterator[Block]:
        """Send new ops to a new block under the current one."""
        outer = self.block
        self.block = Block(len(self.legacy.blocks), outer.index)
        self.legacy.blocks.append(self.block)
        try:
            yield self.block
        finally:
            self.block = outer

    def unpack(self, value: Value | None) -> Any:
        if value is None or value.type is None:
            return None
        return self._members[value] if isinstance(value.type, VectorType) else value

    def name(self, term: Term | None) -> str:
        """The working name of a term's variable."""
        if term in self._lacking:
            raise Unsupported(self._lacking[term])
        return EMPTY if term is None else self.variables[term].name

    def can_overwrite(self, value: Value, user: Operation) -> bool:
        """Whether a value's variable was made for this one use, each time that the user runs."""
        maker = value.op
        if (
            maker is None
            or maker not in self._neighbours
            or user not in self._neighbours
            or len(value.uses) != 1
        ):
            return False
        if len(maker.results) != 1 or maker.name in ("pd_op.data", "builtin.parameter") or maker.regions:
            return False
        sources = leaves(list(map(self.unpack, maker.operands)))
        return all(self.variables.get(source) is not self.variables.get(value) for source in sources)

    def declare(self, type: Type | None, wanted_name: str = "tmp") -> Variable:
        variable = Variable(
            f"%{len(self.wanted_names)}", "array" if isinstance(type, ArrayType) else "tensor"
        )
        if isinstance(type, TensorType):
            variable.dtype, variable.shape, variable.lod_level = type.dtype, type.shape, type.lod_level
        elif isinstance(type, ArrayType):
            variable.dtype, variable.shape = type.dtype, type.shape
        self.wanted_names[variable.name] = wanted_name
        self.block.vars[variable.name] = variable
        return variable

    def new_term(self, type: Type | None, wanted_name: str = "tmp") -> Any:
        """A term with a variable of its own, or a list of them for a vector type."""
        if isinstance(type, VectorType):
            return [self.new_term(member, wanted_name) for member in type.members]
        if type is None:
            return None
        term = Value(type, self._scratch.block)
        self.variables[term] = self.declare(type, wanted_name)
        return term

    def write(
        self, type: str, inputs: Mapping[str, Any], outputs: Mapping[str, Type | None], attrs: dict[str, Any]
    ) -> tuple[Any, ...]:
        results = {slot: self.new_term(result, f"{type}.tmp") for slot, result in outputs.items()}
        desc = self.append(type, self._slots(inputs), self._slots(results), attrs)
        # Paddle 2.6 wants a variable in every output that its schema does not mark as dispensable.
        for slot, port in schema_of(type).outputs.items():
            if not port.optional and not desc.outputs.get(slot):
                desc.outputs[slot] = [self.declare(_spare_type(slot, inputs), f"{type}.tmp").name]
        return tuple(results.values())

    def append(
        self, type: str, inputs: dict[str, list[str]], outputs: dict[str, list[str]], attrs: dict[str, Any]
    ) -> OpDesc:
        """Append an op on variables that exist already, with its full set of attributes."""
        complete = dict(_settled(type, as_attrs({name: self._attribute(v) for name, v in attrs.items()})))
        self.block.ops.append(OpDesc(type, inputs, outputs, complete, len(self.block.ops)))
        return self.block.ops[-1]

    def take_back(self, terms: Sequence[Term]) -> bool:
        """Give up the ops that made these terms, if only constants were written between or after them."""
        names, ops = list(map(self.name, terms)), self.block.ops
        latest = (at for at in reversed(range(len(ops))) if ops[at].type != "fill_constant")
        positions = list(itertools.islice(latest, len(names)))
        if [name for at in reversed(positions) for name in ops[at].outputs.get("Out", ())] != names:
            return False
        self.superseded.update(ops[at] for at in positions)
        return True

    def _slots(self, slots: Mapping[str, Any]) -> dict[str, list[str]]:
        return {
            slot: list(map(self.name, terms)) if isinstance(terms, (list, tuple)) else [self.name(terms)]
            for slot, terms in slots.items()
            if terms
        }

    def _attribute(self, value: Any) -> Any:
        if isinstance(value, (Term, list, tuple)) and (terms := leaves(value)):
            return VarRef(tuple(map(self.name, terms)), is_list=not isinstance(value, Term))
        return -1 if value is None else value


@lru_cache(maxsize=4096)
def _settled(type: str, given: Attrs) -> dict[str, Any]:
    """Return all of a legacy op's attributes in their kinds. Cached, since long programs repeat them."""
    schema = schema_of(type)
    if stray := given.keys() - schema.attrs.keys():
        raise KeyError(f"{type} has no attributes {sorted(stray)}")
    return {name: settled_value(schema, name, given) for name in schema.attrs}


def _spare_type(slot: str, inputs: Mapping[str, Any]) -> Type | None:
    x = inputs.get("X")
    if slot == "XShape" and isinstance(x, Term):
        return TensorType(x.dtype, (0, *x.shape))
    return TensorType(next((term.dtype for term in leaves(list(inputs.values()))), "float32"), ())
