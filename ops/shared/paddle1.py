"""The ops of Paddle 1.x's layers that Paddle 2.6 no longer has, in plain ops."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, select
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import filled, positions
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import axis_index, expect_float, expect_integer, expect_rank, merge_shapes

# Distances and losses.


def _rows(x: Term) -> Term:
    expect_float(x.tensor_type)
    require(x.rank >= 2, f"expected rank 2 or more, found {x.type}")
    return x if x.rank == 2 else pd.flatten(x, start_axis=1, stop_axis=x.rank - 1)


def _row_sums(x: Term) -> Term:
    return pd.sum(_rows(x), [1], keepdim=True)


@shared_formula("cos_sim")
def cos_sim(op: LegacyView) -> Outputs:
    """Y has a row for each of X, or one for all."""
    x, y = _rows(op.input("X")), _rows(op.input("Y"))
    merge_shapes(x.shape[1:], y.shape[1:], "the widths of X and Y")
    x_norm, y_norm = pd.sqrt(_row_sums(x * x)), pd.sqrt(_row_sums(y * y))
    return {"Out": _row_sums(x * y) / (x_norm * y_norm), "XNorm": x_norm, "YNorm": y_norm}


@shared_formula("squared_l2_distance")
def squared_l2_distance(op: LegacyView) -> Outputs:
    difference = _rows(op.input("X")) - _rows(op.input("Y"))
    return {"Out": _row_sums(difference * difference), "sub_result": difference}


@shared_formula("smooth_l1_loss")
def smooth_l1_loss(op: LegacyView) -> Outputs:
    x, y, inside, outside = op.input("X"), op.input("Y"), *map(op.optional, ("InsideWeight", "OutsideWeight"))
    merge_shapes(x.shape, y.shape, "the shapes of X and Y")
    require(outside or not inside, "InsideWeight needs OutsideWeight")
    difference = (x - y) * inside if inside else x - y
    size, sharpness = pd.abs(difference), op.attr("sigma") ** 2
    near = difference * difference * (sharpness / 2)
    losses = select(pd.less_than(size * sharpness, 1.0), near, size - 0.5 / sharpness)
    return {"Out": _row_sums(losses * outside if inside and outside else losses), "Diff": difference}


@shared_formula("margin_rank_loss")
def margin_rank_loss(op: LegacyView) -> Outputs:
    first, second, label = map(op.input, ("X1", "X2", "Label"))
    merge_shapes(merge_shapes(first.shape, second.shape), label.shape, "the shapes of the operands")
    out = pd.relu((second - first) * label + op.attr("margin"))
    return {"Out": out, "Activated": cast(pd.greater_than(out, 0.0), out.dtype)}


@shared_formula("sigmoid_focal_loss")
def sigmoid_focal_loss(op: LegacyView) -> Term:
    """The classes count from 1. A label of 0 is the background, and one of -1 is passed over."""
    x, label, gamma, alpha = op.input("X"), op.input("Label"), op.attr("gamma"), op.attr("alpha")
    expect_rank(x.tensor_type, 2, "X")
    merge_shapes(label.shape, (x.shape[0], 1), "the shape of Label and that of one number a row")
    is_class = pd.equal(cast(label, "int64"), positions(dim(x, 1)) + 1)
    right, wrong = pd.logsigmoid(x), pd.logsigmoid(-x)
    losses = select(
        is_class, pd.exp(wrong * gamma) * right * -alpha, pd.exp(right * gamma) * wrong * (alpha - 1)
    )
    count = pd.maximum(as_tensor(op.input("FgNum"), x.dtype), 1.0)
    return losses * cast(pd.not_equal(label, -1), x.dtype) / count


@shared_formula("mean_iou")
def mean_iou(op: LegacyView) -> Outputs:
    """Return the mean overlap of the classes that occur, and each class's counts, added to those given."""
    found, wanted = (cast(pd.flatten(op.input(slot)), "int64") for slot in ("Predictions", "Labels"))
    hits = cast(pd.equal(found, wanted), "int32")

    def counted(classes: Term, ones: Term) -> Term:
        return pd.scatter_nd_add(
            filled([op.attr("num_classes")], 0, "int32"), pd.unsqueeze(classes, [1]), ones
        )

    correct = sum(op.inputs("InCorrects"), counted(found, hits))
    wrong = sum(op.inputs("InWrongs"), counted(found, 1 - hits) + counted(wanted, 1 - hits))
    union = cast(correct + wrong, "float32")
    overlaps = pd.sum(cast(correct, "float32") / pd.maximum(union, 1.0), [0], keepdim=True)
    mean = overlaps / pd.sum(pd.minimum(union, 1.0), [0], keepdim=True)
    return {"OutMeanIou": sum(op.inputs("InMeanIou"), mean), "OutWrong": wrong, "OutCorrect": correct}


