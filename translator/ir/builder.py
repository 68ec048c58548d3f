"""Appends operations to a block and infers their types. It is the emitter that builds programs."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from pirtool.ops.core.attributes import Attrs, as_attrs
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.types import TensorType, Type, VectorType, fits_float32, to_paddle_dims, without_values
from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.inference.infermeta import infer_results
from pirtool.ops.notation.terms import Term, emitting
from pirtool.ops.running.loops import Arm, Body
from pirtool.translator.ir.control_flow import build_branch, build_loop, control_flow_result_types
from pirtool.translator.ir.core import Block, Operation, Origin, Region, Value

_Inferred: TypeAlias = tuple[Sequence[Type | None], tuple[int, ...]]
"""The result types, and the positions of those that have no gradient."""


class Builder:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.origin: Origin | None = None
        """Given to each new operation."""
        self._inferred: dict[Hashable, _Inferred] = {}

    @contextmanager
    def at(self, block: Block) -> Iterator[None]:
        """Send new operations, including those from `pd` and operators, to the end of `block`."""
        outer, self.block = self.block, block
        try:
            with emitting(self):
                yield
        finally:
            self.block = outer

    def create(
        self,
        name: str,
        operands: Sequence[Value | None],
        attrs: dict[str, Any] | None = None,
        types: Sequence[Type | None] | None = None,
        blocks: Sequence[Block] = (),
    ) -> Operation:
        """Append one operation exactly as given, inferring its types unless they are given too."""
        attrs = as_attrs(attrs)
        if types is None and not blocks:
            types, stops = self._infer(name, operands, attrs)
        else:
            types, stops = _with_stops(
                result_types(name, operands, attrs, blocks) if types is None else types
            )
        regions = [Region([block]) for block in blocks] if blocks else ()
        op = Operation(name, operands, attrs, types, regions, self.origin)
        stopped = True
        for value in op.reads() if blocks else operands:
            if value is not None and not value.stop_gradient:
                stopped = False
        if stopped or stops:
            for position, result in enumerate(op.results):
                result.stop_gradient = stopped or position in stops
        self.block.ops.append(op)
        return op

    def _infer(self, name: str, operands: Sequence[Value | None], attrs: Attrs) -> _Inferred:
        """Return the op's result types. Cached, since long programs repeat the same ops."""
        key: list[Hashable] = [name, attrs]
        for operand in operands:
            type = operand and operand.type
            if isinstance(type, TensorType):
                key.append(type.exact_key)
            elif type is None:
                key.append(None)
            else:
                return _with_stops(result_types(name, operands, attrs))
        if (found := self._inferred.get(question := tuple(key))) is None:
            found = self._inferred[question] = _with_stops(result_types(name, operands, attrs))
        return found

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        values = list(operands)
        for position, operand in enumerate(operands):
            if operand is not None and not isinstance(operand, Value):
                values[position] = self._operand(operand, op.signature.operands[position].mutable)
        return list(map(self.unpack, self.apply(op.signature.name, values, attrs)))

    def apply(self, name: str, operands: Sequence[Value | None], attrs: dict[str, Any]) -> list[Value]:
        """The results of an op. A builder that simplifies may give values that are there already."""
        return self.create(name, operands, attrs).results

    def forget_ops(self) -> None:
        """Some of the ops that were appended have been taken out again."""

    def input(self, name: str, type: TensorType) -> Value:
        attrs = {"name": name, "shape": to_paddle_dims(type.shape), "dtype": type.dtype, "place": "any"}
        value = self.create("pd_op.data", [], attrs).results[0]
        value.type = value.tensor_type.with_lod(type.lod_level)
        return self._named(value, name, stop_gradient=False)

    def parameter(self, name: str, type: TensorType, trainable: bool = True, need_clip: bool = True) -> Value:
        attrs = {"name": name, "persistable": True, "trainable": trainable, "need_clip": need_clip}
        op = self.create("builtin.parameter", [], attrs | {"state": False}, [type])
        return self._named(op.results[0], name, not trainable)

    def state(self, name: str, type: TensorType) -> Value:
        """Append a stored value that is no parameter, such as a moment or a counter."""
        value = self.parameter(name, type, trainable=False, need_clip=False)
        self.block.ops[-1].set_attrs(state=True)
        return value

    def fetch(self, value: Value, name: str, col: int) -> None:
        self.create("pd_op.fetch", [value], {"name": name, "col": col})

    def finish_block(self, values: Sequence[Value | None]) -> None:
        """End the body of an `if` or a `while`."""
        self.create("cf.yield", values, types=[])

    def loop(self, condition: Term, state: Sequence[Term], body: Body) -> list[Term]:
        return build_loop(self, condition, state, body)

    def branch(self, condition: Term, then: Arm, otherwise: Arm) -> list[Term]:
        return build_branch(self, condition, then, otherwise)

    def combine(self, members: Sequence[Value | None]) -> Value:
        return self.apply("builtin.combine", members, {})[0]

    def unpack(self, value: Value | None) -> Any:
        """A value as rules see it: a list for a vector, and None for an absent one."""
        if value is None or value.type is None:
            return None
        if not isinstance(value.type, VectorType):
            return value
        combine = value.made_by("builtin.combine")
        members = combine.operands if combine else self.create("builtin.split", [value]).results
        return list(map(self.unpack, members))

    def _operand(self, operand: Any, mutable: str | None) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        if not isinstance(operand, list | tuple):
            return self._scalar(operand, mutable or "f32")
        if mutable and not any(isinstance(member, Term) for member in operand):
            attrs = {"value": list(map(int, operand)), "dtype": "int64", "place": "cpu"}
            return self.apply("pd_op.full_int_array", [], attrs)[0]
        return self.combine([self._operand(member, "i64") for member in operand])

    def _scalar(self, number: Any, kind: str) -> Value:
        """A mutable scalar as Paddle makes it, in a wider dtype where the usual one would round it."""
        number = number.item() if hasattr(number, "item") else number
        if kind.startswith("i"):
            dtype = "int32" if kind == "i32" and -(2**31) <= number < 2**31 else "int64"
        elif kind == "f32" and fits_float32(number):
            dtype = "float32"
        else:
            dtype = "int64" if isinstance(number, int) and abs(number) > 2**53 else "float64"
        attrs = {"shape": [1], "value": number, "dtype": dtype, "place": "cpu"}
        return self.apply("pd_op.full", [], attrs)[0]

    @staticmethod
    def _named(value: Value, name: str, stop_gradient: bool) -> Value:
        value.name = name
        value.stop_gradient = stop_gradient or not value.is_differentiable
        return value


def _with_stops(types: Sequence[Type | None]) -> _Inferred:
    return types, tuple(
        at for at, t in enumerate(types) if isinstance(t, TensorType) and not t.is_differentiable
    )


def result_types(
    name: str, operands: Sequence[Value | None], attrs: dict[str, Any], blocks: Sequence[Block] = ()
) -> list[Type | None]:
    """What infermeta gives for an operation. Structural ops, which have no fixed arity, are typed here."""
    types = [None if operand is None else operand.type for operand in operands]
    if name == "builtin.combine":
        return [VectorType(tuple(types))]
    if name in ("builtin.split", "builtin.slice"):
        if len(types) != 1 or not isinstance(vector := types[0], VectorType):
            raise Invalid("the operand must be one vector")
        if name == "builtin.split":
            return list(vector.members)
        if not 0 <= attrs["index"] < len(vector.members):
            raise Invalid(f"index {attrs['index']} is out of range for {vector}")
        return [vector.members[attrs["index"]]]
    if name in ("pd_op.if", "pd_op.while"):
        return control_flow_result_types(name, types, blocks)
    op = op_def(name)
    results = infer_results(op, types, attrs)
    # A value that is overwritten later holds no constant.
    return list(map(without_values, results)) if op.signature.in_place else results
