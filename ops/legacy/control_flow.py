"""Branches and loops. A body reads and writes the executor's variables, so its op returns nothing."""

from typing import Any

import numpy as np

from pirtool.ops.autodiff.gradient_slots import is_summand
from pirtool.ops.core.algebra import zeros_like
from pirtool.ops.core.eager import one_number, unwrap, wrap
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType


def current_data(op: Call, name: str) -> Any:
    """What a variable holds now, which a body may have changed since the op began."""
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