# Making and moving elements.


@shared_formula("one_hot")
def one_hot(op: LegacyView) -> Term:
    """The new axis takes the place of the last, which has size 1."""
    x, depth = op.input("X"), op.scalar("depth_tensor", "depth")
    expect_integer(x.tensor_type, "X")
    require(x.rank >= 2 and x.shape[-1] in (1, None), f"the last dimension of X must be 1, found {x.type}")
    if op.attr("allow_out_of_range"):
        count = as_tensor(depth, "int64") if isinstance(depth, Term) else int(depth)
        hot = pd.equal(cast(x, "int64"), positions(count))
    else:
        hot = pd.one_hot(pd.squeeze(x, [x.rank - 1]), depth)
    return cast(hot, op.attr("dtype"))


@shared_formula("diag")
def diag(op: LegacyView) -> Term:
    expect_rank(op.input("Diagonal").tensor_type, 1, "Diagonal")
    return pd.diag(op.input("Diagonal"))


@shared_formula("expand_as")
def expand_as(op: LegacyView) -> Term:
    """Tile X, where later releases broadcast."""
    x, target = op.input("X"), op.input("target_tensor")
    expect_rank(target.tensor_type, x.rank, "target_tensor")
    for size, wanted in zip(x.shape, target.shape, strict=True):
        require(size != 0 and not (wanted or 0) % (size or 1), f"{x.type} does not tile {target.type}")
    return pd.tile(x, [wanted // size for size, wanted in zip(dims(x), dims(target), strict=True)])


@shared_formula("pad_constant_like")
def pad_constant_like(op: LegacyView) -> Term:
    """Pad Y at the end of each axis, to the shape of X."""
    x, y = op.input("X"), op.input("Y")
    expect_rank(y.tensor_type, x.rank, "Y")
    for size, wanted in zip(y.shape, x.shape, strict=True):
        require(size is None or wanted is None or size <= wanted, f"Y must fit in {x.type}, found {y.type}")
    canvas, rank = filled(dims(x), op.attr("pad_value"), y.dtype), x.rank
    bounds = [0] * rank, dims(y), [1] * rank
    return pd.set_value_with_tensor(
        canvas, y, *bounds, axes=list(range(rank)), decrease_axes=[], none_axes=[]
    )


@shared_formula("space_to_depth")
def space_to_depth(op: LegacyView) -> Term:
    """Darknet's `reorg`: it moves the channels into space, and reads the result in the opposite shape."""
    x, block = op.input("X"), op.attr("blocksize")
    expect_rank(x.tensor_type, 4, "X")
    multiples = zip(x.shape[1:], (block * block, block, block), strict=True)
    is_divided = block > 1 and not any((size or 0) % unit for size, unit in multiples)
    require(is_divided, f"blocksize {block} must divide the sides of {x.type}, and its square the channels")
    batch, channels, height, width = dims(x)
    blocks = pd.reshape(x, [batch, block, block, channels // (block * block), height, width])
    spread = pd.transpose(blocks, perm=[0, 3, 4, 1, 5, 2])
    return pd.reshape(spread, [batch, channels * (block * block), height // block, width // block])


@shared_formula("gaussian_random_batch_size_like")
def gaussian_random_batch_size_like(op: LegacyView) -> Term:
    x = op.input("Input")
    sizes: list[Size] = list(op.attr("shape"))
    batch = dim(x, axis_index(op.attr("input_dim_idx"), x.rank, "input_dim_idx"))
    sizes[axis_index(op.attr("output_dim_idx"), len(sizes), "output_dim_idx")] = batch
    return pd.gaussian(sizes, **{name: op.attr(name) for name in ("mean", "std", "seed", "dtype")})


# Tests of a whole tensor.


def _everywhere(holds: Term) -> Term:
    return pd.reshape(pd.all(holds, axis=[]), [1])


@shared_formula("isfinite")
def isfinite(op: LegacyView) -> Term:
    return _everywhere(pd.isfinite(op.input("X")))


@shared_formula("equal_reduce")
def equal_reduce(op: LegacyView) -> Term:
    x, y = op.input("X"), op.input("Y")
    return _everywhere(pd.less_than(pd.abs(x - y), 1e-8) if x.is_float else pd.equal(x, y))
