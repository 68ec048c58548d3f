"""How a gradient op with a block is tied to its forward op: by the variable that holds the kept scopes."""

from collections.abc import Iterator

from pirtool.ops.errors import Invalid, Unsupported
from pirtool.translator.legacy.program import EMPTY, Block, LegacyProgram, OpDesc

GRAD = "@GRAD"

# For each gradient op, the slot of the forward op's inputs and the slot of its scopes.
_SLOTS = {"conditional_block_grad": ("Input", "Scope"), "while_grad": ("X", "StepScopes")}


def has_gradient_block(op: OpDesc) -> bool:
    return op.type in _SLOTS


def scopes_name(op: OpDesc) -> str:
    """The variable that a forward op keeps its scopes in, or that a gradient op takes them from."""
    slots = op.inputs if has_gradient_block(op) else op.outputs
    return next(iter(slots.get("Scope") or slots.get("StepScopes") or ()), EMPTY)


def gradient_reads(program: LegacyProgram) -> dict[str, set[str]]:
    """For each scopes variable that a gradient op takes, the names that its block reads."""
    found: dict[str, set[str]] = {}
    for _, op in program.all_ops():
        if has_gradient_block(op):
            found.setdefault(scopes_name(op), set()).update(_reads_inside(program, op))
    return found


def _reads_inside(program: LegacyProgram, op: OpDesc) -> Iterator[str]:
    for inner in program.blocks[op.sub_block].ops if op.sub_block is not None else ():
        yield from inner.reads()
        yield from _reads_inside(program, inner)


def copied_inputs(program: LegacyProgram, loop: OpDesc) -> list[str]:
    """The outer variables that a loop's scope holds as they were when its iteration began.

    Paddle leaves out parameters, and whatever one op of the body both reads and writes.
    """
    body = program.blocks[loop.attrs["sub_block"]]
    in_place = {name for op in body.ops for name in set(op.reads()).intersection(op.writes())}
    declared = {name: program.find_var(body, name) for name in loop.inputs.get("X", ())}
    return [
        name
        for name, variable in declared.items()
        if name not in in_place and (not variable or (variable.kind == "tensor" and not variable.persistable))
    ]


def wanted_gradients(op: OpDesc) -> dict[str, str]:
    """Each output of a gradient op, with the variable that it is the gradient of."""
    slot = _SLOTS[op.type][0]
    pairs = zip(op.outputs.get(slot + GRAD, ()), op.inputs.get(slot, ()), strict=False)
    return {output: name for output, name in pairs if output != EMPTY}


def incoming_gradients(loop_gradient: OpDesc) -> dict[str, str]:
    """Each member of `Out@GRAD`, with the name that the gradient block knows it by."""
    outside, inside = loop_gradient.inputs.get("Out@GRAD", ()), loop_gradient.attrs["original_output_grad"]
    return {name: known_as for name, known_as in zip(outside, inside, strict=False) if name != EMPTY}


def is_summand(name: str) -> bool:
    """Whether a variable is one part of a gradient, which a `sum` will add to the other parts."""
    return f"{GRAD}@RENAME@" in name


def gradient_op_faults(
    program: LegacyProgram, block: Block, op: OpDesc, forward: OpDesc | None
) -> Iterator[Invalid | Unsupported]:
    """`forward` is the last op before it that wrote its scopes variable."""
    slot, parent = _SLOTS[op.type][0], op.type.removesuffix("_grad")
    if forward is None or forward.type != parent:
        yield Invalid(f"no earlier {parent} op keeps its scopes in '{scopes_name(op)}'")
    inputs, outputs = op.inputs.get(slot, ()), op.outputs.get(slot + GRAD, ())
    if outputs and len(outputs) != len(inputs):
        yield Invalid(f"output slot '{slot}{GRAD}' names {len(outputs)} variables for {len(inputs)} inputs")
    inside, count = op.attrs.get("original_output_grad"), len(op.inputs.get("Out@GRAD", ()))
    if parent == "while" and isinstance(inside, list) and len(inside) != count:
        yield Invalid(f"attribute 'original_output_grad' must have {count} names, found {len(inside)}")
    carried = op.inputs.get("Out@GRAD", ()) if parent == "while" else ()
    for output, name in wanted_gradients(op).items():
        if output not in carried and (variable := program.find_var(block, name)) and variable.kind == "array":
            yield Unsupported(
                f"the gradient of tensor array '{name}' is supported only in a loop that writes it"
            )
