"""Losses over many classes that look at only some of them, and the loss of a transducer."""

from typing import Any

from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast, dim, dims, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, infer, kernel
from pirtool.ops.core.shapes import expect_float, expect_integer, expect_rank, merge_shapes
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.indices import check_bounds
from pirtool.ops.numerics.loss_formulas import node_scores, soft_relu
from pirtool.ops.numerics.sampling_terms import count_to, size_vector

_LARGEST_SCORE = 40.0


def _binary_tree(label: Term, classes: int) -> tuple[Term, Term]:
    """The nodes above each class in a heap, with -1 beyond the root, and the side that the path takes."""
    require(classes > 1, f"num_classes must be above 1, found {classes}")
    powers = size_vector([2**bit for bit in range((classes - 1).bit_length())], "int64")
    places = (pd.reshape(cast(label, "int64"), [-1, 1]) + classes) // powers
    return places // 2 - 1, pd.remainder(places, 2)


@composite("hsigmoid_loss")
def hsigmoid_loss(
    x: Term,
    label: Term,
    w: Term,
    bias: Term | None,
    path: Term | None,
    code: Term | None,
    *,
    num_classes: int,
    **_: Any,
) -> tuple[Term, Term, Term]:
    expect_float(x.tensor_type)
    expect_integer(label.tensor_type, "the label")
    require((path is None) == (code is None), "a path and its code must be given together")
    nodes, sides = (path, code) if path and code else _binary_tree(label, num_classes)
    on_path = pd.equal(pd.cumsum(cast(pd.less_than(nodes, 0), "int64"), 1), 0)
    scores = select(on_path, node_scores(x, w, bias, pd.maximum(nodes, 0)), 0.0)
    scores = pd.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    softened = soft_relu(scores)
    return (
        pd.sum(softened - select(pd.not_equal(sides, 0), scores, 0.0), [1], keepdim=True),
        softened,
        pd.assign(w),
    )


@composite("margin_cross_entropy")
def margin_cross_entropy(
    logits: Term, label: Term, *, rank: int, nranks: int, **attrs: Any
) -> tuple[Term, Term]:
    """The logits are cosines, and the angle to the true class is widened before the softmax."""
    if (rank, nranks) != (0, 1):
        raise Unsupported("attributes 'rank' and 'nranks' are supported only as 0 and 1")
    expect_rank(logits.tensor_type, 2, "the logits")
    label = pd.reshape(label, [dim(logits, 0), 1])
    true = pd.take_along_axis(logits, label, axis=1)
    if (attrs["margin1"], attrs["margin2"]) != (1, 0):
        true = pd.cos(pd.acos(true) * attrs["margin1"] + attrs["margin2"])
    widened = pd.put_along_axis(logits, label, true - attrs["margin3"], axis=1)
    softmax, loss = emit("cross_entropy_with_softmax", widened * attrs["scale"], label)
    return softmax, loss


@infer("warprnnt")
def infer_warprnnt(
    x: TensorType, label: TensorType, *lengths: TensorType, blank: int, **_: Any
) -> tuple[TensorType, TensorType]:
    expect_float(x, "the input")
    expect_rank(x, 4, "the input")
    expect_integer(label, "the labels")
    require(0 <= blank < (x.shape[3] or blank + 1), f"blank must be one of the classes of {x}, found {blank}")
    merge_shapes(
        label.shape, (x.shape[0], x.shape[2] and x.shape[2] - 1), "the shape of the labels and the input's"
    )
    for length in lengths:
        expect_integer(length, "the lengths")
        merge_shapes(length.shape, x.shape[:1], "the shapes of the lengths and of the batch")
    return x.with_shape(x.shape[:1]), x


def _path_sums(waits: Array, emits: Array) -> Array:
    """For each point of a lattice, the logarithm of the chance to reach it from the first."""
    sums = np.full((len(emits), waits.shape[1]), -np.inf)
    sums[0, 0] = 0
    for time, label in np.ndindex(sums.shape):
        if time:
            sums[time, label] = sums[time - 1, label] + waits[time - 1, label]
        if label:
            sums[time, label] = np.logaddexp(
                sums[time, label], sums[time, label - 1] + emits[time, label - 1]
            )
    return sums


@kernel("warprnnt")
def warprnnt(
    x: Array, labels: Array, times: Array, counts: Array, *, blank: int, fastemit_lambda: float
) -> tuple[Array, Array]:
    require(((times > 0) & (times <= x.shape[1])).all(), f"the input lengths must be from 1 to {x.shape[1]}")
    check_bounds(counts, x.shape[2], from_end=False)
    losses, slopes = np.zeros(len(x), x.dtype), np.zeros_like(x)
    for row, (time, count) in enumerate(zip(times, counts, strict=True)):
        places, label = np.arange(count), labels[row, :count]
        check_bounds(label, x.shape[3], from_end=False)
        waits, emits = x[row, :time, : count + 1, blank], x[row, :time][:, places, label]
        before = _path_sums(waits, emits)
        after = _path_sums(waits[-2::-1, ::-1][: time - 1], emits[::-1, ::-1])[::-1, ::-1] + waits[-1, -1]
        losses[row], total = -after[0, 0], after[0, 0]
        slopes[row, : time - 1, : count + 1, blank] = -np.exp(before[:-1] + waits[:-1] + after[1:] - total)
        slopes[row, :time][:, places, label] = -np.exp(before[:, :-1] + emits + after[:, 1:] - total) * (
            1 + fastemit_lambda
        )
        slopes[row, time - 1, count, blank] = -1
    return losses, slopes


@composite("warprnnt")
def warprnnt_by_scan(x: Term, labels: Term, times: Term, counts: Term, *, blank: int, **attrs: Any) -> Term:
    """Within one time step, the sums over all ways to emit labels are one running sum."""
    batch, _, places, classes = dims(x)
    wide = cast(x, "float64")
    chosen = pd.pad(cast(labels, "int64"), 0.0, paddings=[0, 0, 0, 1])
    is_next = pd.equal(pd.unsqueeze(chosen, [1, 3]), count_to(classes, "int64"))
    emits = pd.sum(select(pd.expand(is_next, dims(x)), wide, 0.0), [3])
    emitted, waits = pd.cumsum(emits, 2) - emits, loops.item(wide, blank, 3)

    def step(state: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        waited = pd.logcumsumexp(state[0] - items[0], axis=1) + items[0] + items[1]
        return [waited], [waited]

    # Paths start before the first label, so all other places start out of reach.
    never = pd.expand(cast(pd.greater_than(count_to(places, "int64"), 0), "float64") * -1e30, [batch, places])
    _, (sums,) = loops.scan(step, [never], [pd.transpose(term, perm=[1, 0, 2]) for term in (emitted, waits)])
    ends = [cast(times, "int64") - 1, count_to(batch, "int64"), cast(counts, "int64")]
    return cast(-pd.gather_nd(sums, pd.stack(ends, axis=1)), x.dtype)
