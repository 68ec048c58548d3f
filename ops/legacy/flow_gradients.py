"""Gradients of branches and loops: the op's own block, run in each scope that the forward op kept."""

from typing import Any

import numpy as np

from pirtool.ops.autodiff.gradient_slots import GRAD, incoming_gradients, scopes_name, wanted_gradients
from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.legacy.control_flow import block_runs, current_data


def _zeros(op: Call, like: str) -> Any:
    return np.zeros_like(current_data(op, like))


def _slot(op: Call, slot: str, data: dict[str, Any]) -> Outputs:
    terms: list[Term | None] = [wrap(data.get(name)) for name in op.outputs(slot)]
    return {slot: terms}


@legacy_kernel("conditional_block_grad")
def conditional_block_grad(op: Call) -> Outputs:
    left: dict[str, Any] = {}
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
    """A gradient that comes in and goes out under one name is carried. The others are summed."""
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


def _sum(total: Any, part: Any) -> Any:
    return unwrap(pd.add(wrap(total), wrap(part)))
