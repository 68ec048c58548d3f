"""Many kernels of Paddle 2.6 refuse an empty tensor. An op that can only give one becomes a constant."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.registry import op_def
from pirtool.ops.core.terms import pd
from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass


def _gives_nothing(op: Operation) -> bool:
    type = op.results[0].type if len(op.results) == 1 else None
    if not isinstance(type, TensorType) or 0 not in type.shape or None in type.shape or type.lod_level:
        return False
    # What came from the legacy IR ran there.
    is_plain = op.name.startswith("pd_op.") and not op.regions and not op_def(op.name).signature.traits.effect
    return is_plain and not op.is_from_legacy and bool(op.operands) and op.name != "pd_op.fetch"


def _as_constant(_: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not _gives_nothing(op):
        return None
    return [pd.full(shape=list(op.results[0].shape), value=0, dtype=op.results[0].dtype)]


def _applies(program: PirProgram) -> bool:
    return any(map(_gives_nothing, program.walk()))


EMPTY_RESULTS = Pass(
    "make empty results constants",
    lambda program: remove_dead_code(rewrite(program, _as_constant)),
    needs=(PURIFY,),
    applies=_applies,
)
