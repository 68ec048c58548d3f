"""Where stock Paddle's kernel for a named gradient op is missing or wrong, in 3.0.0 or 3.3.1.

An op whose kernel is never relied on is `plain` in its entry. `tools/backward_named.py` measures both.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.core.types import COMPLEX, Dim, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import pir_layout
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.passes.legalize import expand_composites
from pirtool.translator.passes.manager import PURIFY, Pass

SCRATCH_PORTS = ("reserve_space", "reserve", "dropout_state_in", "dropout_state_out")


def is_miscomputed(op: Operation) -> bool:
    """Also true where that depends on dimensions that are not known."""
    return _is_gradient_op(op.name) and _has_wrong_kernel(op)


def _has_wrong_kernel(op: Operation) -> bool:
    signature = op_def(op.name).signature
    if pir_layout(signature.pure_name).is_plain:
        return True
    types = {
        port.name: operand.type
        for port, operand in zip(signature.operands, op.operands, strict=True)
        if operand and operand.type and not port.mutable and port.name not in SCRATCH_PORTS
    }
    tensors = [each for type in types.values() for each in getattr(type, "members", [type]) if each]
    dtypes = {type.dtype for type in tensors if "float" in type.dtype}
    if dtypes not in ({"float32"}, {"float64"}) or any(0 in type.shape for type in tensors):
        return True
    if "y" in types and any(type.dtype in COMPLEX for type in tensors):
        return True  # it does not promote a real operand
    if op.name.endswith("_triple_grad") and len(types) < len(op.operands):
        return True  # some crash on an absent operand
    fault = _FAULTS.get(signature.pure_name)
    return fault is not None and fault(**types | op.attrs)


def _may_differ(a: Sequence[Dim], b: Sequence[Dim]) -> bool:
    return a != b or None in a


def _matmul(x: TensorType, y: TensorType, transpose_x: bool, transpose_y: bool, **_: object) -> bool:
    """It fails on a transposed vector, and on some batches of unequal rank."""
    are_unequal_batches = min(x.rank, y.rank) > 2 and x.rank != y.rank
    return (transpose_x and x.rank == 1) or (transpose_y and y.rank == 1) or are_unequal_batches


def _higher_matmul(x: TensorType, y: TensorType, **given: Any) -> bool:
    return _matmul(x, y, **given) or (min(x.rank, y.rank) > 2 and _may_differ(x.shape[:-2], y.shape[:-2]))


def _batch_norm(is_test: bool, trainable_statistics: bool, **given: Any) -> bool:
    """It ignores `trainable_statistics`, and gives the gradients of scale and bias together or not at all."""
    return (is_test and trainable_statistics) or ("scale" in given) != ("bias" in given)


def _transposed(data_format: str, **_: object) -> bool:
    """With the channels last, it is wrong for some paddings."""
    return data_format.endswith("C")


def _resize(output_grad: TensorType, scale: list[float], out_h: int, **given: Any) -> bool:
    """Given both a size and a scale it follows the other one, and it takes a size of 1 for a special case."""
    has_size = out_h > 0 or "out_size" in given or "size_tensor" in given
    is_single = any(size in (None, 1) for size in output_grad.shape[1:])
    return is_single or (has_size and (bool(scale) or "scale_tensor" in given))


_FAULTS: dict[str, Callable[..., bool]] = {
    "pd_op.batch_norm_grad": _batch_norm,
    "pd_op.bilinear_interp_grad": _resize,
    **dict.fromkeys(
        (f"pd_op.{name}_transpose_grad" for name in ("conv2d", "conv3d", "depthwise_conv2d")), _transposed
    ),
    # It takes soft labels to sum to 1, and divides by a probability of 0.
    "pd_op.cross_entropy_with_softmax_grad": lambda soft_label, use_softmax, **_: (
        soft_label or not use_softmax
    ),
    "pd_op.cummax_grad": lambda x, **_: not x.rank,
    "pd_op.cummin_grad": lambda x, **_: not x.rank,
    "pd_op.group_norm_grad": lambda **given: "scale" not in given or "bias" not in given,
    "pd_op.matmul_grad": _matmul,
    "pd_op.matmul_double_grad": _higher_matmul,
    "pd_op.matmul_triple_grad": _higher_matmul,
    # Above the threshold its slope is not that of the forward op, which shows only for a low one.
    "pd_op.mish_grad": lambda **given: given["lambda"] < 20,
    "pd_op.multiply_triple_grad": lambda x, y, **_: _may_differ(x.shape, y.shape),
    "pd_op.nearest_interp_grad": _resize,
    # With `is_test` the forward op saves nothing for it. With lengths, a GRU's gradient can be wrong.
    "pd_op.rnn_grad": lambda is_test, **given: is_test or "sequence_length" in given,
    # An edge that is listed twice counts twice.
    "pd_op.send_u_recv_grad": lambda reduce_op, **_: reduce_op in ("MAX", "MIN"),
    "pd_op.send_ue_recv_grad": lambda reduce_op, **_: reduce_op in ("MAX", "MIN"),
    # It gives NaN wherever exp(-x) overflows.
    "pd_op.silu_grad": lambda **_: True,
    # The sign is wrong when x has the lower rank.
    "pd_op.subtract_double_grad": lambda y, grad_x_grad=None, **_: (grad_x_grad or y).rank < y.rank,
}


def _is_gradient_op(name: str) -> bool:
    return op_def(name).signature.gradient_of is not None


def _lacks_legacy_form(op: Operation) -> bool:
    if not _is_gradient_op(op.name):
        return False
    if op.name == "pd_op.batch_norm_grad" and not all(op.operands[1:3]):
        return True  # Paddle 2.6 wants a scale and a bias
    return not pir_layout(op_def(op.name).signature.pure_name).has_legacy_form or is_miscomputed(op)


def _in_plain_ops(is_expanded: Callable[[Operation], bool]) -> Pass:
    """Return a pass for a target to start with, so that its other rewrites see those ops."""
    return Pass(
        "write gradient ops in plain ops",
        lambda program: expand_composites(program, is_expanded),
        needs=(PURIFY,),
        applies=lambda program: any(map(is_expanded, program.ops_where(_is_gradient_op))),
    )


GRADIENTS_FOR_PADDLE2 = _in_plain_ops(_lacks_legacy_form)
GRADIENTS_FOR_PADDLE3 = _in_plain_ops(is_miscomputed)


def _unused_gradients(program: PirProgram) -> list[Value]:
    """Return the unused results of the ops whose kernels compute each gradient by itself."""
    ops = program.ops_where(lambda name: name.removeprefix("pd_op.").removesuffix("_grad") in _ONE_BY_ONE)
    pairs = (op.results for op in ops if op.name.endswith("_grad"))
    return [
        unused for pair in pairs for unused, other in (pair, pair[::-1]) if other.uses and not unused.uses
    ]


def _drop_unused_gradients(program: PirProgram) -> PirProgram:
    for result in _unused_gradients(program):
        result.type = None
    return program


_ONE_BY_ONE = ("add", "subtract", "multiply", "divide", "matmul", "conv2d", "conv3d", "depthwise_conv2d")

DROP_UNUSED_GRADIENTS = Pass(
    "drop unused gradients",
    _drop_unused_gradients,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(_unused_gradients(program)),
)
"""Paddle computes each result that has a type. It comes last, since any rewrite infers the types again."""
