"""Branches and loops. A body reads and writes the executor's variables, so its op returns nothing."""

from typing import Any

import numpy as np

from pirtool.ops.eager import one_number, unwrap, wrap
from pirtool.ops.errors import Invalid, require
from pirtool.ops.terms import Term, pd
from pirtool.ops.types import ArrayType
from pirtool.verifier.legacy_call import Call, Outputs, legacy_kernel


def _data(op: Call, name: str) -> Any:
    """What a variable holds now, which a body may have changed since the op began."""
    data = op.executor.read(name)
    require(data is not None, f"variable '{name}' has no value: the op or branch that writes it gave none")
    return data


def _holds(op: Call, slot: str) -> bool:
    names = op.desc.inputs.get(slot, [])
    require(len(names) == 1, f"input slot '{slot}' takes one variable, found {len(names)}")
    data = _data(op, names[0])
    if not isinstance(data, np.ndarray) or data.dtype != bool or data.size != 1:
        raise Invalid(f"the condition must be one bool, found {wrap(data).type}")
    return bool(data.item())


@legacy_kernel("conditional_block")
def conditional_block(op: Call) -> Outputs:
    if op.attr("is_scalar_condition"):
        runs = _holds(op, "Cond")
    else:
        runs = all(x.tensor_type.size for x in op.inputs("Input"))
    if runs:
        op.executor.run_body(op.desc)
    return {}


@legacy_kernel("while")
def while_(op: Call) -> Outputs:
    trips = 0
    while _holds(op, "Condition"):
        trips += 1
        op.executor.runtime.check_trips(trips)
        op.executor.run_body(op.desc)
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
    return _copy(wrap(_data(op, names[_chosen(op, len(names))])))


@legacy_kernel("select_output")
def select_output(op: Call) -> Outputs:
    count = len(op.outputs("Out"))
    chosen = _chosen(op, count)
    return {"Out": [_copy(op.input("X")) if position == chosen else None for position in range(count)]}


@legacy_kernel("increment")
def increment(op: Call) -> Term:
    return pd.increment(op.input("X"), value=op.attr("step"))
