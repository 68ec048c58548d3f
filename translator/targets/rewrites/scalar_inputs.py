"""Paddle 2.6 refuses a 0-D input to some reductions that Paddle 3 runs on one."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.algebra import constant
from pirtool.ops.notation.terms import pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import PURIFY, Pass


def _reduces_a_scalar(op: Operation) -> bool:
    is_listed = op.name in ("pd_op.argmax", "pd_op.argmin", "pd_op.p_norm") and not op.is_from_legacy
    return is_listed and op.operands[0] is not None and op.operands[0].rank == 0


def _without_scalar(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not _reduces_a_scalar(op):
        return None
    (result,) = op.results
    if op.name != "pd_op.p_norm":
        return [constant(0, result.dtype, result.sizes)]
    attrs: dict[str, Any] = op.attrs | {"axis": 0, "keepdim": True}
    norm = pd.p_norm(pd.reshape(as_value(rewriter.operands(op)[0]), [1]), **attrs)
    return [pd.reshape(norm, list(result.sizes))]


SCALAR_INPUTS = Pass(
    "reduce no scalar",
    lambda program: rewrite(program, _without_scalar),
    needs=(PURIFY,),
    applies=lambda program: any(map(_reduces_a_scalar, program.walk())),
)
