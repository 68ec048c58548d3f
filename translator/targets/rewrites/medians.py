"""`nanmedian` for the runtimes whose `topk` may put NaN anywhere."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.search import median
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.formulas import choose
from pirtool.translator.targets.rewrites.images import LOWEST


def _nan_last(rows: Term) -> Term:
    return choose(pd.isnan(rows), float("inf"), pd.minimum(rows, -LOWEST))


def _sorted_without_nans(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.name != "pd_op.nanmedian" or op.results[0].dtype != "float32":
        return None
    (x,) = rewriter.rule_operands(op)
    return median(True, x, _nan_last, **op.attrs) if x.is_float else None


NANS_LAST = Pass(
    "sort NaN last in a median",
    lambda program: rewrite(program, _sorted_without_nans),
    needs=(PURIFY,),
    applies=lambda program: any(op.name == "pd_op.nanmedian" for op in program.walk()),
)
