"""Legacy branches and loops to PIR. What a body writes by name, it yields as a value."""

from collections import defaultdict
from collections.abc import Sequence

from pirtool.ops.autodiff.gradient_slots import scopes_name
from pirtool.ops.core.errors import Invalid, Problems, Unsupported
from pirtool.ops.core.types import ArrayType, TensorType, Type, without_values
from pirtool.ops.inference.joins import Unjoinable
from pirtool.ops.lod.offsets import offsets_of, part, with_lod
from pirtool.ops.notation.algebra import constant
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.control_flow import (
    as_value,
    check_condition,
    create_if,
    create_while,
    discard,
    makes_a_trip,
    settled_loop,
)
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.dataflow import Node, passed_values, reachable
from pirtool.translator.ir.stand_ins import before_copies, can_stand_in, cast_stand_in
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.pir_writer import PirWriter
from pirtool.translator.op_translator.statements import Branch, Loop, Tail

_COPIES = ("pd_op.assign", "pd_op.assign_array")
_ARRAY_PASSING = ("pd_op.if", "pd_op.while", "pd_op.assign_array", "pd_op.slice_array")


def translate_branch(op: LegacyOp, branch: Branch, tail: Tail | None = None) -> dict[str, Value]:
    """The value of each of the branch's results, apart from those that no path sets.

    With a `tail`, each arm also gets the steps that follow the branch, and the results are those of all.
    """
    translator, builder = op.translator, op.translator.builder
    op.consulted.update(["sub_block", "Cond", "Input"])
    condition = branch_condition(op)
    if isinstance(condition, bool):
        return _translate_arm(op, branch, int(condition), tail)
    blocks, arms = [Block(), Block()], []
    for block, mask in zip(blocks, (1, 0), strict=True):
        with builder.at(block), translator.in_arm():
            arms.append(_translate_arm(op, branch, mask, tail))
        if (arm := branch.then if mask else branch.otherwise) and scopes_name(arm) in translator.kept:
            translator.kept[scopes_name(arm)].body = block
    names = list(arms[0] | arms[1])
    for block, own, other in zip(blocks, arms, reversed(arms), strict=True):
        with builder.at(block):
            own.update(
                {
                    name: made_to_fit(own.get(name), other[name].type)
                    for name in other
                    if _yields_to(own.get(name), other[name])
                }
            )
            for name in filter(translator.lod_carriers.__contains__, other):
                own[name] = _as_ragged_as(own[name], other[name])
            builder.finish_block([own[name] for name in names])
    try:
        return dict(zip(names, create_if(builder, condition, blocks).results, strict=True))
    except Unjoinable:
        for block in blocks:
            discard(block)
        raise


def branch_condition(op: LegacyOp) -> Term | bool:
    if op.attr("is_scalar_condition"):
        conditions = op.inputs("Cond")
        if len(conditions) != 1:
            raise Invalid(f"input slot 'Cond' takes one variable, found {len(conditions)}")
        check_condition(conditions[0].type, any_size=op.block.index > 0)
        known = conditions[0].tensor_type.known if conditions[0].tensor_type.size == 1 else None
        return bool(known[0]) if known and known[0] is not None else conditions[0]
    inputs = op.inputs("Input")  # the body runs unless one of them is empty
    unknown = [x for x in inputs if x.tensor_type.size is None]
    if any(x.tensor_type.size == 0 for x in inputs) or not unknown:
        return all(x.tensor_type.size for x in inputs)
    smallest = pd.numel(unknown[0])
    for x in unknown[1:]:
        smallest = pd.minimum(smallest, pd.numel(x))
    return pd.greater_than(smallest, 0)


