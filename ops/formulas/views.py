"""Views of a tensor's memory, as copies."""

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import ITEM_SIZES
from pirtool.ops.notation.algebra import constant, dim, dims
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import axis_index, expect_rank

_NHWC, _NCHW = 1, 2
_TURNS = {(_NCHW, _NHWC): [0, 2, 3, 1], (_NHWC, _NCHW): [0, 3, 1, 2]}


def in_layout(x: Term, *, src_layout: int, dst_layout: int) -> Term:
    if (src_layout, dst_layout) not in _TURNS:
        raise Unsupported(
            f"src_layout and dst_layout must be {_NHWC} (NHWC) and {_NCHW} (NCHW) in either order, "
            f"found {src_layout} and {dst_layout}"
        )
    expect_rank(x.tensor_type, 4, "X")
    return pd.transpose(x, perm=_TURNS[src_layout, dst_layout])


def one_slice(x: Term, *, index: int, axis: int) -> Term:
    axis = axis_index(axis, x.rank)
    size = x.shape[axis] if x.rank else 0
    require(
        size is None or -size <= index < size, f"index {index} is out of range for axis {axis} of {x.type}"
    )
    return item(x, index if index >= 0 else dim(x, axis) + index, axis)


def windows(x: Term, *, axis: int, size: int, step: int) -> Term:
    """The axis counts the windows, and a new last axis runs through each."""
    axis = axis_index(axis, x.rank)
    length = x.shape[axis] if x.rank else 0
    require(
        step > 0 and 0 < size <= (size if length is None else length),
        f"size {size} and step {step} do not fit {x.type}",
    )
    count, sizes = (dim(x, axis) - size) // step + 1, dims(x)
    places = pd.unsqueeze(positions(count) * step, [1]) + positions(size)
    picked = pd.index_select(x, pd.reshape(places, [-1]), axis=axis)
    split = pd.reshape(picked, [*sizes[:axis], count, size, *sizes[axis + 1 :]])
    return pd.transpose(split, perm=[*range(axis + 1), *range(axis + 2, split.rank), axis + 1])


def strided(x: Term, *, dims: list[int], stride: list[int], offset: int) -> Term:
    """The strides count elements, and the offset bytes."""
    require(len(dims) == len(stride), f"dims and stride must be equally long, found {dims} and {stride}")
    require(min([offset, *dims, *stride]) >= 0, "dims, stride and offset must not be negative")
    first, stray = divmod(offset, ITEM_SIZES[x.dtype])
    require(not stray, f"offset must be a whole number of elements of {x.dtype}, found {offset} bytes")
    places = constant(first, "int64", [1])
    for size, step in zip(dims, stride, strict=True):
        places = pd.reshape(pd.unsqueeze(places, [1]) + positions(size) * step, [-1])
    return pd.reshape(pd.gather(pd.reshape(x, [-1]), places, 0), dims)
