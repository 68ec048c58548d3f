"""Paddle2ONNX, which reads a `.json`, and ONNX Runtime after it."""

from pirtool.translator.formats import releases
from pirtool.translator.ir.core import Operation
from pirtool.translator.lod.passes import WITHOUT_LOD
from pirtool.translator.op_translator.dequantizers import LOWER_DEQUANTIZERS
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.pir_fitting import fitting, refusal
from pirtool.translator.targets.rewrites.dense_arrays import DENSE_ARRAYS
from pirtool.translator.targets.rewrites.integer_lists import STACK_LISTS
from pirtool.translator.targets.rewrites.releases import obstacle
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import WrittenOp


def _any_op(op: WrittenOp) -> str | None:
    assert isinstance(op.source, Operation)
    return obstacle(op.source, None) and "with these attributes"


_LIMITS: dict[str, Limit] = {"*": _any_op}
_TABLE = Table("paddle2onnx", _LIMITS)

TARGET = Target(
    "paddle2onnx",
    "pir",
    (WITHOUT_LOD, LOWER_DEQUANTIZERS, DENSE_ARRAYS, fitting(_TABLE, LOWERINGS, [STACK_LISTS])),
    obstacle=lambda op: refusal(_TABLE, op),
    release=releases.PORTABLE,
    table=_TABLE,
)