def _translate_arm(op: LegacyOp, branch: Branch, mask: int, tail: Tail | None) -> dict[str, Value]:
    translator, origin = op.translator, op.translator.builder.origin
    with translator.inner_scope():
        if arm := branch.then if mask else branch.otherwise:
            selected = [select.inputs["X"][mask] for select in branch.selects]
            translator.translate_body(arm, [*branch.results, *selected])
        for select in branch.selects:
            for name in select.writes():
                if (value := translator.read_if_set(select.inputs["X"][mask])) is not None:
                    translator.scope[name] = value
        if tail:
            translator.translate_steps(op.block, tail.steps)
            translator.builder.origin = origin
        return {name: value for name in (tail or branch).results if (value := translator.read_if_set(name))}


def translate_loop(op: LegacyOp, loop: Loop) -> dict[str, Value]:
    translator = op.translator
    op.consulted.add("sub_block")
    condition = op.input("Condition")
    check_condition(condition.type)
    maker = _LoopBody(translator, loop)
    try:
        initial, body = maker.settled(makes_a_trip(condition))
    finally:
        translator.problems.extend(maker.problems)
        translator.mismatches.extend(maker.mismatches)
    made = create_while(translator.builder, condition, initial, body)
    if kept := translator.kept.get(scopes_name(loop.op)):
        kept.body, kept.loop = body, (translator.builder.block, made)
    return dict(zip(maker.initial, made.results, strict=True))


class _LoopBody:
    """Translates a loop's body as often as its types need. Only the last attempt's faults count."""

    def __init__(self, translator: PirWriter, loop: Loop) -> None:
        self._translator = translator
        self._loop = loop
        self.initial = {name: value for name in loop.results if (value := translator.read_if_set(name))}
        self._final: dict[str, Value] = {}
        self.problems = self.mismatches = Problems(translator.legacy.source)

    def settled(self, makes_trip: bool) -> tuple[list[Value], Block]:
        trial = [self._make([without_values(value.type) for value in self.initial.values()])]
        unset = {
            name: made_to_fit(self.initial.get(name), last.type)
            for name, last in self._final.items()
            if name not in self.initial or type(self.initial[name].type) is not type(last.type)
        }
        self.initial |= unset
        ragged = {
            name: _as_ragged_as(first, self._final[name])
            for name, first in self.initial.items()
            if name in self._translator.lod_carriers and name in self._final
        }
        if unset or any(first is not self.initial[name] for name, first in ragged.items()):
            self.initial |= ragged
            discard(trial.pop())
        unseen = range(len(self.initial) if makes_trip else 0)
        return settled_loop(
            list(self.initial.values()), lambda t: trial.pop() if trial else self._make(t), unseen
        )

    def _make(self, types: Sequence[Type | None]) -> Block:
        translator, block = self._translator, Block(types)
        (condition,) = self._loop.op.inputs["Condition"]
        with translator.builder.at(block), translator.inner_scope(), translator.faults_apart() as faults:
            self.problems, self.mismatches = faults
            for name, arg in zip(self.initial, block.args, strict=True):
                translator.scope[name], arg.name = arg, name
            translator.translate_body(self._loop.op, [condition, *self._loop.results])
            self._final = {name: v for name in self._loop.results if (v := translator.read_if_set(name))}
            for name, arg in zip(self.initial, block.args, strict=True):
                if name in translator.lod_carriers and name in self._final:
                    self._final[name] = _as_ragged_as(self._final[name], arg)
            translator.builder.finish_block([translator.read(condition), *map(self._final.get, self.initial)])
        return block


def _as_ragged_as(value: Value, other: Value) -> Value:
    """So that an output keeps the LoD that another path gives it, this path gives it one sequence."""
    if not isinstance(value.type, TensorType) or not isinstance(other.type, TensorType):
        return value
    own, wanted = value.type.lod_level, other.type.lod_level
    if own and wanted and own != wanted:
        raise Unsupported(f"an output has {own} levels of LoD on one path, and {wanted} on another")
    if own or not wanted or not value.rank:
        return value
    outer = [offsets_of(constant(1, "int64", [1])) for _ in range(wanted - 1)]
    return as_value(with_lod(value, [*outer, offsets_of(part(pd.shape(value), 0, 1))]))


