"""Losses, as in `paddle.nn.functional.loss`."""

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, to_float32
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.indices import check_bounds
from pirtool.ops.formulas.sampling_terms import size_vector
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, select
from pirtool.ops.notation.pieces import looked_up, positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.activation import row_sum, softmax, through_softmax
from pirtool.ops.running import loops
from pirtool.ops.symbols.shapes import (
    axis_index,
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)

# Losses that compare two tensors element by element, and label smoothing.


_LOWEST_LOG = -100.0  # where bce_loss cuts off each logarithm


def _paired(x: TensorType, other: TensorType, name: str = "label") -> TensorType:
    expect_float(x, "the input")
    same_dtype(x, other)
    return x.with_shape(merge_shapes(x.shape, other.shape, f"the shapes of the input and {name}"))


def log_or(x: Term, at_zero: float) -> Term:
    """Return the logarithm, with a finite value and gradient at zero."""
    is_zero = pd.equal(x, 0.0)
    return select(is_zero, at_zero, pd.log(select(is_zero, 1.0, x)))


@infer("bce_loss")
def infer_bce_loss(input: TensorType, label: TensorType) -> TensorType:
    return _paired(input, label)


@kernel("bce_loss")
def bce_loss(input: Array, label: Array) -> Array:
    if (outside := input[~((input >= 0) & (input <= 1))]).size:
        raise Invalid(f"the input must lie between 0 and 1, found {outside[0]}")
    log_no, log_yes = (np.maximum(np.log(p), _LOWEST_LOG) for p in (1 - input, input))
    return np.asarray((label - 1) * log_no - label * log_yes, input.dtype)


def _cut_log(x: Term) -> Term:
    return pd.maximum(log_or(x, _LOWEST_LOG), _LOWEST_LOG)


@gradient("bce_loss")
def bce_loss_grad(g: Term, out: Term, input: Term, label: Term) -> Gradients:
    # The floor is Paddle's: a saturated sigmoid gives exactly 0 or 1.
    variance = pd.maximum(input * (1 - input), 1e-12)
    return g * (input - label) / variance, g * (_cut_log(1 - input) - _cut_log(input))


@composite("bce_loss")
def bce_loss_composite(input: Term, label: Term) -> Term:
    return (label - 1) * _cut_log(1 - input) - label * _cut_log(input)


@infer("huber_loss")
def infer_huber_loss(input: TensorType, label: TensorType, **_: object) -> tuple[TensorType, TensorType]:
    return _paired(input, label), _paired(input, label)


@gradient("huber_loss")
def huber_loss_grad(g: list[Term], out: list[Term], input: Term, label: Term, *, delta: float) -> Gradients:
    residual = out[1]
    slope = select(pd.less_equal(pd.abs(residual), delta), residual, pd.sign(residual) * delta)
    to_label = g[0] * slope + g[1]
    return -to_label, to_label


@composite("huber_loss")
def huber_loss(input: Term, label: Term, *, delta: float) -> tuple[Term, Term]:
    residual = label - input
    distance = pd.abs(residual)
    return select(
        pd.less_equal(distance, delta), pd.square(residual) * 0.5, (distance - delta / 2) * delta
    ), residual


@infer("kldiv_loss")
def infer_kldiv_loss(x: TensorType, label: TensorType, *, reduction: str, **_: object) -> TensorType:
    expect_choice(reduction, ("none", "batchmean", "mean", "sum"), "reduction")
    require(x.rank or reduction != "batchmean", f"batchmean needs an input with a batch axis, found {x}")
    each = _paired(x, label)
    return each if reduction == "none" else each.with_shape(())


@composite("kldiv_loss")
def kldiv_loss(x: Term, label: Term, *, reduction: str, log_target: bool) -> Term:
    if log_target:
        each = pd.exp(label) * (label - x)
    else:
        impossible = pd.less_equal(label, 0.0)
        target = select(impossible, 1.0, label)
        each = select(impossible, 0.0, target * (pd.log(target) - x))
    if reduction == "none":
        return each
    if reduction == "mean":
        return pd.mean(each, [])
    total = pd.sum(each, [])
    return total if reduction == "sum" else total / as_tensor(dim(x, 0), x.dtype)


@infer("label_smooth")
def infer_label_smooth(label: TensorType, prior_dist: TensorType | None, **_: object) -> TensorType:
    expect_float(label, "label")
    same_dtype(label, prior_dist)
    require(label.rank, f"label must have an axis of classes, found {label}")
    if prior_dist is not None:
        merge_dims(label.shape[-1], prior_dist.size, "the numbers of classes in label and prior_dist")
    return label.with_shape(label.shape)


