"""Selections on the way to PIR, and `if` and `while` on the way back, in the form of Paddle 2.6's exports.

Legacy branches and loops span several ops, so bodies.py translates those.
"""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradient_slots import is_summand
from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast, zeros_like
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Value
from pirtool.translator.op_translator.bodies import made_to_fit
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.legacy_writer import LegacyWriter
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _mask(op: LegacyOp, count: int) -> Term:
    mask = op.input("Mask")
    require(mask.tensor_type.size in (1, None), f"the mask must hold one number, found {mask.type}")
    if mask.tensor_type.is_constant and not 0 <= (number := (mask.tensor_type.known or [0])[0] or 0) < count:
        raise Invalid(f"the mask must be from 0 to {count - 1}, found {number}")
    return mask


def _where_mask_is(mask: Term, number: int, chosen: Value, other: Value) -> Value:
    if known := mask.tensor_type.is_constant and mask.tensor_type.known:
        picked = chosen if known[0] == number else other
        return as_value(pd.assign_array(picked)) if isinstance(picked.type, ArrayType) else picked
    (result,) = loops.branch(
        pd.equal(mask, number), lambda: [chosen], lambda: [made_to_fit(other, chosen.type)]
    )
    return as_value(result)


@forward("select_input")
def select_input(op: LegacyOp) -> None:
    op.consulted.add("X")
    mask = _mask(op, len(op.desc.inputs["X"]))
    result = None
    for number, name in enumerate(op.desc.inputs["X"]):
        if value := op.translator.read_if_set(name):
            result = _where_mask_is(mask, number, value, result) if result else value
    if result is None:
        raise Unsupported("no path sets any of its inputs")
    op.bind("Out", result)


@forward("select_output")
def select_output(op: LegacyOp) -> None:
    x, names = as_value(op.input("X")), op.outputs("Out")
    mask = _mask(op, len(names))
    # Paddle's `sum` passes over the parts of a gradient that are not set.
    earlier = [as_value(zeros_like(x)) if is_summand(n) else op.translator.read_if_set(n) for n in names]
    op.bind("Out", [_where_mask_is(mask, n, x, old) if old else _copy(x) for n, old in enumerate(earlier)])


def _copy(x: Term) -> Term:
    return pd.assign_array(x) if isinstance(x.type, ArrayType) else x


@reverse("cf.yield")
def yield_(op: PirOp) -> tuple[()]:
    return ()


def _assign(writer: LegacyWriter, source: Term, target: Term) -> None:
    writer.append("assign", {"X": [writer.name(source)]}, {"Out": [writer.name(target)]}, {})


def _scopes(writer: LegacyWriter) -> list[str]:
    variable = writer.declare(None, "scopes")
    variable.kind = "step_scopes"
    return [variable.name]


@reverse("if")
def if_(op: PirOp) -> tuple[Any, ...]:
    writer, condition, results = op.writer, op.operand("cond"), op.op.results
    then, otherwise = op.op.blocks
    if_true = _conditional_block(writer, condition, then, results)
    if not results and len(otherwise.ops) == 1:
        return ()
    if_false = _conditional_block(writer, pd.logical_not(condition), otherwise, results)
    mask = cast(condition, "int32") if results else None
    return tuple(
        op.write("select_input", {"X": pair, "Mask": mask}, {"Out": result.type})[0] if result.type else None
        for result, *pair in zip(results, if_false, if_true, strict=True)
    )


def _conditional_block(
    writer: LegacyWriter, condition: Term, arm: Block, results: Sequence[Value]
) -> list[Any]:
    outputs = [writer.new_term(result.type, "branch.tmp") for result in results]
    with writer.sub_block() as block:
        writer.translate_block(arm)
        for value, output in zip(arm.yielded, outputs, strict=True):
            if output is not None:
                _assign(writer, writer.unpack(value) or made_to_fit(None, output.type), output)
    attrs = {"sub_block": block.index, "is_scalar_condition": True}
    writer.append("conditional_block", {"Cond": [writer.name(condition)]}, {"Scope": _scopes(writer)}, attrs)
    return outputs


@reverse("while")
def while_(op: PirOp) -> tuple[Any, ...]:
    writer, (body,) = op.writer, op.op.blocks
    first = list(map(as_value, op.op.operands))
    state = [
        _loop_variable(op, value, like) for value, like in zip(first, [first[0], *body.args], strict=True)
    ]
    writer.variables.update(
        (arg, writer.variables[term]) for arg, term in zip(body.args, state[1:], strict=True)
    )
    with writer.sub_block() as block:
        writer.translate_block(body)
        _assign_all(writer, list(map(as_value, body.yielded)), state)
    condition = [writer.name(state[0])]
    writer.append(
        "while", {"Condition": condition}, {"StepScopes": _scopes(writer)}, {"sub_block": block.index}
    )
    return tuple(state[1:])


def _loop_variable(op: PirOp, first: Value, like: Value) -> Term:
    """A variable that holds `first` and that the loop may overwrite."""
    term: Term = op.writer.new_term(like.type, like.name or "loop.tmp")
    if op.writer.can_overwrite(first, op.op):
        wide, variable = op.writer.variables[term], op.writer.variables[first]
        variable.dtype, variable.shape, variable.stop_gradient = wide.dtype, wide.shape, like.stop_gradient
        del op.writer.block.vars[wide.name]
        op.writer.variables[term] = variable
    else:
        _assign(op.writer, first, term)
    return term


def _assign_all(writer: LegacyWriter, sources: Sequence[Term], targets: Sequence[Term]) -> None:
    """Assign as if all at once: a source that is also a target, as in a swap, is first put aside."""
    moves = [(s, t) for s, t in zip(sources, targets, strict=True) if writer.name(s) != writer.name(t)]
    overwritten = {writer.name(target) for _, target in moves}
    for position, (source, target) in enumerate(moves):
        if writer.name(source) in overwritten:
            moves[position] = writer.new_term(source.type, "assign.tmp"), target
            _assign(writer, source, moves[position][0])
    for source, target in reversed(moves):  # the condition comes last
        _assign(writer, source, target)
