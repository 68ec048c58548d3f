"""`stop_gradient`: how it spreads, and which of its flags someone meant.

Paddle flags a result when all its operands are flagged, and an exported model has flagged inputs,
so most flags only record that nobody asked for a gradient. A flag that the operands do not
explain was set on purpose, and is a barrier.
"""

from collections.abc import Collection

from pirtool.ops.core.types import DIFFERENTIABLE, TensorType, VectorType
from pirtool.ops.definitions.registry import op_def, stop
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value

# Paddle's Python API flags the results of these whatever their operands, though they have gradients.
_FLAGGED_BY_PADDLE = ("pd_op.diag", "pd_op.diag_embed")
_SOURCES = ("pd_op.data", "builtin.parameter")
_PLUMBING = ("pd_op.fetch", "builtin.split", "builtin.slice")


def deliberate_stops(program: PirProgram) -> tuple[set[Value], set[Value]]:
    """Return the flagged values that stop a gradient, and those whose unexplained flag is set aside."""
    ops = [op for op in program.walk() if _passes_gradients(op) and op.name != "pd_op.fetch"]
    computed = [value for op in ops for value in op.results if value.is_differentiable and value.uses]
    flagged = [value for value in computed if value.stop_gradient]
    unexplained = {value for value in flagged if any(not source.stop_gradient for source in _sources(value))}
    if len(flagged) == len(computed):  # frozen for inference, so that no flag says anything
        return set(), unexplained
    # A legacy variable has one flag however often it is written. A sum that starts as a constant keeps it.
    results = (value for op in program.walk() for value in op.results)
    explained = {value.name for value in results if value.stop_gradient and value not in unexplained}
    meant = {value for value in unexplained if value.name is None or value.name not in explained}
    stops = {value for value in meant if not value.made_by(*_FLAGGED_BY_PADDLE)}
    return stops, unexplained - stops


def flags_set_by_hand(program: PirProgram, flagged: Collection[str], declared: Collection[str]) -> list[str]:
    """Return the computed variables among `flagged`, unless the short form was made from an export.

    An export declares every variable, and has the flag wherever all of an op's operands have it. One that
    was frozen has it everywhere.
    """
    ops = [op for op in program.walk() if _passes_gradients(op) and op.name not in _PLUMBING]
    computed = [v for op in ops for v in op.results if v.name and v.is_differentiable and _sources(v)]
    unflagged = (value for value in computed if value.name not in flagged)
    has_spread = not any(all(source.name in flagged for source in _sources(value)) for value in unflagged)
    is_frozen = all(value.name in flagged for value in computed)
    if is_frozen or (has_spread and all(value.name in declared for value in computed)):
        return []
    return list(dict.fromkeys(str(value.name) for value in computed if value.name in flagged))


def _passes_gradients(op: Operation) -> bool:
    return op.name in _PLUMBING or (op_def(op.name).gradient is not stop and op.name not in _SOURCES)


def _sources(result: Value) -> list[Value]:
    """The floats that a result is computed from."""
    op = result.op
    assert op is not None
    position, signature = op.results.index(result), op_def(op.name).signature
    if op.name == "pd_op.if":
        found = [body.yielded[position] for body in op.blocks]
    elif op.name == "pd_op.while":
        found = [op.operands[position + 1], op.blocks[0].yielded[position + 1]]
    elif signature.auxiliary and signature.results[position].name in signature.auxiliary:
        found = []
    else:
        found = op.operands[1:] if op.name == "pd_op.full_like" else op.operands
    sources: list[Value] = []
    for value in filter(None, found):
        if combine := isinstance(value.type, VectorType) and value.made_by("builtin.combine"):
            sources += filter(_can_vary, filter(None, combine.operands))
        elif _can_vary(value):
            sources.append(value)
    return sources


def _can_vary(value: Value) -> bool:
    return (
        value.type.dtype in DIFFERENTIABLE if isinstance(value.type, TensorType) else value.type is not None
    )


def propagate_stops(program: PirProgram) -> None:
    """Set every computed value's flag from those of the inputs and parameters."""
    for op in program.walk():
        # What a stack or an array holds is not followed, so it may always vary.
        is_stopped = op.name not in ("cf.stack_create", "pd_op.create_array")
        for value in op.results if op.name not in _SOURCES else ():
            value.stop_gradient = is_stopped
        for body in op.blocks:
            for value in body.args:
                value.stop_gradient = True
    # A flag only ever comes off, and a loop may need several rounds to carry that to its arguments.
    while _release(program.block):
        continue


def _release(block: Block) -> bool:
    """Returns whether a loop's argument changed after its body was visited."""
    changed = False
    for op in block.ops:
        for body in op.blocks:
            _release_arguments(body, op.operands[1:])
            changed |= _release(body)
            changed |= _release_arguments(body, body.yielded[1:])
        for result in op.results if _passes_gradients(op) else ():
            for source in _sources(result) if result.stop_gradient and _can_vary(result) else ():
                result.stop_gradient &= source.stop_gradient
    return changed


def _release_arguments(body: Block, incoming: list[Value | None]) -> bool:
    pairs = zip(body.args, incoming, strict=False)
    released = [arg for arg, value in pairs if arg.stop_gradient and value and not value.stop_gradient]
    for arg in released:
        arg.stop_gradient = False
    return bool(released)