@composite("label_smooth")
def label_smooth(label: Term, prior_dist: Term | None, *, epsilon: float) -> Term:
    # Paddle works out both constants in float32, whatever the dtype.
    kept = to_float32(1 - epsilon)
    if prior_dist is not None:
        return label * kept + pd.reshape(prior_dist, [-1]) * epsilon
    classes = dim(label, -1)
    if isinstance(classes, Term):
        return label * kept + cast(epsilon / cast(classes, "float32"), label.dtype)
    return pd.scale(label, kept, bias=epsilon / max(classes, 1))


@infer("sigmoid_cross_entropy_with_logits")
def infer_sigmoid_cross_entropy(
    x: TensorType, label: TensorType, pos_weight: TensorType | None, **_: object
) -> TensorType:
    out = _paired(x, label)
    return out if pos_weight is None else _paired(out, pos_weight, "pos_weight")


def without_ignored(loss: Term, label: Term, *, normalize: bool, ignore_index: int) -> Term:
    """Zero the loss where the label is ignored, and divide by the number of the others if asked."""
    loss = select(pd.equal(pd.trunc(label), ignore_index), 0.0, loss)
    if not normalize:
        return loss
    # Paddle counts by another test than it masks by: 0.5 is masked by index 0, and still counted.
    counted = pd.greater_than(pd.abs(label - ignore_index), 1e-6)
    return loss / pd.sum(cast(counted, loss.dtype), [])


@composite("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(
    x: Term, label: Term, pos_weight: Term | None, *, normalize: bool, ignore_index: int
) -> Term:
    # (1 - label) x - weight logsigmoid(x), in terms that do not cancel for a large x of either sign.
    yes = label if pos_weight is None else label + (pos_weight - 1)
    loss = (label - 1) * pd.logsigmoid(-x) - yes * pd.logsigmoid(x)
    return without_ignored(loss, label, normalize=normalize, ignore_index=ignore_index)


# Losses over an axis of classes.


_LOG_OF_ZERO = -1e20  # Paddle's stand-in


def _checked_classes(label: Array, classes: int, ignore_index: int) -> tuple[Array, Array]:
    """Return the labels, with class 0 in place of the ignored ones, and the mask of the others."""
    kept = label.astype(np.int64) != ignore_index
    if (stray := label[kept & ((label < 0) | (label >= classes))]).size:
        raise Invalid(f"a label must be in [0, {classes}) or ignore_index {ignore_index}, found {stray[0]}")
    return np.where(kept, label, 0), kept


def _classes(label: Term, ignore_index: int) -> tuple[Term, Term]:
    """Return what `_checked_classes` does, as terms and unchecked."""
    label = cast(label, "int64")
    kept = pd.not_equal(label, ignore_index)
    return select(kept, label, 0), kept


def labelled(x: Term, label: Term, ignore_index: int, axis: int, otherwise: float) -> Term:
    """Return the element of each row that its label names, or `otherwise` where the label is ignored."""
    classes, kept = _classes(label, ignore_index)
    return select(kept, pd.take_along_axis(x, classes, axis=axis % x.rank), otherwise)


@infer("cross_entropy_with_softmax")
def infer_cross_entropy(
    input: TensorType,
    label: TensorType,
    *,
    soft_label: bool,
    numeric_stable_mode: bool,
    axis: int,
    **_: object,
) -> tuple[TensorType, TensorType]:
    expect_float(input, "the input")
    require(input.rank, f"the input must have an axis of classes, found {input}")
    axis = axis_index(axis, input.rank)
    require(
        numeric_stable_mode or axis == input.rank - 1,
        f"without numeric_stable_mode the axis must be the last, found {axis}",
    )
    require(input.shape[axis] != 0, f"there must be at least one class, found {input}")
    rows = (*input.shape[:axis], 1, *input.shape[axis + 1 :])
    if soft_label:
        same_dtype(input, label)
    else:
        expect_integer(label, "without soft_label, the label")
    merge_shapes(input.shape if soft_label else rows, label.shape, "the label's expected and actual shapes")
    return input.with_shape(input.shape), input.with_shape(rows)


@kernel("cross_entropy_with_softmax")
def cross_entropy(
    input: Array,
    label: Array,
    *,
    soft_label: bool,
    use_softmax: bool,
    ignore_index: int,
    axis: int,
    **_: object,
) -> tuple[Array, Array]:
    def surprise(p: Array) -> Array:
        return np.asarray(np.clip(-np.log(p), _LOG_OF_ZERO, -_LOG_OF_ZERO), p.dtype)

    p = softmax(input, axis=axis) if use_softmax else input
    if soft_label:
        return p, (label * surprise(p)).sum(axis, keepdims=True)
    classes, kept = _checked_classes(label, p.shape[axis], ignore_index)
    return p, np.where(kept, surprise(np.take_along_axis(p, classes, axis)), 0)


