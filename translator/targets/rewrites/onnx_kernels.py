"""Spellings for ops that Paddle2ONNX turns into ONNX ops with a slightly different meaning."""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.logic import IN_PADDLE_3
from pirtool.ops.shared.logic import spelt_out
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.formulas import choose
from pirtool.translator.targets.rewrites.images import LOWEST
from pirtool.translator.targets.rewrites.movement import flat, part

ONNX_KERNELS = Lowerings()

ALL_BOXES = 2**31 - 1
# A network that gives one of these an infinity has gone wrong before any pooling.
_LAYERS = ("conv", "matmul", "norm", "relu", "sigmoid", "tanh")


@ONNX_KERNELS.at_site_of("equal", "not_equal")
def equality_with_tolerance(site: Site) -> Term | None:
    x, y = site.operands()
    return spelt_out(site.definition.signature.pure_name.removeprefix("pd_op."), x, y, IN_PADDLE_3)


@ONNX_KERNELS.of("multiclass_nms3")
def suppression_without_limits(
    boxes: Term, scores: Term, rois_num: Term | None, *, nms_top_k: int, keep_top_k: int, **attrs: Any
) -> tuple[Term, ...]:
    """Paddle2ONNX applies `nms_top_k` after the suppression, and with `keep_top_k` it mixes the classes."""
    decline_unless(rois_num is None and scores.rank == 3 and scores.shape[0] == 1 and nms_top_k)
    if 0 < nms_top_k < (scores.shape[2] or ALL_BOXES):
        best = emit("topk", scores, _at_most(nms_top_k, scores, 2), axis=2)[0]
        scores = choose(pd.less_than(scores, pd.min(best, [2], keepdim=True)), -math.inf, scores)
    rows, index, count = emit(
        "multiclass_nms3", boxes, scores, None, nms_top_k=ALL_BOXES, keep_top_k=-1, **attrs
    )
    if keep_top_k < 0:
        return rows, index, count
    wanted = _at_most(keep_top_k, rows, 0)
    places = emit("topk", pd.sum(part(rows, 1, 1, 2), [1]), wanted, axis=0)[1]
    places = cast(emit("topk", cast(places, "float32"), wanted, axis=0, largest=False)[0], "int64")
    return pd.gather(rows, places, 0), pd.gather(index, places, 0), flat(pd.minimum(count, keep_top_k))


def _at_most(limit: int, x: Term, axis: int) -> Term | int:
    size = dim(x, axis)
    return min(size, limit) if isinstance(size, int) else pd.reshape(pd.minimum(size, limit), [1])


def _is_max_pool(op: Operation) -> bool:
    return op.name == "pd_op.pool2d" and op.attrs["pooling_type"] == "max"


def _gives_infinity(op: Operation) -> bool:
    return op.name in ("pd_op.data", "pd_op.log") or op.attrs.get("value") == -math.inf


def _floored_pools(program: PirProgram) -> PirProgram:
    """Paddle's maximum over a window of -inf is the lowest finite number."""
    unbounded: set[Value] = set()

    def floored(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        is_reached = not unbounded.isdisjoint(op.reads())
        if is_reached and _is_max_pool(op) and op.results[0].dtype == "float32":
            return [pd.maximum(rewriter.copy(op)[0], LOWEST)]
        if _gives_infinity(op) or (is_reached and not any(word in op.name for word in _LAYERS)):
            unbounded.update(op.results)
        return None

    return rewrite(program, floored)


FLOOR_MAX_POOLS = Pass(
    "keep pooled maxima finite",
    _floored_pools,
    needs=(PURIFY,),
    applies=lambda program: any(map(_is_max_pool, program.walk())),
)
