"""Reading and setting a LoD, and the ops that pool, move and pad the rows of sequences."""

import math
from functools import reduce

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import (
    ATTACH,
    OFFSETS,
    NoLod,
    expect_lod,
    lengths_of,
    lod_of,
    offsets_of,
    part,
    with_lod,
)
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, size_product
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
)


@infer(OFFSETS)
def infer_offsets(x: TensorType, *, level: int) -> TensorType:
    require(level < 0, f"the level is counted back from -1, found {level}")
    return TensorType("int64", (None,))


@kernel(OFFSETS)
def offsets(x: Array, *, level: int) -> Array:
    lod: tuple[Array, ...] = getattr(x, "lod", ())
    if len(lod) < -level:
        raise NoLod(TensorType(x.dtype.name, x.shape), "the tensor")
    return lod[level]


no_gradient(OFFSETS)


@infer(ATTACH)
def infer_attach(x: TensorType, offsets: list[TensorType] | None) -> TensorType:
    for level in offsets or ():
        expect_integer(level, "the offsets")
        expect_rank(level, 1, "the offsets")
    return x.with_shape(x.shape).with_lod(len(offsets or ()))


@kernel(ATTACH)
def attach(x: Array, offsets: list[Array] | None) -> Array:
    from pirtool.ops.running.ragged import ragged

    return ragged(x, offsets or ())


@gradient(ATTACH)
def attach_grad(g: Term, *_: object) -> Gradients:
    return g, None


@composite("lod_reset")
def lod_reset(x: Term, y: Term | None, *, target_lod: list[int], append: bool) -> Term:
    if y is not None and y.tensor_type.lod_level:
        return with_lod(x, lod_of(y))
    if y is None:
        require(len(target_lod) > 1, f"target_lod needs two offsets or more, found {target_lod}")
        y = pd.assign_value(shape=[len(target_lod)], dtype="int32", values=target_lod)
    elif y.is_float:
        raise NoLod(y.tensor_type, "y")
    given = cast(seq.flat(y), "int64")
    seq.check_offsets(given, x)
    return with_lod(x, [*lod_of(x), given] if append else [given])


# Ops on the sequences that a LoD divides a tensor into. Each is a composite over rows and offsets.


_POOLS = ("AVERAGE", "SUM", "SQRT", "MAX", "LAST", "FIRST")


@infer("sequence_pool")
def infer_sequence_pool(x: TensorType, *, pooltype: str, **_: object) -> tuple[TensorType, TensorType]:
    expect_choice(pooltype, _POOLS, "pooltype")
    expect_float(x)
    expect_lod(x)
    shape = (None, *x.shape[1:])
    return x.with_shape(shape).with_lod(x.lod_level - 1), TensorType("int32", shape)


@composite("sequence_pool")
def sequence_pool(x: Term, *, pooltype: str, pad_value: float, **_: object) -> tuple[Term, Term | None]:
    rows, (*outer, offsets) = seq.apart(x)
    lengths, starts, where = lengths_of(offsets), part(offsets, 0, -1), None
    has_rows = pd.greater_than(lengths, 0)
    if pooltype in ("FIRST", "LAST"):
        out = seq.rows_or(rows, starts if pooltype == "FIRST" else starts + lengths - 1, has_rows, pad_value)
    elif pooltype == "MAX":
        block = seq.padded(rows, offsets, seq.longest(lengths), -math.inf)
        best = pd.argmax(block, 1, keepdims=True)
        out = seq.where_rows(has_rows, pd.squeeze(pd.take_along_axis(block, best, axis=1), [1]), pad_value)
        where = cast(
            seq.where_rows(has_rows, pd.squeeze(best, [1]) + seq.column(starts, x.rank), -1), "int32"
        )
    else:
        out = seq.totals(rows, offsets)
        if pooltype != "SUM":
            count = seq.column(cast(pd.maximum(lengths, 1), x.dtype), x.rank)
            out = out / (pd.sqrt(count) if pooltype == "SQRT" else count)
        out = seq.where_rows(has_rows, out, pad_value) if pad_value else out
    return with_lod(out, outer), where


