"""`stop_gradient`: how it spreads, and which of its flags someone meant.

Paddle flags a result when all its operands are flagged, and an exported model has flagged inputs,
so most flags only record that nobody asked for a gradient. A flag that the operands do not
explain was set on purpose, and is a barrier.
"""

from pirtool.ops.registry import op_def, stop
from pirtool.ops.types import TensorType
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value

# Paddle's Python API flags the results of these whatever their operands, though they have gradients.
_FLAGGED_BY_PADDLE = frozenset({"pd_op.diag", "pd_op.diag_embed"})
_SOURCES = ("pd_op.data", "builtin.parameter")


def deliberate_stops(program: PirProgram) -> set[Value]:
    computed = [
        (op, result)
        for op in program.walk()
        if _passes_gradients(op)
        for result in op.results
        if result.is_float
    ]
    flagged = [(op, result) for op, result in computed if result.stop_gradient]
    outputs = [value for value in program.outputs().values() if value.is_float]
    if len(flagged) == len(computed) > 2 or (
        len(flagged) > 0.75 * len(computed) > 3 and all(v.stop_gradient for v in outputs)
    ):
        return set()  # the whole model was frozen for inference
    return {
        result
        for op, result in flagged
        if op.name not in _FLAGGED_BY_PADDLE
        and any(not source.stop_gradient for source in _sources(op, result))
    }


def _passes_gradients(op: Operation) -> bool:
    return op_def(op.name).gradient is not stop and op.name not in _SOURCES


def _sources(op: Operation, result: Value) -> list[Value]:
    """The floats that a result is computed from."""
    position = op.results.index(result)
    if op.name == "pd_op.if":
        found = [body.yielded[position] for body in op.blocks]
    elif op.name == "pd_op.while":
        found = [op.operands[position + 1], op.blocks[0].yielded[position + 1]]
    else:
        ports = op_def(op.name).signature.results
        is_auxiliary = position < len(ports) and ports[position].name in op_def(op.name).signature.auxiliary
        found = [] if is_auxiliary else op.operands[1:] if op.name == "pd_op.full_like" else op.operands
    return [member for value in found if value for member in _members(value) if member and _can_vary(member)]


def _members(value: Value) -> list[Value | None]:
    combine = value.made_by("builtin.combine")
    return combine.operands if combine else [value]


def _can_vary(value: Value) -> bool:
    return value.is_float or (value.type is not None and not isinstance(value.type, TensorType))


def propagate_stops(program: PirProgram) -> None:
    """Set every computed value's flag from those of the inputs and parameters."""
    for op in program.walk():
        for value in [
            *(op.results if op.name not in _SOURCES else ()),
            *(a for b in op.blocks for a in b.args),
        ]:
            value.stop_gradient = True
    # A flag only ever comes off, and a loop may need several rounds to carry that to its arguments.
    while _release(program.block):
        continue


def _release(block: Block) -> bool:
    """Returns whether a loop's argument changed."""
    changed = False
    for op in block.ops:
        for body in op.blocks:
            for arg, first, later in zip(body.args, op.operands[1:], body.yielded[1:], strict=False):
                if arg.stop_gradient and any(value and not value.stop_gradient for value in (first, later)):
                    arg.stop_gradient, changed = False, True
            changed |= _release(body)
        if _passes_gradients(op) or op.name == "pd_op.fetch":
            for result in op.results:
                sources = _sources(op, result) if _can_vary(result) else []
                result.stop_gradient = all(source.stop_gradient for source in sources)
    return changed or any(
        arg.stop_gradient and later is not None and not later.stop_gradient
        for op in block.ops
        for body in op.blocks
        for arg, later in zip(body.args, body.yielded[1:], strict=False)
    )