def _is_labelled(p: Term, label: Term, axis: int) -> Term:
    """Return a mask shaped like `p` of the class that each label names."""
    classes = pd.arange(0, as_tensor(dim(p, axis), "int64"), 1, dtype="int64")
    trailing = p.rank - 1 - axis % p.rank
    return pd.equal(pd.reshape(classes, [-1] + [1] * trailing) if trailing else classes, label)


@gradient("cross_entropy_with_softmax")
def cross_entropy_grad(
    g: list[Term],
    out: list[Term],
    input: Term,
    label: Term,
    *,
    soft_label: bool,
    use_softmax: bool,
    ignore_index: int,
    axis: int,
    **_: object,
) -> Gradients:
    # From the probabilities alone: Paddle's gradient op does not get the logits.
    (to_p, to_loss), p = g, out[0]
    if soft_label:
        weighted, to_label = to_loss * label, -to_loss * log_or(p, _LOG_OF_ZERO)
        row_weight = row_sum(weighted, axis)
    else:
        classes, kept = _classes(label, ignore_index)
        row_weight, to_label = select(kept, to_loss, 0.0), None
        weighted = row_weight * cast(_is_labelled(p, classes, axis), p.dtype)
    if use_softmax:
        return p * row_weight - weighted + through_softmax(to_p, p, axis), to_label
    is_zero = pd.equal(p, 0.0)  # where the loss is the constant that stands in for infinity
    return to_p - select(is_zero, 0.0, weighted / select(is_zero, 1.0, p)), to_label


@composite("cross_entropy_with_softmax")
def cross_entropy_composite(
    input: Term,
    label: Term,
    *,
    soft_label: bool,
    use_softmax: bool,
    ignore_index: int,
    axis: int,
    **_: object,
) -> tuple[Term, Term]:
    p = pd.softmax(input, axis=axis) if use_softmax else pd.assign(input)
    log_p = pd.log_softmax(input, axis=axis) if use_softmax else log_or(input, _LOG_OF_ZERO)
    return p, -(
        row_sum(label * log_p, axis) if soft_label else labelled(log_p, label, ignore_index, axis, 0.0)
    )


@infer("nll_loss")
def infer_nll_loss(
    input: TensorType, label: TensorType, weight: TensorType | None, *, reduction: str, **_: object
) -> tuple[TensorType, TensorType]:
    expect_float(input, "the input")
    expect_rank(input, (2, 4), "the input")
    expect_integer(label, "the label")
    expect_choice(reduction, ("none", "mean", "sum"), "reduction")
    same_dtype(input, weight)
    require(input.shape[1] != 0, f"there must be at least one class, found {input}")
    batch, classes, *plane = input.shape
    rows = (batch, *plane)
    if input.rank == 2 and label.rank == 2:  # a column, as data sets hold labels
        merge_shapes((batch, 1), label.shape, "the label's expected and actual shapes")
    else:
        rows = merge_shapes(rows, label.shape, "the label's expected and actual shapes")
    if weight is not None:
        merge_dims(classes, weight.size, "the numbers of classes and weights")
        expect_rank(weight, 1, "weight")
    return input.with_shape(rows if reduction == "none" else ()), input.with_shape(())


@kernel("nll_loss")
def nll_loss(
    input: Array, label: Array, weight: Array | None, *, ignore_index: int, reduction: str
) -> tuple[Array, Array]:
    label = label.reshape(len(input), *input.shape[2:])
    classes, kept = _checked_classes(label, input.shape[1], ignore_index)
    weights = np.where(kept, 1 if weight is None else weight[classes], 0).astype(input.dtype)
    each = np.where(kept, -np.take_along_axis(input, classes[:, None], 1)[:, 0], 0) * weights
    if reduction == "none":
        return each, np.zeros((), input.dtype)
    total, total_weight = each.sum(), weights.sum()
    return total / total_weight if reduction == "mean" and total_weight else total, total_weight


@composite("nll_loss")
def nll_loss_composite(
    input: Term, label: Term, weight: Term | None, *, ignore_index: int, reduction: str
) -> tuple[Term, Term]:
    column = label if label.rank == input.rank else pd.unsqueeze(label, [1])
    each = -labelled(input, column, ignore_index, 1, 0.0)
    classes, kept = _classes(column, ignore_index)
    weights = cast(kept, input.dtype)
    if weight is not None:
        weights = weights * pd.gather_nd(weight, pd.unsqueeze(classes, [-1]))
        each = each * weights
    if reduction == "none":
        return pd.squeeze(each, [1]), constant(0, input.dtype)
    total, total_weight = pd.sum(each, []), pd.sum(weights, [])
    if reduction == "mean":
        total = total / select(pd.equal(total_weight, 0.0), 1.0, total_weight)
    return total, total_weight


