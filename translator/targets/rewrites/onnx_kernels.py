"""Spellings for ops that Paddle2ONNX turns into ONNX ops with a slightly different meaning."""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.logic import IN_PADDLE_3
from pirtool.ops.shared.logic import spelt_out
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.formulas import choose
from pirtool.translator.targets.rewrites.images import LOWEST
from pirtool.translator.targets.rewrites.layouts import vectors_as_they_are
from pirtool.translator.targets.rewrites.movement import counting, part

ONNX_KERNELS = Lowerings()

ALL_BOXES = 2**31 - 1
# A network that gives one of these an infinity has gone wrong before any pooling.
_LAYERS = ("conv", "matmul", "norm", "relu", "sigmoid", "tanh")


@ONNX_KERNELS.at_site_of("equal", "not_equal")
def equality_with_tolerance(site: Site) -> Term | None:
    x, y = site.operands()
    return spelt_out(site.definition.signature.pure_name.removeprefix("pd_op."), x, y, IN_PADDLE_3)


ONNX_KERNELS.of("matmul")(vectors_as_they_are)


@ONNX_KERNELS.of("multiclass_nms3")
def suppression_without_limits(
    boxes: Term, scores: Term, rois_num: Term | None, *, nms_top_k: int, keep_top_k: int, **attrs: Any
) -> tuple[Term, ...]:
    """The limits and the background class are applied around the op.

    Paddle2ONNX applies `nms_top_k` after the suppression, mixes the classes for `keep_top_k`, and gives
    spurious rows for a background class.
    """
    decline_unless(rois_num is None and scores.rank == 3 and scores.shape[0] == 1)
    decline_unless(nms_top_k and keep_top_k)
    if 0 < nms_top_k < (scores.shape[2] or ALL_BOXES):
        best = emit("topk", scores, _at_most(nms_top_k, scores, 2), axis=2)[0]
        scores = choose(pd.less_than(scores, pd.min(best, [2], keepdim=True)), -math.inf, scores)
    if attrs["background_label"] >= 0:
        is_background = pd.equal(counting(dim(scores, 1), 1, 3), attrs["background_label"])
        scores = choose(pd.expand(is_background, dims(scores)), -math.inf, scores)
    attrs |= {"nms_top_k": ALL_BOXES, "keep_top_k": -1, "background_label": -1}
    rows, index, count = emit("multiclass_nms3", boxes, scores, None, **attrs)
    if keep_top_k < 0:
        return rows, index, count
    count = pd.minimum(count, keep_top_k)
    places = part(
        _best_in_order(pd.flatten(part(rows, 1, 1, 2)), keep_top_k), 0, 0, as_tensor(count, "int64")
    )
    return pd.gather(rows, places, 0), pd.gather(index, places, 0), count


def _best_in_order(scores: Term, most: int) -> Term:
    """The places of the highest scores, ascending. A spare one at the end keeps `topk` from being empty."""
    scores = pd.concat([scores, constant(-math.inf, scores.dtype, [1])], 0)
    wanted = _at_most(most, scores, 0)
    places = emit("topk", scores, wanted, axis=0)[1]
    return cast(emit("topk", cast(places, "float32"), wanted, axis=0, largest=False)[0], "int64")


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
