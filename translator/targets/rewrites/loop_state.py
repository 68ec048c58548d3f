"""Keeps OpenVINO and ONNX Runtime from drawing wrong conclusions about the values that a loop carries.

Where a first value's size is known, they may take it as fixed. And where a body hands on one carried value
in place of another, OpenVINO overwrites one before it has read it. Both stop once the value depends on a
zero that is known only when the program runs.
"""

import itertools

from pirtool.ops.core.errors import Unsupported, located
from pirtool.ops.notation.algebra import cast, constant, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.movement import counting, flat, part


def _hidden_zero(x: Value) -> Term:
    is_positive = pd.greater_than(cast(part(flat(x), 0, 0, 1), "float32"), 0)
    return pd.sum(cast(pd.logical_and(is_positive, pd.logical_not(is_positive)), "int64"), [0])


def _plus(x: Value, zero: Term) -> Value:
    combine = pd.logical_or if x.dtype == "bool" else pd.add
    return as_value(combine(x, cast(zero, x.dtype)))


def _guard_loop(loop: Operation, builder: Builder, zero: Term) -> None:
    (body,) = loop.blocks
    for position, arg in enumerate(body.args, 1):
        first = as_value(loop.operands[position])
        if first.rank != arg.rank:
            if arg.uses:
                raise Unsupported("the target cannot run a loop in which a value changes its rank")
            # It only held the place of what the body gives.
            first = as_value(constant(0, arg.dtype, [size or 1 for size in arg.shape]))
        loop.set_operand(position, _with_hidden_sizes(first, [size is None for size in arg.shape], zero))
    end = body.ops.pop()
    with builder.at(body):
        for position, value in enumerate(map(as_value, end.operands)):
            source = _before_copies(value)
            if source.owner is body and not (position and source is body.args[position - 1]):
                end.set_operand(position, _plus(value, zero))
        for position, arg in enumerate(body.args, 1):  # or these sizes would hold after no turn at all
            last = as_value(end.operands[position])
            if not arg.uses:  # OpenVINO would forget its first value
                last = _plus(last, _hidden_zero(arg))
            is_lost = [
                size is None and known is not None for size, known in zip(arg.shape, last.shape, strict=False)
            ]
            end.set_operand(position, _with_hidden_sizes(last, is_lost, zero))
    body.ops.append(end)


def _with_hidden_sizes(x: Term, is_hidden: list[bool], zero: Term) -> Value:
    for axis in itertools.compress(range(x.rank), is_hidden):
        x = pd.gather(x, counting(zero + dim(x, axis)), axis)
    return as_value(x)


def _before_copies(value: Value) -> Value:
    while copy := value.made_by("pd_op.assign", "pd_op.share_data"):
        value = as_value(copy.operands[0])
    return value


def _guard_block(program: PirProgram, block: Block, zeros: list[Term]) -> None:
    ops, block.ops = block.ops, []
    builder = Builder(block)
    with builder.at(block):
        for index, op in enumerate(ops):
            for inner in op.blocks:
                _guard_block(program, inner, zeros)
            if op.name == "pd_op.while" and zeros:
                try:
                    _guard_loop(op, builder, zeros[0])
                except Unsupported as error:
                    raise located(
                        error, f"{program.source}: {op.origin or f'op {index} ({op.name})'}"
                    ) from None
            block.ops.append(op)
            if op.name == "pd_op.data" and not zeros:
                zeros.append(_hidden_zero(op.results[0]))


def _guarded(program: PirProgram) -> PirProgram:
    program.block.ops.sort(key=lambda op: op.name != "pd_op.data")
    _guard_block(program, program.block, [])
    return remove_dead_code(program)


GUARD_LOOP_STATE = Pass(
    "guard what loops carry",
    _guarded,
    needs=(PURIFY,),
    mutates=True,
    applies=lambda program: any(op.name == "pd_op.while" for op in program.walk()),
)
