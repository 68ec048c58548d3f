"""Branches, loops, tensor arrays and stacks, as in `paddle.static.nn.control_flow`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pirtool.ops.autodiff.array_gradients import read_gradient, write_gradient
from pirtool.ops.autodiff.gradient_slots import (
    GRAD,
    incoming_gradients,
    is_summand,
    scopes_name,
    wanted_gradients,
)
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.types import Array, ArrayType
from pirtool.ops.notation.algebra import zeros_like
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.eager import one_number, unwrap, wrap
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.running.loops import index
from pirtool.ops.running.runtime import current_runtime

# Branches and loops. A body reads and writes the executor's variables, so its op returns nothing.


def current_data(op: Call, name: str) -> Any:
    """Return what a variable holds now, which a body may have changed since the op began."""
    data = op.executor.read(name)
    require(data is not None, f"variable '{name}' has no value: the op or branch that writes it gave none")
    return data


def _holds(op: Call, slot: str) -> bool:
    names = op.desc.inputs.get(slot, [])
    require(len(names) == 1, f"input slot '{slot}' takes one variable, found {len(names)}")
    data = current_data(op, names[0])
    if not isinstance(data, np.ndarray) or data.dtype != bool or data.size != 1:
        raise Invalid(f"the condition must be one bool, found {wrap(data).type}")
    return bool(data.item())


def block_runs(op: Call) -> bool:
    if op.attr("is_scalar_condition"):
        return _holds(op, "Cond")
    return all(x.tensor_type.size for x in op.inputs("Input"))


@legacy_kernel("conditional_block")
def conditional_block(op: Call) -> Outputs:
    op.executor.start_scopes(op.desc)
    if block_runs(op):
        op.executor.keep_scope(op.desc, op.executor.run_body(op.desc))
    return {}


@legacy_kernel("while")
def while_(op: Call) -> Outputs:
    executor, trips = op.executor, 0
    copied = executor.copied_inputs(op.desc)
    executor.start_scopes(op.desc)
    while _holds(op, "Condition"):
        trips += 1
        current_runtime().check_trips(trips)
        before = {name: data for name in copied if (data := executor.read(name)) is not None}
        executor.keep_scope(op.desc, before | executor.run_body(op.desc))
    return {}


def _chosen(op: Call, count: int) -> int:
    mask = int(one_number(unwrap(op.input("Mask")), "the mask"))
    require(0 <= mask < count, f"the mask must be from 0 to {count - 1}, found {mask}")
    return mask


def _copy(x: Term) -> Term:
    return pd.assign_array(x) if isinstance(x.type, ArrayType) else pd.assign(x)


@legacy_kernel("select_input")
def select_input(op: Call) -> Term:
    names = op.desc.inputs["X"]
    return _copy(wrap(current_data(op, names[_chosen(op, len(names))])))


@legacy_kernel("select_output")
def select_output(op: Call) -> Outputs:
    x, names = op.input("X"), op.outputs("Out")
    # Paddle's `sum` passes over the parts of a gradient that are not set.
    outputs: list[Term | None] = [zeros_like(x) if is_summand(name) else None for name in names]
    outputs[_chosen(op, len(names))] = _copy(x)
    return {"Out": outputs}


@legacy_kernel("increment")
def increment(op: Call) -> Term:
    return pd.increment(op.input("X"), value=op.attr("step"))


# Tensor arrays.


@legacy_kernel("write_to_array")
def write_to_array(op: Call) -> Term | None:
    arrays = [wrap(op.executor.read(name)) for name in op.outputs("Out")]
    if arrays and GRAD in op.outputs("Out")[0]:
        return write_gradient(arrays[0], op.input("I"), op.input("X"))
    return pd.array_write_(arrays[0], op.input("X"), op.input("I")) if arrays else None


@legacy_kernel("read_from_array")
def read_from_array(op: Call) -> Term:
    if written := op.optional("X_W"):  # then this is the gradient of a write
        return read_gradient(op.input("X"), op.input("I"), written)
    return pd.array_read(op.input("X"), op.input("I"))


@legacy_kernel("lod_array_length")
def lod_array_length(op: Call) -> Term:
    return pd.array_length(op.input("X"))


@legacy_kernel("tensor_array_to_tensor")
def tensor_array_to_tensor(op: Call) -> Outputs:
    out, sizes = emit("array_to_tensor", op.input("X"), axis=op.attr("axis"), use_stack=op.attr("use_stack"))
    return {"Out": out, "OutIndex": sizes}


def slice_array(op: Call) -> Term:
    """Slice an array. The kind of the output variable says whether that gives an array or an element."""
    array, starts = op.input("Input"), op.ints("StartsTensor", "StartsTensorList", "starts")
    declared = [op.executor.declaration(name) for name in op.outputs("Out")]
    if declared[0].kind != "array" if declared and declared[0] else op.attr("decrease_axis"):
        return pd.slice_array_dense(array, starts)
    return pd.slice_array(array, starts, op.ints("EndsTensor", "EndsTensorList", "ends"))


def elements_at(array: Term, chosen: list[int]) -> Term:
    """Return a new array of the elements at these positions."""
    assert isinstance(array.type, ArrayType)
    out = pd.create_array(dtype=array.type.dtype)
    for new, old in enumerate(chosen):
        out = pd.array_write_(out, pd.array_read(array, index(old)), index(new))
    return out


# Gradients of branches and loops: the op's own block, run in each scope that the forward op kept.


def _zeros(op: Call, like: str) -> Array:
    zeros: Array = np.zeros_like(current_data(op, like))
    return zeros


def _slot(op: Call, slot: str, data: Mapping[str, object]) -> Outputs:
    terms: list[Term | None] = [wrap(data.get(name)) for name in op.outputs(slot)]
    return {slot: terms}


@legacy_kernel("conditional_block_grad")
def conditional_block_grad(op: Call) -> Outputs:
    left: Mapping[str, object] = {}
    if block_runs(op):
        scopes = op.executor.kept_scopes(scopes_name(op.desc))
        require(len(scopes) == 1, "the condition holds now, but the forward block did not run")
        left = op.executor.run_body(op.desc, scopes[0])
    gradients = {
        output: left[name + GRAD] if name + GRAD in left else _zeros(op, name)
        for output, name in wanted_gradients(op.desc).items()
    }
    return _slot(op, "Input@GRAD", gradients)


@legacy_kernel("while_grad")
def while_grad(op: Call) -> Outputs:
    """Repeat the gradient block for each forward iteration, last first.

    A gradient that comes in and goes out under one name is carried. The others are summed.
    """
    executor, incoming, wanted = op.executor, incoming_gradients(op.desc), wanted_gradients(op.desc)
    gradients = {output: _zeros(op, name) for output, name in wanted.items() if output not in incoming}
    for outside, inside in incoming.items():
        given = executor.read(outside)
        gradients[outside] = _zeros(op, inside.removesuffix(GRAD)) if given is None else given
    for scope in reversed(executor.kept_scopes(scopes_name(op.desc))):
        linked = {inside: gradients[outside] for outside, inside in incoming.items()}
        left = executor.run_body(op.desc, scope | linked)
        for output, name in wanted.items():
            require(name + GRAD in left, f"the gradient block must declare and set '{name}{GRAD}'")
            part = left[name + GRAD]
            gradients[output] = part if output in incoming else _sum(gradients[output], part)
    return _slot(op, "X@GRAD", gradients)


def _sum(total: object, part: object) -> Any:
    return unwrap(pd.add(wrap(total), wrap(part)))


# Assertions and printing.


@legacy_kernel("assert")
def assert_(op: Call) -> Outputs:
    emit("assert", op.input("Cond"), op.inputs("Data") or None, summarize=op.attr("summarize"))
    return {}


@legacy_kernel("print")
def print_(op: Call) -> Term:
    return pd.print(op.input("In"), **attrs_of(op, " ".join(op.schema.attrs)))