# Losses of scores against labels of the same shape.


def check_alike(scores: Term, *others: Term) -> None:
    expect_float(scores.tensor_type, "the scores")
    for other in others:
        same_dtype(scores.tensor_type, other.tensor_type)
        merge_shapes(scores.shape, other.shape, "the shapes of the operands")


@composite("log_loss")
def log_loss(input: Term, label: Term, *, epsilon: float) -> Term:
    check_alike(input, label)
    return -(label * pd.log(input + epsilon)) - (1 - label) * pd.log(1 - input + epsilon)


@composite("hinge_loss")
def hinge_loss(logits: Term, labels: Term) -> Term:
    check_alike(logits, labels)
    return pd.relu(1 - logits * (labels * 2 - 1))


@composite("identity_loss")
def identity_loss(x: Term, *, reduction: int) -> Term:
    expect_float(x.tensor_type)
    expect_choice(reduction, (0, 1, 2), "reduction")
    return pd.assign(x) if reduction == 2 else (pd.sum, pd.mean)[reduction](x, [])


# Losses over many classes that look at only some of them, and the loss of a transducer.


_LARGEST_SCORE = 40.0


def soft_relu(x: Term) -> Term:
    """Return log(1 + exp(x)), with no threshold at which it turns into x."""
    return -pd.logsigmoid(-x)


def node_scores(x: Term, weight: Term, bias: Term | None, nodes: Term) -> Term:
    """Return each row's products with its [rows, nodes] chosen rows of `weight`, plus their biases."""
    expect_rank(x.tensor_type, 2)
    merge_shapes(weight.shape, (None, x.shape[1]), "the shape of the weight and that of a row a class")
    scores = pd.sum(looked_up(weight, nodes) * pd.unsqueeze(x, [1]), [2])
    return scores if bias is None else scores + looked_up(pd.flatten(bias), nodes)


def _binary_tree(label: Term, classes: int) -> tuple[Term, Term]:
    """Return the nodes above each class in a heap, with -1 beyond the root, and the sides of the path."""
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
    **_: object,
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
    logits: Term, label: Term, *, rank: int, nranks: int, scale: float, **attrs: float
) -> tuple[Term, Term]:
    """Return the softmax and the loss of cosines, with the angle to the true class widened."""
    if (rank, nranks) != (0, 1):
        raise Unsupported("attributes 'rank' and 'nranks' are supported only as 0 and 1")
    expect_rank(logits.tensor_type, 2, "the logits")
    label = pd.reshape(label, [dim(logits, 0), 1])
    true = pd.take_along_axis(logits, label, axis=1)
    if (attrs["margin1"], attrs["margin2"]) != (1, 0):
        true = pd.cos(pd.acos(true) * attrs["margin1"] + attrs["margin2"])
    widened = pd.put_along_axis(logits, label, true - attrs["margin3"], axis=1)
    softmax, loss = emit("cross_entropy_with_softmax", widened * scale, label)
    return softmax, loss


@infer("warprnnt")
def infer_warprnnt(
    x: TensorType, label: TensorType, *lengths: TensorType, blank: int, **_: object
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
    """Return the logarithm of the chance to reach each point of a lattice from the first."""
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
def warprnnt_by_scan(x: Term, labels: Term, times: Term, counts: Term, *, blank: int, **_: object) -> Term:
    """Return the loss by a scan over time. In one step, all ways to emit labels are one running sum."""
    batch, _steps, places, classes = dims(x)
    wide = cast(x, "float64")
    chosen = pd.pad(cast(labels, "int64"), 0.0, paddings=[0, 0, 0, 1])
    is_next = pd.equal(pd.unsqueeze(chosen, [1, 3]), positions(classes))
    emits = pd.sum(select(pd.expand(is_next, dims(x)), wide, 0.0), [3])
    emitted, waits = pd.cumsum(emits, 2) - emits, loops.item(wide, blank, 3)

    def step(state: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        waited = pd.logcumsumexp(state[0] - items[0], axis=1) + items[0] + items[1]
        return [waited], [waited]

    # Paths start before the first label, so all other places start out of reach.
    never = pd.expand(cast(pd.greater_than(positions(places), 0), "float64") * -1e30, [batch, places])
    (sums,) = loops.scan(step, [never], [pd.transpose(t, perm=[1, 0, 2]) for t in (emitted, waits)])[1]
    ends = [cast(times, "int64") - 1, positions(batch), cast(counts, "int64")]
    return cast(-pd.gather_nd(sums, pd.stack(ends, axis=1)), x.dtype)