def made_to_fit(value: Value | None, other: Type | None) -> Value:
    """What one path gives for a variable that has the type `other` on another path.

    Paddle's exports stand a one-element float constant in for a variable that is not set yet.
    """
    if value is not None and not _may_be_placeholder(value, other):
        return value
    if isinstance(other, ArrayType):
        return as_value(pd.create_array(dtype=other.dtype))
    assert isinstance(other, TensorType)
    if value is None:
        shape = [1 if size is None else size for size in other.shape]
        return as_value(pd.full(shape=shape, value=0, dtype=other.dtype))
    return value if value.dtype == other.dtype else as_value(cast_stand_in(before_copies(value), other.dtype))


def _yields_to(own: Value | None, other: Value) -> bool:
    """Of two values that could both be placeholders, the float is the one."""
    return own is None or own.is_float or not _may_be_placeholder(other, own.type)


def _may_be_placeholder(value: Value, wanted: Type | None) -> bool:
    """One number that is constant, or that a loop around this place was started with."""
    value = before_copies(value)
    if isinstance(wanted, TensorType) and not can_stand_in(value, wanted.dtype):
        return False
    is_number = isinstance(value.type, TensorType) and value.type.size == 1
    return is_number and (value.tensor_type.is_constant or value.op is None)


def settle_empty_arrays(program: PirProgram) -> None:
    """Give each array that is never written the dtype of those that it may take the place of.

    Paddle 2 declares an empty list float32, and Paddle 3 refuses to write another dtype to what that becomes.
    """
    links: dict[Node, list[Node]] = defaultdict(list)
    for op in program.ops_where(lambda name: name in _ARRAY_PASSING):
        pairs = passed_values(op) if op.regions else [(op.operands[0], op.results[0])]
        for source, target in pairs:
            if isinstance(source, Value) and isinstance(source.type, ArrayType):
                links[source].append(target)
    for creation in program.ops_where(lambda name: name == "pd_op.create_array") if links else ():
        if (own := creation.results[0].type) and isinstance(own, ArrayType) and own.shape is None:
            arrays = [x for x in reachable(creation.results, links) if isinstance(x, Value)]
            filled = {
                x.type.dtype for x in arrays if isinstance(x.type, ArrayType) and x.type.shape is not None
            }
            for dtype in filled if len(filled) == 1 else ():
                creation.set_attrs(dtype=dtype)
                for array in arrays:
                    array.type = ArrayType(dtype, None) if array.type == own else array.type


def remove_plumbing(program: PirProgram, glue: set[Operation]) -> None:
    """Remove the ops that only served to pass values by name: unused glue, and copies at a body's edges."""
    blocks = [program.block, *(block for op in program.walk() for block in op.blocks)]
    removed = {op for op in glue if not op.results[0].uses}
    for op in removed:
        op.drop_uses()
    for block in blocks:
        for op in block.ops:
            if op.name in ("cf.yield", "pd_op.while"):
                movable = _trailing_copies(block) if op.name == "cf.yield" else set()
                for position in range(len(op.operands)):
                    removed.update(_skip_copies(op, position, movable))
    for block in blocks:
        block.ops = [op for op in block.ops if op not in removed]


def _trailing_copies(block: Block) -> set[Operation]:
    """The copies after which nothing in the block can change an array."""
    found = set()
    for op in reversed(block.ops[:-1]):
        if op.name not in _COPIES:
            break
        found.add(op)
    return found


def _skip_copies(op: Operation, position: int, array_copies: set[Operation]) -> list[Operation]:
    skipped = []
    while (value := op.operands[position]) and len(value.uses) == 1 and (copy := value.made_by(*_COPIES)):
        if copy.is_in_pylayer or (copy.name == "pd_op.assign_array" and copy not in array_copies):
            break
        op.set_operand(position, copy.operands[0])
        copy.drop_uses()
        skipped.append(copy)
    return skipped
