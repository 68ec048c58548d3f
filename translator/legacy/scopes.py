"""Which variables belong to a block, and which of them a branch or a loop keeps for its gradient."""

from collections.abc import Iterator

from pirtool.ops.autodiff.gradient_slots import (
    GRAD,
    forward_inputs_slot,
    has_gradient_block,
    scopes_name,
    wanted_gradients,
)
from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import Block, LegacyProgram

# Which variables a block owns. They start afresh on each pass over it, and hide outer ones.


def local_names(block: Block) -> list[str]:
    """A variable that no block declares belongs to the main block."""
    return [name for name, variable in block.vars.items() if not variable.persistable]


def empty_arrays(program: LegacyProgram, block: Block) -> dict[str, str]:
    """The dtype of each tensor array that is empty when the block starts. No op makes these."""
    arrays = {name: v.dtype or "float32" for name, v in block.vars.items() if v.kind == "array"}
    has_writes = block.parent is None and "write_to_array" in program.op_types()
    for inner, op in program.all_ops() if has_writes else ():
        if op.type == "write_to_array":
            arrays.update((name, "float32") for name in op.writes() if not program.find_var(inner, name))
    return arrays


# How a gradient op with a block is tied to its forward op: by the variable that holds the kept scopes.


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


def gradient_op_faults(
    program: LegacyProgram, block: Block, op: OpDesc, forward: OpDesc | None
) -> Iterator[Invalid | Unsupported]:
    """`forward` is the last op before it that wrote its scopes variable."""
    slot, parent = forward_inputs_slot(op), op.type.removesuffix("_grad")
    if forward is None or forward.type != parent:
        yield Invalid(f"no earlier {parent} op keeps its scopes in '{scopes_name(op)}'")
    elif forward.attrs.get("is_test"):
        yield Unsupported("its loop has is_test set, so Paddle keeps none of its iterations")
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
