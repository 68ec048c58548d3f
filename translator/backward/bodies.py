"""Gradients of `if` and `while`: an `if` on the same condition, and a loop with as many iterations."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from pirtool.ops.autodiff.gradients import Cotangents
from pirtool.ops.core.types import ArrayType, TensorType, without_values
from pirtool.ops.notation.algebra import reshape_like
from pirtool.ops.notation.terms import Term, leaves, pd
from pirtool.ops.running import loops
from pirtool.translator.backward.arrays import add_array
from pirtool.translator.backward.stacks import Stacks, inserting, zeros_for
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value, create_if, create_while
from pirtool.translator.ir.core import Block, Operation, Value
from pirtool.translator.ir.dataflow import Node, set_operands


class BlockSweep(Protocol):
    """What the gradient of a body needs of the `Sweep` that has reached it."""

    builder: Builder
    stacks: Stacks
    active: set[Node]

    def members(self, value: Value) -> Any: ...

    def add_adjoints(self, values: Sequence[Value], cotangents: Cotangents, block: Block, /) -> None: ...

    def pull_back(self, block: Block, ops: Sequence[Operation], cotangents: Cotangents, /) -> None: ...


def pull_back_if(sweep: BlockSweep, op: Operation, cotangents: Cotangents) -> None:
    """Each arm goes on from its own copy of the sums so far, and yields those that either arm added to."""
    outer = _outer_values(sweep, op)
    seeds = [(k, g) for k, result in enumerate(op.results) if (g := cotangents.get(result))]
    blocks = [Block(), Block()]
    arms = [Cotangents({value: g for value in outer if (g := cotangents.get(value))}) for _ in blocks]
    for forward, backward, sums in zip(op.blocks, blocks, arms, strict=True):
        with sweep.builder.at(backward):
            _pull_back_body(sweep, forward, [(forward.yielded[k], g) for k, g in seeds], sums)
    changed = [value for value in outer if any(sums.get(value) is not cotangents.get(value) for sums in arms)]
    sweep.builder.origin = op.origin
    for forward, backward, sums in zip(op.blocks, blocks, arms, strict=True):
        with sweep.builder.at(backward):
            sweep.builder.finish_block([as_value(sums.get(value) or zeros_for(value)) for value in changed])
        sweep.stacks.hand_over(forward, backward)
    results = create_if(sweep.builder, as_value(op.operands[0]), blocks).results
    cotangents.sums.update(zip(changed, results, strict=True))


def pull_back_while(sweep: BlockSweep, block: Block, op: Operation, cotangents: Cotangents) -> None:
    """The backward loop carries a countdown, the gradients of the carried values, and a sum for each
    outer value that the body uses."""
    builder, (forward,) = sweep.builder, op.blocks
    carried = [k for k, arg in enumerate(forward.args) if arg in sweep.active]
    outer = _outer_values(sweep, op)
    trips, zero = trip_count(builder, block, op), loops.index(0)
    backward = Block([without_values(trips.type), *(forward.args[k].type for k in carried)])
    sums = Cotangents({v: cotangents.sums[v] for v in outer if isinstance(v.type, ArrayType)})
    with builder.at(backward):
        seeds = [(forward.yielded[k + 1], g) for k, g in zip(carried, backward.args[1:], strict=True)]
        _pull_back_body(sweep, forward, seeds, sums)
        builder.origin = op.origin
        following = [sums.get(forward.args[k]) or zeros_for(forward.args[k]) for k in carried]
        summed = [value for value in outer if value in sums.sums and not isinstance(value.type, ArrayType)]
        for value in summed:
            backward.args.append(total := Value(without_values(value.type), backward))
            following.append(total + sums.sums[value])
        left = pd.increment(backward.args[0], value=-1.0)
        builder.finish_block(list(map(as_value, [pd.greater_than(left, zero), left, *following])))
    sweep.stacks.hand_over(forward, backward)
    ends = [*(op.results[k] for k in carried), *summed]
    initial = [trips, *(cotangents.get(value) or zeros_for(value) for value in ends)]
    results = create_while(builder, pd.greater_than(trips, zero), initial, backward).results[1:]
    cotangents.sums.update(zip(summed, results[len(carried) :], strict=True))
    _hand_back(sweep, zip((op.operands[k + 1] for k in carried), results, strict=False), cotangents)


def _outer_values(sweep: BlockSweep, op: Operation) -> list[Term]:
    """The active tensors and arrays that the bodies use from outside."""
    captured = [
        sweep.members(value) for body in op.blocks for value in body.captures() if value in sweep.active
    ]
    return [value for value in dict.fromkeys(leaves(captured)) if value in sweep.active]


def _pull_back_body(
    sweep: BlockSweep, forward: Block, seeds: Sequence[tuple[Value | None, Term]], sums: Cotangents
) -> None:
    ops = forward.ops[:-1]
    sweep.add_adjoints([*forward.args, *(result for op in ops for result in op.results)], sums, forward)
    _hand_back(sweep, seeds, sums)
    sweep.pull_back(forward, ops, sums)


def _hand_back(sweep: BlockSweep, gradients: Iterable[tuple[Value | None, Term]], sums: Cotangents) -> None:
    """Add gradients to the values that were yielded or carried."""
    for value, g in gradients:
        if value is None or value not in sweep.active:
            continue
        if isinstance(value.type, ArrayType):
            add_array(sums.sums[value], g)
        else:  # one number may have stood in for a tensor of a higher rank
            sums.add(value, g if g.rank == value.rank else reshape_like(g, value))


def trip_count(builder: Builder, block: Block, loop: Operation) -> Value:
    """The result that counts a loop's iterations. The loop is given one if it has none."""
    (body,) = loop.blocks
    counter = TensorType("int64", (1,))
    for first, arg, last, result in zip(
        loop.operands[1:], body.args, body.yielded[1:], loop.results, strict=True
    ):
        step = last and last.made_by("pd_op.increment")
        counts = step and step.operands[0] is arg and step.attrs["value"] == 1
        if counts and first and first.type == counter and first.tensor_type.known == (0,):
            return result
    with inserting(builder, block, block.ops.index(loop)):
        set_operands(loop, [*loop.operands, as_value(loops.index(0))])
    body.args.append(Value(counter, body))
    with inserting(builder, body, -1):
        set_operands(body.ops[-1], [*body.yielded, as_value(pd.increment(body.args[-1]))])
    loop.results.append(Value(counter, loop))
    for value in (body.args[-1], loop.results[-1]):
        value.stop_gradient = True
    return loop.results[-1]
