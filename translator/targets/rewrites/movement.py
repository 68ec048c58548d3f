"""Ops that make, move or pick elements, written in reshapes, slices and gathers."""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.formulas.indices import index_from_start
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    constant,
    dim,
    dims,
    entries,
    size_product,
    static_int,
)
from pirtool.ops.notation.terms import Ints, Scalar, Size, Term, emit, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.targets.rewrites.formulas import broadcast, choose

MOVEMENT = Lowerings()


def counting(size: Size, axis: int = 0, rank: int = 1) -> Term:
    """0, 1, 2... as int64, along one axis of a tensor whose other sizes are 1."""
    numbers = pd.arange(0, size, 1, dtype="int64")
    return pd.unsqueeze(numbers, [other for other in range(rank) if other != axis]) if rank > 1 else numbers


def part(x: Term, axis: int, start: Size, end: Size) -> Term:
    flag = -1 if isinstance(start, Term) or isinstance(end, Term) else 1
    return pd.slice(x, [start], [end], axes=[axis], infer_flags=[flag])


def moved(x: Term, source: int, destination: int) -> Term:
    perm = [axis for axis in range(x.rank) if axis != source % x.rank]
    perm.insert(destination % x.rank, source % x.rank)
    return x if perm == sorted(perm) else pd.transpose(x, perm=perm)


def flat(x: Term) -> Term:
    return x if x.rank == 1 else pd.reshape(x, [-1])


def flat_places(x: Term, indices: Term, axis: int) -> Term:
    """For `take_along_axis` and its like, where each addressed element lies in `flat(x)`."""
    places, sizes = index_from_start(cast(indices, "int64"), x, axis), dims(x)
    places = places * size_product(sizes[axis + 1 :])
    for other in range(x.rank):
        if other != axis and indices.shape[other] != 1:
            places = places + counting(dim(indices, other), other, x.rank) * size_product(sizes[other + 1 :])
    return places


def _size(number: Scalar) -> Size:
    return as_tensor(number, "int64") if isinstance(number, Term) else int(number)


def _picked(x: Term, places: Term) -> Term:
    return pd.reshape(pd.gather(flat(x), flat(places), 0), dims(places))


@MOVEMENT.of("take_along_axis")
def take_along_axis(x: Term, indices: Term, *, axis: int) -> Term:
    return _picked(x, flat_places(x, indices, axis))


@MOVEMENT.of("index_sample")
def index_sample(x: Term, index: Term) -> Term:
    return pd.take_along_axis(x, index, axis=1)


@MOVEMENT.of("index_select")
def index_select(x: Term, index: Term, *, axis: int) -> Term:
    return pd.gather(x, flat(index), axis % x.rank)


@MOVEMENT.of("gather")
def gather_by_a_list(x: Term, index: Term, axis: Scalar) -> Term:
    axis = static_int(axis, "axis") % x.rank
    rows = pd.gather(x, flat(index), axis)
    return rows if index.rank else pd.squeeze(rows, [axis])


@MOVEMENT.of("embedding")
def embedding(ids: Term, weight: Term, *, padding_idx: int, **_: object) -> Term:
    if padding_idx == -1:
        rows = pd.gather(weight, flat(ids), 0)
    else:
        is_word = pd.not_equal(flat(ids), padding_idx)
        rows = pd.gather(weight, flat(ids) * cast(is_word, ids.dtype), 0)
        rows = rows * pd.unsqueeze(cast(is_word, rows.dtype), [1])
    return pd.reshape(rows, [*dims(ids), dim(weight, 1)])


@MOVEMENT.of("masked_select")
def masked_select(x: Term, mask: Term) -> Term:
    x, mask = broadcast(x, mask)
    return pd.gather(flat(x), pd.squeeze(pd.nonzero(flat(mask)), [1]), 0)


@MOVEMENT.at_site_of("unbind", "unstack")
def unbind(site: Site) -> list[Term]:
    (x,) = site.operands()
    axis, count = site.attrs["axis"] % x.rank, len(getattr(site.op.results[0].type, "members", ()))
    return [pd.squeeze(part(x, axis, at, at + 1), [axis]) for at in range(count)]


@MOVEMENT.of("stack")
def stack(x: list[Term], *, axis: int) -> Term:
    axis %= x[0].rank + 1
    return pd.concat([pd.unsqueeze(each, [axis]) if each.rank else pd.reshape(each, [1]) for each in x], axis)


@MOVEMENT.of("split")
def split(x: Term, sections: Ints, axis: Scalar) -> list[Term]:
    axis, sizes = static_int(axis, "axis") % x.rank, entries(sections)
    decline_unless(0 not in sizes)  # a slice would hide that the part has no elements
    rest = dim(x, axis) - sum(sizes) - 1
    parts: list[Term] = []
    start: Size = 0
    for size in sizes:
        if isinstance(size, Term):
            size = size + cast(pd.equal(size, -1), "int64") * (rest + 1)
        end = start + (rest if size == -1 else size)
        parts.append(part(x, axis, start, end))
        start = end
    return parts


