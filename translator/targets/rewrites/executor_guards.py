"""Idle ops that keep Paddle 3's executor from overwriting, reordering or dropping what a program needs."""

from pirtool.ops.core.types import INTEGERS, ArrayType, TensorType, without_values
from pirtool.ops.notation.algebra import constant
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running import loops
from pirtool.translator.aliasing.pir import end_sharing, is_shared_by_detaching, writes_through_a_view
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.dataflow import set_operands
from pirtool.translator.ir.effects import has_effect, overwritten_operands
from pirtool.translator.ir.guards import FALSE, barrier_ops
from pirtool.translator.passes.manager import Pass
from pirtool.translator.passes.purify import purify
from pirtool.translator.targets.rewrites.onednn_ops import may_be_from_onednn

# Copies the values that Paddle 3's executor would otherwise overwrite while they are still needed.
#
# - A loop stores each new condition in the variable of its first one.
# - The result of an `if` or a `while` shares memory with what was yielded or carried in, and the
#   executor, unaware of that, lets the result's last user work in place.
# - The predictor converts no result of oneDNN to Paddle's layout on its way into or out of a body.
# - A stack names its entries after the pushed variable, so two stacks that get one variable collide.


_SHARING = ("pd_op.while", "cf.yield", "cf.tuple_push")


def _isolate(block: Block, is_loop: bool) -> None:
    for op in block.ops:
        for body in op.blocks:
            _isolate(body, op.name == "pd_op.while")
    if not any(op.name in _SHARING for op in block.ops):
        return
    given = ("pd_op.data", "builtin.parameter")
    own = {result for op in block.ops if op.name not in given for result in op.results}
    last_use = {value: op for op in block.ops if op.name != "cf.yield" for value in op.reads()}

    def is_at_risk(op: Operation, position: int, value: Value) -> bool:
        if op.name == "pd_op.while":
            return value not in own or len(value.uses) > 1
        if op.name == "cf.tuple_push":
            return last_use[value] is not op
        is_outer = value not in own and value.owner is not block
        return (position > 0 or not is_loop) and (is_outer or value in op.operands[:position])

    ops, block.ops = block.ops, []
    builder = Builder(block)
    for op in ops:
        builder.origin = op.origin
        for position, value in enumerate(op.operands if op.name in _SHARING else ()):
            is_data = value and isinstance(value.type, TensorType | ArrayType)
            if value and is_data and (may_be_from_onednn(value) or is_at_risk(op, position, value)):
                name = "pd_op.assign" if isinstance(value.type, TensorType) else "pd_op.assign_array"
                op.set_operand(position, builder.create(name, [value]).results[0])
        block.ops.append(op)


def _copy_shared_values(program: PirProgram) -> PirProgram:
    _isolate(program.block, is_loop=False)
    return program


def _shares(program: PirProgram) -> bool:
    return not program.op_names().isdisjoint(_SHARING)


COPY_SHARED_VALUES = Pass(
    "copy shared values", _copy_shared_values, mutates=True, is_guard=True, applies=_shares
)

PURIFY_VIEWS = Pass("write to no view", purify, applies=writes_through_a_view)
"""The predictor gives some results their operand's memory, so that an in-place op would change both."""

COPY_DETACHED_VALUES = Pass(
    "copy detached values", end_sharing, mutates=True, is_guard=True, applies=is_shared_by_detaching
)
"""The executor does not know that `share_data` gives a second name, and may write over either."""


# Paddle 3's predictor refuses a loop whose variable starts with another rank or LoD than it ends with, as a
# placeholder of `to_static` does. It looks only at declarations, so a copy is declared with the final type.


def _reranked(program: PirProgram) -> list[tuple[Operation, int]]:
    return [
        (op, position)
        for op in program.ops_where("pd_op.while".__eq__)
        for position, (start, end) in enumerate(zip(op.operands[1:], op.results, strict=True), 1)
        if start and isinstance(start.type, TensorType)
        if (start.rank, start.type.lod_level) != (end.rank, end.tensor_type.lod_level)
    ]


def _declare_final_ranks(program: PirProgram) -> PirProgram:
    homes = {op: block for block in program.blocks() for op in block.ops if op.regions}
    for loop, position in _reranked(program):
        start, type = loop.operands[position], without_values(loop.results[position - 1].type)
        assert start is not None
        if not start.made_by("pd_op.assign") or len(start.uses) > 1:
            copy = Operation("pd_op.assign", [start], {}, [type], origin=loop.origin)
            homes[loop].ops.insert(homes[loop].ops.index(loop), copy)
            loop.set_operand(position, start := copy.results[0])
        start.type = type
    return program


DECLARE_FINAL_RANKS = Pass(
    "declare final ranks",
    _declare_final_ranks,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(_reranked(program)),
)


# Keeps Paddle 3's executor from reordering the uses of a tensor array.
#
# It orders ops by what they write, but looks only one body deep for writes. An op that writes further
# in passes for a reader, and readers run in any order. A barrier between two of them restores the order:
# an `if` that is never taken, with a write to the array directly inside.


