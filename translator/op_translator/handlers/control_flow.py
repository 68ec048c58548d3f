"""Branches, loops, tensor arrays and stacks, as in `paddle.static.nn.control_flow`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pirtool.ops.autodiff.array_gradients import element_sizes, read_gradient, write_gradient
from pirtool.ops.autodiff.gradient_slots import (
    GRAD,
    incoming_gradients,
    is_summand,
    scopes_name,
    wanted_gradients,
)
from pirtool.ops.core.errors import Invalid, Problems, Unsupported, require, warn
from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.ops.notation.algebra import cast, dim, zeros_like
from pirtool.ops.notation.terms import Ints, Term, pd
from pirtool.ops.running import loops
from pirtool.translator.backward.bodies import trip_count
from pirtool.translator.backward.stacks import zeros_for
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Value
from pirtool.translator.op_translator.bindings import AlreadyReported, Binding
from pirtool.translator.op_translator.bodies import branch_condition, made_to_fit
from pirtool.translator.op_translator.kept_scopes import KeptScope
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.legacy_writer import LegacyWriter
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Selections on the way to PIR, and `if` and `while` on the way back, in the form of Paddle 2.6's exports.
#
# Legacy branches and loops span several ops, so bodies.py translates those.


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
def if_(op: PirOp) -> tuple[Term | None, ...]:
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
) -> list[Term]:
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
def while_(op: PirOp) -> tuple[Term, ...]:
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
    """Return a variable that holds `first` and that the loop may overwrite."""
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


# Tensor arrays. In PIR an array is one value that writes change in place, as its variable was.


_INT32_MAX = 2**31 - 1


@forward("write_to_array")
def write_to_array(op: LegacyOp) -> None:
    x, position = as_value(op.input("X")), op.input("I")
    for name in op.outputs("Out"):
        array = op.translator.read(name)
        is_gradient = GRAD in name and op.translator.has_array_gradients
        (write_gradient if is_gradient else loops.write)(array, position, x)
        array.stop_gradient &= x.stop_gradient
        if creation := array.made_by("pd_op.create_array"):
            creation.set_attrs(dtype=x.dtype)  # an empty list is declared float32, whatever it gets
        op.bind("Out", array)


def _readable(op: LegacyOp, slot: str) -> Term:
    """Return the array in a slot.

    A loop may read it above its first write, and then the declaration must tell.
    """
    array = op.input(slot)
    if isinstance(array.type, ArrayType) and array.type.shape is None:
        declared = op.translator.legacy.find_var(op.block, op.desc.inputs[slot][0])
        if declared is None or declared.shape is None:
            raise Unsupported("the array is read before anything gives the shape of its elements")
        loops.retype(array, ArrayType(array.type.dtype, declared.shape))
    return array


@forward("read_from_array")
def read_from_array(op: LegacyOp) -> None:
    if written := op.optional("X_W"):  # then this is the gradient of a write
        op.bind("Out", read_gradient(op.input("X"), op.input("I"), written))
    else:
        op.bind("Out", pd.array_read(_readable(op, "X"), op.input("I")))


@forward("tensor_array_to_tensor")
def tensor_array_to_tensor(op: LegacyOp) -> None:
    op.by_table(x=_readable(op, "X"))


def slice_array(op: LegacyOp) -> None:
    """Slice an array. The kind of the output variable says whether that gives an array or an element."""
    starts = op.first_given("StartsTensor", "StartsTensorList", "starts")
    declared = [op.translator.legacy.find_var(op.block, name) for name in op.outputs("Out")]
    if declared[0].kind != "array" if declared and declared[0] else op.attr("decrease_axis"):
        op.bind("Out", pd.slice_array_dense(_readable(op, "Input"), starts))
    else:
        ends = op.first_given("EndsTensor", "EndsTensorList", "ends")
        op.bind("Out", pd.slice_array(op.input("Input"), starts, ends))


def elements_at(op: LegacyOp, slot: str, chosen: Term) -> Term:
    """Return a new array of the elements that the array in a slot has at these positions."""
    array = _readable(op, slot)
    assert isinstance(array.type, ArrayType)
    out = pd.create_array(dtype=array.type.dtype)

    def copy(position: Term, _: list[Term]) -> None:
        loops.write(out, position, pd.array_read(array, pd.gather(chosen, position, 0)))

    loops.repeat(dim(chosen, 0), copy)
    return out


@reverse("create_array")
def create_array(op: PirOp) -> Term:
    array: Term = op.writer.new_term(op.result_type(), "array.tmp")
    return array


@reverse("array_write_")
def array_write(op: PirOp) -> Term:
    array: Term = op.operand("array")
    x, position = op.operand("x"), cast(op.operand("i"), "int64")
    name, variable = op.writer.name, op.writer.variables[array]
    op.writer.append("write_to_array", {"X": [name(x)], "I": [name(position)]}, {"Out": [name(array)]}, {})
    if variable.shape is None:
        variable.dtype, variable.shape = x.dtype, x.shape
    return array


@reverse("array_read")
def array_read(op: PirOp) -> tuple[Term, ...]:
    inputs = {"X": op.operand("array"), "I": cast(op.operand("i"), "int64")}
    return op.write("read_from_array", inputs, {"Out": op.result_type()})


@reverse("array_to_tensor")
def array_to_tensor(op: PirOp) -> tuple[Term, ...]:
    out, unset = op.by_table()
    # Paddle 2.6.2 leaves OutIndex empty.
    return out, element_sizes(op.operand("x"), op.attrs["axis"]) if op.op.results[1].uses else unset


@reverse("assign_array")
def assign_array(op: PirOp) -> tuple[Term, ...]:
    return op.write("assign", {"X": op.operand("x")}, {"Out": op.result_type()})


@reverse("slice_array")
def slice_array_back(op: PirOp) -> tuple[Term, ...]:
    bounds = _bound("starts", op.operand("starts")) | _bound("ends", op.operand("ends"))
    inputs = {slot: bounds.pop(slot) for slot in list(bounds) if slot.endswith("TensorList")}
    flag = -1 if inputs else 1
    inputs["Input"] = op.operand("input")
    return op.write("slice", inputs, {"Out": op.result_type()}, axes=[0], infer_flags=[flag], **bounds)


@reverse("array_pop")
def array_pop(op: PirOp) -> tuple[Term, ...]:
    """Copy the other elements, since Paddle 2.6 cannot take one out of an array."""
    array, index, name = op.operand("input"), op.attrs["index"], op.writer.name
    length = pd.array_length(array)
    position = loops.index(index) if index >= 0 else length + index
    item, kept = pd.array_read(array, position), pd.create_array(dtype=array.type.dtype)

    def copy(i: Term, _: list[Term]) -> None:
        loops.write(kept, i, pd.array_read(array, i + cast(pd.greater_equal(i, position), "int64")))

    loops.repeat(length - 1, copy)
    op.writer.append("assign", {"X": [name(kept)]}, {"Out": [name(array)]}, {})
    return array, item


def _bound(attr: str, ints: Ints) -> dict[str, Any]:
    first = ints if isinstance(ints, Term) else ints[0]
    if isinstance(first, Term):
        return {attr: [-1], f"{attr.capitalize()}TensorList": [cast(first, "int32")]}
    return {attr: [max(-_INT32_MAX, min(first, _INT32_MAX))]}


# On the way back a stack becomes one tensor array for each member of its tuples, and one for its depth.


@dataclass(frozen=True)
class _Arrays:
    depth: Term
    """An array of one number, since a body can change an array where it could not change a tensor."""
    members: list[Term]


@reverse("cf.stack_create")
def stack_create(op: PirOp) -> tuple[()]:
    pushes = [user for user, _ in op.op.results[1].uses if user.name == "cf.tuple_push"]
    pushed = [value and value.type for value in pushes[0].operands[1:]] if pushes else []
    dtypes = [type.dtype for type in pushed if isinstance(type, TensorType)]
    if len(dtypes) != len(pushed) or any(len(push.operands) != len(pushed) + 1 for push in pushes):
        raise Unsupported("a stack has a legacy form only if each tuple holds the same number of tensors")
    arrays = _Arrays(pd.create_array(dtype="int64"), [pd.create_array(dtype=dtype) for dtype in dtypes])
    zero = loops.index(0)
    loops.write(arrays.depth, zero, zero)
    op.writer.stacks.update(dict.fromkeys(op.op.results, arrays))
    return ()


def _arrays(op: PirOp) -> _Arrays:
    if (handle := op.op.operands[0]) is None or handle not in op.writer.stacks:
        raise Unsupported("a stack that is passed around as a value has no legacy form")
    arrays: _Arrays = op.writer.stacks[handle]
    return arrays


@reverse("cf.tuple_push")
def tuple_push(op: PirOp) -> tuple[()]:
    arrays, zero = _arrays(op), loops.index(0)
    depth = pd.array_read(arrays.depth, zero)
    for array, value in zip(arrays.members, op.op.operands[1:], strict=True):
        loops.write(array, depth, op.writer.unpack(value))
    loops.write(arrays.depth, zero, pd.increment(depth))
    return ()


@reverse("cf.tuple_pop")
def tuple_pop(op: PirOp) -> tuple[Term, ...]:
    arrays, zero = _arrays(op), loops.index(0)
    depth = pd.increment(pd.array_read(arrays.depth, zero), value=-1.0)
    loops.write(arrays.depth, zero, depth)
    return tuple(
        op.write("read_from_array", {"X": array, "I": depth}, {"Out": result.type})[0]
        for array, result in zip(arrays.members, op.op.results, strict=True)
    )


@reverse("cf.has_elements")
def has_elements(op: PirOp) -> Term:
    zero = loops.index(0)
    return pd.greater_than(pd.array_read(_arrays(op).depth, zero), zero)


# Gradients of branches and loops: an `if` on the same condition, and a loop with as many iterations.
#
# The op's own gradient block is translated, since only that says where Paddle stopped the gradient.


@forward("conditional_block_grad")
def conditional_block_grad(op: LegacyOp) -> None:
    op.consulted.update(["sub_block", "Cond", "Input", "Scope"])
    translator, wanted = op.translator, wanted_gradients(op.desc)
    kept, condition = translator.kept.get(scopes_name(op.desc)), branch_condition(op)
    changed = _outer_variables_changed(op)
    _warn_of_lost_gradients(op)

    def skipped() -> list[Term]:
        return [*changed.values(), *(_zeros(op, name) for name in wanted.values())]

    def taken() -> list[Term]:
        assert kept is not None
        with translator.inner_scope():
            found = _translate_block(op, kept.bindings, list(changed))
            gradients = [found.get(name) or _zeros(op, name) for name in wanted.values()]
            if kept.body is not None:
                translator.body_pairs.append((kept.body, translator.builder.block))
            return [*map(translator.read, changed), *gradients]

    if kept is None or condition is False:
        results = skipped()
    elif condition is not True:
        results = translator.builder.branch(condition, taken, skipped)
    elif kept.body is None:
        results = taken()
    else:
        raise Unsupported("the condition must not change between the forward op and its gradient")
    _bind(op, "Input@GRAD", dict(zip([*changed, *wanted], results, strict=True)))


@forward("while_grad")
def while_grad(op: LegacyOp) -> None:
    """Repeat the gradient block for each forward iteration, last first.

    A gradient that comes in and goes out under one name is carried. The others are summed.
    """
    op.consulted.update(["sub_block", "X", "Out@GRAD", "StepScopes", "original_output_grad"])
    translator = op.translator
    kept = translator.kept.get(scopes_name(op.desc))
    if kept is None or kept.loop is None:
        raise AlreadyReported
    step = _BackwardBody(op, kept)
    trips = trip_count(translator.builder, *kept.loop)
    try:
        results = loops.while_loop(pd.greater_than(trips, 0), [trips, *step.initial.values()], step)
    finally:
        translator.problems.extend(step.problems)
        translator.mismatches.extend(step.mismatches)
    _bind(op, "X@GRAD", dict(zip(step.initial, results[1:], strict=True)))


class _BackwardBody:
    """The body of the backward loop. If it is translated again, only the last errors count."""

    def __init__(self, op: LegacyOp, kept: KeptScope) -> None:
        self._op, self._kept = op, kept
        self._wanted = wanted_gradients(op.desc)
        self._names_inside = incoming_gradients(op.desc)
        self._incoming = {
            outside: op.translator.read_if_set(outside) or _zeros(op, inside.removesuffix(GRAD))
            for outside, inside in self._names_inside.items()
        }
        self._changed = _outer_variables_changed(op)
        self.initial: dict[str, Term] = dict(self._changed)
        for output, name in self._wanted.items():
            self.initial[output] = self._incoming.get(output) or _zeros(op, name)
        self.problems = self.mismatches = Problems(op.translator.legacy.source)

    def __call__(self, state: list[Term]) -> tuple[Term, list[Term]]:
        translator = self._op.translator
        now = self._incoming | dict(zip(self.initial, map(as_value, state[1:]), strict=True))
        linked = {inside: now[outside] for outside, inside in self._names_inside.items()}
        with translator.inner_scope(), translator.faults_apart() as faults:
            self.problems, self.mismatches = faults
            translator.scope.update((name, now[name]) for name in self._changed)
            found = _translate_block(self._op, {**self._kept.bindings, **linked}, list(self._changed))
            following: dict[str, Term] = {name: translator.read(name) for name in self._changed}
        for output, name in self._wanted.items():
            require(name in found, f"the gradient block must declare and set '{name}{GRAD}'")
            following[output] = found[name] if output in self._incoming else now[output] + found[name]
        assert self._kept.body is not None
        translator.body_pairs.append((self._kept.body, translator.builder.block))
        left = pd.increment(state[0], value=-1.0)
        return pd.greater_than(left, 0), [left, *following.values()]


def _translate_block(op: LegacyOp, given: Mapping[str, Binding], needed: Sequence[str]) -> dict[str, Value]:
    """Return the gradients that the block leaves in its own variables, by the variable that each is of."""
    translator, names = op.translator, list(wanted_gradients(op.desc).values())
    left = translator.translate_body(op.desc, [*needed, *(name + GRAD for name in names)], given)
    with translator.inner_scope():
        translator.scope.update(left)
        return {name: translator.read(name + GRAD) for name in names if left.get(name + GRAD)}


def _outer_variables_changed(op: LegacyOp) -> dict[str, Value]:
    """Return the outer variables that the block overwrites, as when it counts an `increment` back down."""
    results = {*op.desc.writes(), *op.desc.attrs.get("original_output_grad", ())}
    names = (name for name in op.translator.steps.body(op.desc).writes if name not in results)
    return {name: value for name in names if (value := op.translator.read_if_set(name))}


def _warn_of_lost_gradients(op: LegacyOp) -> None:
    """Warn of each gradient that the block sets but does not declare.

    Paddle's `append_backward` writes such a block for a branch on a variable of the loop around it.
    """
    outer = op.translator.steps.body(op.desc).writes
    place = f"{op.translator.legacy.source}: {op.block.place(op.desc)}"
    for name in wanted_gradients(op.desc).values():
        if name + GRAD in outer:
            warn(
                f"{place}: its block sets '{name}{GRAD}' but does not declare it, "
                f"so the gradient of '{name}' through it is zeros, as in Paddle 2.6.2"
            )


def _zeros(op: LegacyOp, like: str) -> Value:
    return as_value(zeros_for(op.translator.read(like)))


def _bind(op: LegacyOp, slot: str, results: dict[str, Term]) -> None:
    op.translator.scope.update((name, as_value(value)) for name, value in results.items())
    op.bind(slot, [results.get(name) for name in op.outputs(slot)])