@MOVEMENT.of("split_with_num")
def split_evenly(x: Term, axis: Scalar, *, num: int) -> list[Term]:
    axis = static_int(axis, "axis") % x.rank
    size = dim(x, axis) // num
    return [part(x, axis, at and size * at, size * (at + 1)) for at in range(num)]


@MOVEMENT.at_site_of("squeeze", "unsqueeze", "flatten")
def by_reshape(site: Site) -> Term:
    """Where at most one size is unknown, the result's type says all."""
    shape = site.op.results[0].shape
    decline_unless(shape.count(None) <= 1 and 0 not in shape)
    return pd.reshape(site.operands()[0], [-1 if size is None else size for size in shape])


@MOVEMENT.of("flip")
def flip(x: Term, *, axis: list[int]) -> Term:
    for each in axis if x.rank else ():
        x = pd.gather(x, -counting(dim(x, each)) + (dim(x, each) - 1), each % x.rank)
    return x


@MOVEMENT.of("roll")
def roll(x: Term, shifts: Ints, *, axis: list[int]) -> Term:
    out = x if axis else flat(x)
    for each, shift in zip(axis or [0], entries(shifts), strict=True):
        size = dim(out, each)
        out = pd.gather(out, pd.remainder(counting(size) - shift, size), each % out.rank)
    return out if axis else pd.reshape(out, dims(x))


@MOVEMENT.at_site_of("tril", "triu")
def triangle(site: Site) -> Term:
    (x,) = site.operands()
    distance = counting(dim(x, -1), 1, 2) - counting(dim(x, -2), 0, 2)
    kept = (pd.less_equal if "tril" in site.op.name else pd.greater_equal)(distance, site.attrs["diagonal"])
    return choose(pd.expand(kept, dims(x)), x, 0)


@MOVEMENT.of("diagonal")
def diagonal(x: Term, *, offset: int, axis1: int, axis2: int) -> Term:
    axes = [axis1 % x.rank, axis2 % x.rank]
    x = pd.transpose(x, perm=[*(axis for axis in range(x.rank) if axis not in axes), *axes])
    rows, columns = dim(x, -2) - max(-offset, 0), dim(x, -1) - max(offset, 0)
    is_known = isinstance(rows, int) and isinstance(columns, int)
    count = min(rows, columns) if is_known else pd.maximum(pd.minimum(rows, columns), 0)  # type: ignore[type-var]
    places = counting(count) * (dim(x, -1) + 1) + (offset if offset >= 0 else dim(x, -1) * -offset)
    return pd.gather(pd.flatten(x, start_axis=x.rank - 2), places, x.rank - 2)


@MOVEMENT.of("diag_embed")
def diag_embed(x: Term, *, offset: int, dim1: int, dim2: int) -> Term:
    size, rank = dim(x, -1) + abs(offset), x.rank + 1
    rows, columns = counting(size, 0, 2), counting(size, 1, 2)
    source = pd.minimum(pd.minimum(rows, columns), dim(x, -1) - 1)
    spread = pd.reshape(pd.gather(x, flat(source), x.rank - 1), [*dims(x)[:-1], size, size])
    out = choose(pd.expand(pd.equal(columns - rows, offset), dims(spread)), spread, 0)
    others, ends = iter(range(rank - 2)), {dim1 % rank: rank - 2, dim2 % rank: rank - 1}
    return pd.transpose(out, perm=[ends[axis] if axis in ends else next(others) for axis in range(rank)])


@MOVEMENT.of("eye")
def eye(rows: Scalar, columns: Scalar, *, dtype: str, **_: object) -> Term:
    height, width = _size(rows), _size(rows if columns == -1 else columns)
    return cast(pd.equal(counting(height, 0, 2), counting(width, 1, 2)), dtype)


@MOVEMENT.of("one_hot")
def one_hot(x: Term, classes: Scalar) -> Term:
    column = pd.reshape(cast(x, "int64"), [*dims(x), 1])
    return cast(pd.equal(column, counting(_size(classes))), "float32")


@MOVEMENT.of("sequence_mask")
def sequence_mask(x: Term, longest: Scalar, *, out_dtype: str) -> Term:
    decline_unless(not x.is_float)
    lengths = cast(x, "int64")
    count = _size(longest if isinstance(longest, Term) or longest >= 0 else pd.max(lengths, []))
    return cast(pd.less_than(counting(count), pd.reshape(lengths, [*dims(x), 1])), out_dtype)


@MOVEMENT.of("linspace")
def linspace(start: Term, stop: Term, number: Scalar, *, dtype: str, **_: object) -> Term:
    decline_unless(dtype == "float32")
    count, first = _size(number), as_tensor(start, dtype)
    step = (as_tensor(stop, dtype) - first) / pd.maximum(as_tensor(count - 1, dtype), 1)
    return cast(counting(count), dtype) * step + first