def _add_barriers(block: Block) -> None:
    for op in block.ops:
        for body in op.blocks:
            _add_barriers(body)
    if not any(_written_arrays(op, depth=None) for op in block.ops if op.regions):
        return
    ops, block.ops = block.ops, []
    builder = Builder(block)
    # For each array used since the last write that Paddle sees, whether one of those uses wrote to it.
    unordered: dict[Value, bool] = {}
    measures = {found[0] for op in ops if (found := barrier_ops(op))}
    for op in ops:
        seen, written = _written_arrays(op, depth=1), _written_arrays(op, depth=None)
        for array in dict.fromkeys(value for value in op.reads() if isinstance(value.type, ArrayType)):
            if array in seen or op in measures:
                unordered.pop(array, None)
                continue
            if unordered.get(array) or (array in unordered and array in written):
                with builder.at(block):
                    _barrier(array)
            unordered[array] = array in written
        block.ops.append(op)


def _barrier(array: Value) -> None:
    type = array.type
    assert isinstance(type, ArrayType)

    def write() -> list[Term]:
        shape = [1 if size is None else size for size in type.shape or ()]
        pd.array_write_(array, constant(0, type.dtype, shape), loops.index(0))
        return []

    length = pd.array_length(array)
    loops.branch(pd.less_than(length, length), write, list)


def _written_arrays(op: Operation, depth: int | None) -> set[Value]:
    """The arrays that an op writes to, looking `depth` bodies deep, or all the way."""
    found = {value for value in overwritten_operands(op) if isinstance(value.type, ArrayType)}
    for inner in (inner for body in op.blocks for inner in body.ops) if depth != 0 else ():
        found |= _written_arrays(inner, depth and depth - 1)
    return found


def _order_array_uses(program: PirProgram) -> PirProgram:
    _add_barriers(program.block)
    return program


ORDER_ARRAY_USES = Pass(
    "order array uses", _order_array_uses, mutates=True, is_guard=True, applies=PirProgram.has_bodies
)


# Keeps Paddle 3's predictor from removing an `if` that only writes to an array or a stack.
#
# It removes every `if` whose results are unused, and no `while`. So such an `if` gets one more result,
# false on both paths, as the condition of an empty loop.


def _add_loops(block: Block) -> None:
    ops, block.ops = block.ops, []
    for op in ops:
        block.ops.append(op)
        for body in op.blocks:
            _add_loops(body)
        if op.name == "pd_op.if" and not any(result.uses for result in op.results) and has_effect(op):
            for arm in op.blocks:
                _yield_false(arm)
            op.results.append(Value(TensorType("bool", (1,)), op))
            Builder(empty := Block()).finish_block([])
            _yield_false(empty)
            Builder(block).create("pd_op.while", op.results[-1:], blocks=[empty])


def _yield_false(body: Block) -> None:
    end = body.ops.pop()
    set_operands(end, [*end.operands, *Builder(body).create("pd_op.full", [], dict(FALSE)).results])
    body.ops.append(end)


def _keep_branches_alive(program: PirProgram) -> PirProgram:
    _add_loops(program.block)
    return program


KEEP_BRANCHES_ALIVE = Pass(
    "keep branches alive", _keep_branches_alive, mutates=True, is_guard=True, applies=PirProgram.has_bodies
)


# Protects integers that an op reads as a list, such as tensor-valued bounds, from Paddle 3's executor.
#
# It does not order a read through `builtin.combine` before a later op that works in place on the
# same value, and it makes a value's last user work in place. A copy for the list is safe from both.


def _protect(program: PirProgram) -> PirProgram:
    for block in program.blocks():
        exposed = _exposed(block)
        ops, block.ops = block.ops, []
        builder = Builder(block)
        for op in ops:
            builder.origin = op.origin
            for position in exposed.get(op, ()):
                op.set_operand(position, builder.create("pd_op.assign", [op.operands[position]]).results[0])
            block.ops.append(op)
    return program


def _exposed(block: Block) -> dict[Operation, list[int]]:
    combines = [op for op in block.ops if op.name == "builtin.combine"]
    last_user = {value: op for op in block.ops for value in op.operands} if combines else {}
    exposed: dict[Operation, list[int]] = {}
    for op in combines:
        for position, value in enumerate(op.operands):
            is_integer = value is not None and isinstance(value.type, TensorType) and value.dtype in INTEGERS
            if is_integer and last_user[value].name not in ("builtin.combine", "pd_op.fetch", "cf.yield"):
                exposed.setdefault(op, []).append(position)
    return exposed


def _has_exposed(program: PirProgram) -> bool:
    return "builtin.combine" in program.op_names() and any(map(_exposed, program.blocks()))


PROTECT_LISTS = Pass("protect lists", _protect, mutates=True, is_guard=True, applies=_has_exposed)
