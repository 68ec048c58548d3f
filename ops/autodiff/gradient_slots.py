"""What the slots and variable names of Paddle's legacy gradient ops stand for."""

from pirtool.ops.definitions.op_desc import EMPTY, OpDesc

GRAD = "@GRAD"

_FORWARD_INPUTS = {"conditional_block_grad": "Input", "while_grad": "X"}


def forward_inputs_slot(op: OpDesc) -> str:
    """Return the slot that holds the forward op's inputs, for a gradient op that has a block."""
    return _FORWARD_INPUTS[op.type]


def has_gradient_block(op: OpDesc) -> bool:
    return op.type in _FORWARD_INPUTS


def scopes_name(op: OpDesc) -> str:
    """Return the variable that a forward op keeps its scopes in, or that a gradient op takes them from."""
    slots = op.inputs if has_gradient_block(op) else op.outputs
    return next(iter(slots.get("Scope") or slots.get("StepScopes") or ()), EMPTY)


def wanted_gradients(op: OpDesc) -> dict[str, str]:
    """Return each output of a gradient op, with the variable that it is the gradient of."""
    slot = forward_inputs_slot(op)
    pairs = zip(op.outputs.get(slot + GRAD, ()), op.inputs.get(slot, ()), strict=False)
    return {output: name for output, name in pairs if output != EMPTY}


def incoming_gradients(loop_gradient: OpDesc) -> dict[str, str]:
    """Return each member of `Out@GRAD`, with the name that the gradient block knows it by."""
    outside, inside = loop_gradient.inputs.get("Out@GRAD", ()), loop_gradient.attrs["original_output_grad"]
    return {name: known_as for name, known_as in zip(outside, inside, strict=False) if name != EMPTY}


def is_summand(name: str) -> bool:
    """Return whether a variable is one part of a gradient, which a `sum` will add to the other parts."""
    return f"{GRAD}@RENAME@" in name
