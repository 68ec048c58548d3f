"""Where stock Paddle's kernel for a named gradient op is missing or wrong, in 3.0.0 and 3.3.1 alike."""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.core.types import Dim, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.ir.core import Operation


def is_miscomputed(op: Operation) -> bool:
    """Also true where that depends on dimensions that are not known."""
    signature = op_def(op.name).signature
    if signature.gradient_of is None:
        return False
    types = {
        port.name: operand.type
        for port, operand in zip(signature.operands, op.operands, strict=True)
        if operand is not None and isinstance(operand.type, TensorType) and not port.mutable
    }
    types.pop("reserve_space", None)
    dtypes = {type.dtype for type in types.values() if "float" in type.dtype}
    if dtypes not in ({"float32"}, {"float64"}) or any(0 in type.shape for type in types.values()):
        return True
    if op.name.endswith("_triple_grad") and len(types) < len(op.operands):
        return True  # some crash on an absent operand
    fault = _FAULTS.get(signature.pure_name)
    return fault is not None and fault(**types, **op.attrs)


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


_FAULTS: dict[str, Callable[..., bool]] = {
    "pd_op.batch_norm_grad": _batch_norm,
    # It takes soft labels to sum to 1, and divides by a probability of 0.
    "pd_op.cross_entropy_with_softmax_grad": lambda soft_label, use_softmax, **_: (
        soft_label or not use_softmax
    ),
    "pd_op.matmul_grad": _matmul,
    "pd_op.matmul_double_grad": _higher_matmul,
    "pd_op.matmul_triple_grad": _higher_matmul,
    # Above the threshold its slope is not that of the forward op, which shows only for a low one.
    "pd_op.mish_grad": lambda **given: given["lambda"] < 20,
    "pd_op.multiply_triple_grad": lambda x, y, **_: _may_differ(x.shape, y.shape),
    # It gives NaN wherever exp(-x) overflows.
    "pd_op.silu_grad": lambda **_: True,
    # The sign is wrong when x has the lower rank.
    "pd_op.subtract_double_grad": lambda y, grad_x_grad=None, **_: (grad_x_grad or y).rank < y.rank,
}