@composite("sequence_softmax")
def sequence_softmax(x: Term) -> Term:
    require(x.shape[1:] in ((), (1,), (None,)), f"each row must be one number, found {x.type}")
    rows, lod = seq.apart(x)
    offsets, numbers = lod[-1], seq.flat(rows)
    sequence = seq.owners(offsets, dim(x, 0))
    block = seq.padded(numbers, offsets, seq.longest(lengths_of(offsets)), -math.inf)
    # The shift changes nothing, so it goes through an index, which no gradient follows twice over.
    largest = pd.gather(part(offsets, 0, -1) + pd.argmax(block, 1), sequence, 0)
    powers = pd.exp(numbers - pd.gather(numbers, largest, 0))
    return with_lod(pd.reshape(powers / pd.gather(seq.totals(powers, offsets), sequence, 0), dims(x)), lod)


@composite("sequence_conv")
def sequence_conv(
    x: Term,
    padding_data: Term | None,
    filter: Term,
    *,
    context_length: int,
    padding_trainable: bool,
    context_start: int,
    context_stride: int,
) -> Term:
    require(context_stride == 1, f"context_stride must be 1, found {context_stride}")
    require(context_length > 0, f"context_length must be positive, found {context_length}")
    expect_rank(x.tensor_type, 2)
    rows, offsets = seq.one_level(x)
    if padding_trainable:
        if padding_data is None:
            raise Invalid("trainable padding needs its data")
        index, before, past = seq.window(offsets, dim(x, 0), context_start, context_length)
        above = max(0, -context_start)  # the padding's rows above a sequence come first, then those below
        padding = seq.where_rows(pd.greater_than(before, 0), above - before, past + (above - 1))
        is_inside = pd.less_equal(pd.maximum(before, past), 0)
        index = seq.where_rows(is_inside, index, padding + dim(x, 0))
        context = seq.rows_at(pd.concat([rows, padding_data], 0), index)
    else:
        context = seq.neighbours(rows, offsets, context_start, context_length)
    return with_lod(pd.matmul(pd.flatten(context, start_axis=1, stop_axis=2), filter), [offsets])


@composite("row_conv")
def row_conv(x: Term, filter: Term) -> Term:
    """Return the look-ahead convolution. Without a LoD, x is [sequences, steps, width]."""
    expect_rank(x.tensor_type, (2, 3))
    expect_rank(filter.tensor_type, 2, "the filter")
    if x.rank == 2:
        rows, offsets = seq.one_level(x)
    else:
        rows, offsets = pd.flatten(x, start_axis=0, stop_axis=1), positions(dim(x, 0) + 1) * dim(x, 1)
    if (size := filter.shape[0]) is None:
        raise Unsupported(f"the filter's length must be known before the program runs, found {filter.type}")
    out = pd.sum(seq.neighbours(rows, offsets, 0, size) * filter, [1])
    return with_lod(pd.reshape(out, dims(x)), [offsets] if x.rank == 2 else [])


@composite("sequence_expand")
def sequence_expand(x: Term, y: Term, *, ref_level: int) -> Term:
    expect_lod(y.tensor_type, "y")
    levels, own = y.tensor_type.lod_level, lod_of(x)
    require(-1 <= ref_level < levels, f"ref_level must be from -1 to {levels - 1}, found {ref_level}")
    require(len(own) < 2, f"x may have one level of LoD, found {len(own)}")
    repeats = lod_of(y)[ref_level]
    _same_count(repeats, dim(own[0], 0) - 1 if own else dim(x, 0), "y", "x")
    count = dim(y, 0) if ref_level in (-1, levels - 1) else seq.last(repeats)
    return with_lod(*seq.taken(with_lod(x, []), own, seq.owners(repeats, count)))


def _same_count(offsets: Term, count: Size, name: str, other: str) -> None:
    if (size := offsets.shape[0]) is not None and isinstance(count, int):
        merge_dims(size - 1, count, f"the number of sequences in {name} and their number in {other}")


@composite("lod.sequence_expand_as")
def sequence_expand_as(x: Term, y: Term) -> Term:
    _, offsets = seq.one_level(y, "y")
    _same_count(offsets, dim(x, 0), "y", "x")
    return with_lod(pd.gather(x, seq.owners(offsets, dim(y, 0)), 0), [offsets])


