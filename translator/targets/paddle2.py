"""Paddle 2.6, which a `.pdmodel` is written for unless another target is named."""

from pirtool.ops.core.registry import op_def
from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.core import Operation
from pirtool.translator.lod.passes import LOD_FOR_PADDLE2
from pirtool.translator.op_translator.dequantizers import RESTORE_DEQUANTIZERS
from pirtool.translator.passes.manager import PURIFY
from pirtool.translator.targets.rewrites.complex_kernels import complex_kernels_for
from pirtool.translator.targets.rewrites.empty_results import EMPTY_RESULTS
from pirtool.translator.targets.rewrites.integer_lists import UNSTACK_LISTS
from pirtool.translator.targets.rewrites.negative_indices import INDICES_FROM_START
from pirtool.translator.targets.rewrites.scalar_inputs import SCALAR_INPUTS
from pirtool.translator.targets.rewrites.special_values import special_values_for
from pirtool.translator.targets.target import Target

_TAKING_EMPTY = frozenset(
    f"pd_op.{name}" for name in ("assign", "cast", "concat", "fetch", "shape", "shape64")
)


def _risk(op: Operation) -> str | None:
    """What came from the legacy IR ran there."""
    if op.origin is not None or op.regions or not op.name.startswith("pd_op.") or op.name in _TAKING_EMPTY:
        return None
    ports = op_def(op.name).signature.operands
    tensors = [x.type for port, x in zip(ports, op.operands, strict=False) if x and not port.mutable]
    if any(isinstance(type, TensorType) and type.size == 0 for type in tensors):
        return (
            "Paddle 2.6 may refuse this tensor with no elements; export the model without it, or use Paddle 3"
        )
    if op.name == "pd_op.nms" and getattr(tensors[0], "size", 0) is None:
        return "Paddle 2.6 fails here when there is no box, as for an empty class; test the count first"
    return None


TARGET = Target(
    "2.6",
    "legacy",
    (
        LOD_FOR_PADDLE2,
        RESTORE_DEQUANTIZERS,
        PURIFY,
        complex_kernels_for("2.6"),
        special_values_for("2.6"),
        EMPTY_RESULTS,
        SCALAR_INPUTS,
        INDICES_FROM_START,
        UNSTACK_LISTS,
    ),
    risk=_risk,
)