@MOVEMENT.of("full_with_tensor")
def full_with_tensor(value: Term, shape: Ints, *, dtype: str) -> Term:
    sizes = entries(shape)
    if value.tensor_type.is_constant:
        value = constant((value.tensor_type.known or [0])[0] or 0, dtype, [1])
    return (
        pd.expand(pd.reshape(cast(value, dtype), [1] * len(sizes)), sizes)
        if sizes
        else as_tensor(value, dtype)
    )


@MOVEMENT.of("full_like")
def full_like(x: Term, value: Scalar, *, dtype: str | None, **_: object) -> Term:
    dtype = dtype or x.dtype
    if None not in x.shape and not isinstance(value, Term):
        return constant(value, dtype, x.sizes)
    return pd.full_with_tensor(pd.reshape(as_tensor(value, dtype), [1]), dims(x), dtype=dtype)


@MOVEMENT.of("full_batch_size_like")
def full_batch_size_like(x: Term, *, shape: list[int], dtype: str, value: float, **attrs: Any) -> Term:
    sizes: list[Size] = list(shape)
    sizes[attrs["output_dim_idx"]] = dim(x, attrs["input_dim_idx"])
    return pd.full_with_tensor(constant(value, dtype, [1]), sizes, dtype=dtype)


@MOVEMENT.of("expand_as")
def expand_as(x: Term, y: Term | None, *, target_shape: list[int]) -> Term:
    return pd.expand(x, dims(y) if y else target_shape)


@MOVEMENT.of("broadcast_tensors")
def broadcast_tensors(inputs: list[Term]) -> list[Term]:
    return broadcast(*inputs)


@MOVEMENT.of("meshgrid")
def meshgrid(inputs: list[Term]) -> list[Term]:
    sizes = [dim(x, 0) if x.rank else 1 for x in inputs]
    shapes = ([-1 if other == axis else 1 for other in range(len(inputs))] for axis in range(len(inputs)))
    return [pd.expand(pd.reshape(x, shape), sizes) for x, shape in zip(inputs, shapes, strict=True)]


@MOVEMENT.of("crop")
def crop(x: Term, shape: Ints, offsets: Ints) -> Term:
    for axis, (size, start) in enumerate(zip(entries(shape), entries(offsets), strict=True)):
        if isinstance(size, Term):
            size = size + cast(pd.equal(size, -1), "int64") * (dim(x, axis) + 1)
        x = part(x, axis, start, dim(x, axis) if size == -1 else start + size)
    return x


@MOVEMENT.of("kron")
def kron(x: Term, y: Term) -> Term:
    rank = max(x.rank, y.rank)
    pairs = list(zip(*([*[1] * (rank - side.rank), *dims(side)] for side in (x, y)), strict=True))
    left = pd.reshape(x, [size for m, _ in pairs for size in (m, 1)])
    right = pd.reshape(y, [size for _, n in pairs for size in (1, n)])
    return pd.reshape(left * right, list(map(size_product, pairs)))


@MOVEMENT.of("cross")
def cross(x: Term, y: Term, *, axis: int) -> Term:
    if axis == 9:  # which stands for the first axis of size 3
        decline_unless(3 in x.shape and None not in x.shape[: x.shape.index(3)])
        axis = x.shape.index(3)

    def turned(side: Term, order: Sequence[int]) -> Term:
        return pd.gather(side, pd.full_int_array(value=list(order)), axis % x.rank)

    return turned(x, (1, 2, 0)) * turned(y, (2, 0, 1)) - turned(x, (2, 0, 1)) * turned(y, (1, 2, 0))


@MOVEMENT.at_site_of("argsort")
def argsort(site: Site) -> tuple[Any, ...]:
    """Equal elements may come in another order, and among integers they are common."""
    (x,), axis, descending = site.operands(), site.attrs["axis"], site.attrs["descending"]
    decline_unless(x.rank and (not site.op.results[1].uses or (x.is_float and not site.attrs["stable"])))
    return tuple(emit("topk", x, dim(x, axis), axis=axis % x.rank, largest=descending))


@MOVEMENT.at_site_of("argmax", "argmin")
def position_of_extreme(site: Site) -> Term:
    """The first of equal ones, by a minimum over their positions."""
    whole, axis = site.operands()
    is_flat = site.attrs["flatten"] or not whole.rank
    x, axis = (flat(whole), 0) if is_flat else (whole, static_int(axis, "axis") % whole.rank)
    if x.is_float:  # a NaN wins no comparison
        x = choose(pd.isnan(x), -math.inf if "argmax" in site.op.name else math.inf, x)
    best = (pd.max if "argmax" in site.op.name else pd.min)(x, [axis], keepdim=True)
    loses = (pd.less_than if "argmax" in site.op.name else pd.greater_than)(x, best)
    places = counting(dim(x, axis), axis, x.rank) + cast(loses, "int64") * dim(x, axis)
    found = cast(pd.min(places, [axis], keepdim=site.attrs["keepdims"]), site.op.results[0].dtype)
    return pd.reshape(found, list(site.op.results[0].sizes)) if is_flat else found