@composite("im2sequence")
def im2sequence(
    x: Term, y: Term | None, *, kernels: list[int], out_stride: list[int], **window: list[int]
) -> Term:
    if y is not None and x.shape[0] != 1:
        return _windows_of_real_sizes(x, y, kernels, out_stride, window["strides"], window["paddings"])
    patches = pd.transpose(pd.unfold(x, kernel_sizes=kernels, **window), perm=[0, 2, 1])
    offsets = positions(dim(x, 0) + 1) * dim(patches, 1)
    return with_lod(pd.flatten(patches, start_axis=0, stop_axis=1), [offsets])


def _windows_of_real_sizes(
    x: Term, sizes: Term, kernels: list[int], shrinking: list[int], strides: list[int], paddings: list[int]
) -> Term:
    """Give each image the windows of its real size, with zeros beyond x. One image alone has all of x's."""
    is_alone = cast(pd.equal(as_tensor(dim(x, 0), "int64"), 1), "int64")
    counts = []
    for axis in (0, 1):
        real = (cast(item(sizes, axis, 1), "int64") + (shrinking[axis] - 1)) // shrinking[axis]
        size = real * (1 - is_alone) + is_alone * dim(x, 2 + axis)
        counts.append((size + (paddings[axis] + paddings[axis + 2] - kernels[axis])) // strides[axis] + 1)
    offsets = offsets_of(counts[0] * counts[1])
    image, position = seq.places(offsets, seq.last(offsets))
    across = pd.gather(counts[1], image, 0)
    corners = [
        position // across * strides[0] - paddings[0],
        pd.remainder(position, across) * strides[1] - paddings[1],
    ]
    _, channels, height, width = dims(x)
    starts, sides = image * channels * height * width, [as_tensor(side, "int64") for side in (height, width)]
    return with_lod(seq.patches(pd.flatten(x), starts, corners, sides, [channels, *kernels]), [offsets])


@composite("lod.sequence_concat")
def sequence_concat(x: list[Term]) -> Term:
    rows, offsets = zip(*map(seq.one_level, x), strict=True)
    lengths = pd.stack(list(map(lengths_of, offsets)), axis=0)
    starts = pd.reshape(part(offsets_of(seq.flat(lengths)), 0, -1), dims(lengths))
    index, _ = seq.spans(seq.flat(seq.swapped(starts)), seq.flat(seq.swapped(lengths)))
    return with_lod(pd.gather(pd.concat(list(rows), 0), index, 0), [reduce(pd.add, offsets)])


@composite("lod.sequence_reverse")
def sequence_reverse(x: Term) -> Term:
    rows, offsets = seq.one_level(x)
    return with_lod(seq.mirrored(rows, offsets), [offsets])


@composite("lod.sequence_reshape")
def sequence_reshape(x: Term, *, new_dim: int) -> Term:
    expect_rank(x.tensor_type, 2)
    require(new_dim > 0, f"new_dim must be positive, found {new_dim}")
    rows, offsets = seq.one_level(x)
    numbers = offsets * dim(x, 1)
    reason = f"each sequence must hold a multiple of {new_dim} numbers, but they end after {{}}"
    seq.on_data(lambda ends: not (ends % new_dim).any(), reason, numbers)
    return with_lod(pd.reshape(rows, [-1, new_dim]), [numbers // new_dim])


@composite("lod.sequence_slice")
def sequence_slice(x: Term, offset: Term, length: Term) -> Term:
    rows, offsets = seq.one_level(x)
    skipped, lengths = (cast(seq.flat(with_lod(term, [])), "int64") for term in (offset, length))
    seq.on_data(
        lambda a, n, whole: (
            a.shape == n.shape == whole.shape and ((a >= 0) & (n >= 0) & (a + n <= whole)).all()
        ),
        "slices from {} of lengths {} do not fit sequences of lengths {}",
        skipped,
        lengths,
        lengths_of(offsets),
    )
    index, sliced = seq.spans(part(offsets, 0, -1) + skipped, lengths)
    return with_lod(pd.gather(rows, index, 0), [sliced])


@composite("lod.sequence_pad")
def sequence_pad(x: Term, pad_value: Term, *, padded_length: int) -> tuple[Term, Term]:
    require(padded_length >= -1, f"padded_length must be -1 or more, found {padded_length}")
    rows, offsets = seq.one_level(x)
    lengths = lengths_of(offsets)
    reason = f"padded_length is {padded_length}, but the sequences have lengths {{}}"
    seq.on_data(lambda found: padded_length == -1 or found.max() <= padded_length, reason, lengths)
    steps = pd.max(lengths, [0]) if padded_length == -1 else padded_length
    spare = pd.expand(cast(pad_value, x.dtype), [1, *dims(x)[1:]])
    return with_lod(seq.padded(rows, offsets, steps, spare), []), lengths


@composite("lod.sequence_unpad")
def sequence_unpad(x: Term, length: Term) -> Term:
    expect_integer(length.tensor_type, "length")
    require(x.rank > 1, f"x must be [sequences, steps, ...], found {x.type}")
    lengths = seq.given_lengths(length, x)
    offsets = offsets_of(lengths)
    return with_lod(seq.column(seq.unpadded(with_lod(x, []), offsets, seq.last(offsets))), [offsets])


@composite("lod.sequence_scatter")
def sequence_scatter(x: Term, ids: Term, updates: Term) -> Term:
    expect_integer(ids.tensor_type, "ids")
    columns, offsets = seq.one_level(ids, "ids")
    if (ends := offsets.shape[0]) is not None and (rows := x.shape[0]) is not None:
        require(ends - 1 <= rows, f"ids has {ends - 1} sequences, but x has only {rows} rows")
    index = pd.stack([seq.owners(offsets, dim(ids, 0)), cast(seq.flat(columns), "int64")], axis=1)
    table = pd.reshape(x, [dim(x, 0), size_product(dims(x)[1:])])
    return with_lod(pd.reshape(pd.scatter_nd_add(table, index, seq.flat(updates)), dims(x)), [])


def _tokens(x: Term) -> tuple[Term, list[Term]]:
    expect_integer(x.tensor_type, "x")
    require(x.shape[1:] in ((1,), (None,)), f"each row must be one number, found {x.type}")
    rows, lod = seq.apart(x)
    return seq.flat(rows), lod


@composite("lod.sequence_erase")
def sequence_erase(x: Term, *, tokens: list[int]) -> Term:
    words, (*outer, offsets) = _tokens(x)
    keep = reduce(pd.logical_and, [pd.not_equal(words, t) for t in tokens] or [pd.equal(words, words)])
    left, offsets = seq.kept(words, offsets, keep)
    return with_lod(seq.column(left), [*outer, offsets])


@composite("lod.sequence_enumerate")
def sequence_enumerate(x: Term, *, win_size: int, pad_value: int) -> Term:
    require(win_size > 0, f"win_size must be positive, found {win_size}")
    words, lod = _tokens(x)
    if len(lod) > 1:
        raise Unsupported(f"x must have one level of LoD, found {len(lod)}")
    return with_lod(seq.neighbours(words, lod[0], 0, win_size, pad_value), lod)


# Boxes that a LoD divides among images.


@composite("box_clip")
def box_clip(boxes: Term, im_info: Term) -> Term:
    """Clip boxes to their images. A row of `im_info` is a height, a width and the scale of the resize."""
    require(boxes.rank > 1 and boxes.shape[-1] in (4, None), f"a box must be 4 numbers, found {boxes.type}")
    merge_shapes(im_info.shape, (None, 3), "the found and expected shapes of im_info")
    rows, offsets = seq.one_level(boxes, "the boxes")
    sizes = pd.floor(pd.flip(part(im_info, 0, 2, axis=1), axis=[1]) / part(im_info, 2, 3, axis=1) + 0.5)
    corners = pd.gather(pd.concat([sizes, sizes], 1) - 1, seq.owners(offsets, dim(boxes, 0)), 0)
    limits = pd.unsqueeze(corners, list(range(1, boxes.rank - 1))) if boxes.rank > 2 else corners
    return with_lod(pd.relu(pd.minimum(rows, limits)), [offsets])
