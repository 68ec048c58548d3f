"""Views of a tensor's memory, as copies: Paddle 3 runs its own view ops only outside a program."""

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import ITEM_SIZES
from pirtool.ops.notation.algebra import constant, dim, dims
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import axis_index, expect_rank

_NHWC, _NCHW = 1, 2
_PERMUTATIONS = {(_NCHW, _NHWC): [0, 2, 3, 1], (_NHWC, _NCHW): [0, 3, 1, 2]}
_UNSTATED = (-1, 0)


@shared_formula("transfer_layout")
def transfer_layout(op: LegacyView) -> Term:
    x, src_layout, dst_layout = op.input("X"), op.attr("src_layout"), op.attr("dst_layout")
    src_layout = _NCHW if src_layout in _UNSTATED else src_layout  # which a tensor has by default
    if (src_layout, dst_layout) not in _PERMUTATIONS:
        raise Unsupported(
            f"src_layout and dst_layout must be {_NHWC} (NHWC) and {_NCHW} (NCHW) in either order, "
            f"found {src_layout} and {dst_layout}"
        )
    expect_rank(x.tensor_type, 4, "X")
    return pd.transpose(x, perm=_PERMUTATIONS[src_layout, dst_layout])


@shared_formula("index_select_strided")
def index_select_strided(op: LegacyView) -> Term:
    x, index = op.input("x"), op.attr("index")
    axis = axis_index(op.attr("axis"), x.rank)
    size = x.shape[axis] if x.rank else 0
    require(
        size is None or -size <= index < size, f"index {index} is out of range for axis {axis} of {x.type}"
    )
    return item(x, index if index >= 0 else dim(x, axis) + index, axis)


@shared_formula("tensor_unfold")
def tensor_unfold(op: LegacyView) -> Term:
    """Return sliding windows. The axis counts them, and a new last axis runs through each."""
    x, size, step = op.input("input"), op.attr("size"), op.attr("step")
    axis = axis_index(op.attr("axis"), x.rank)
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


@shared_formula("as_strided")
def as_strided(op: LegacyView) -> Term:
    """Gather the elements of a strided view. The strides count elements, and the offset bytes."""
    x, sizes, stride, offset = op.input("input"), op.attr("dims"), op.attr("stride"), op.attr("offset")
    require(len(sizes) == len(stride), f"dims and stride must be equally long, found {sizes} and {stride}")
    require(min([offset, *sizes, *stride]) >= 0, "dims, stride and offset must not be negative")
    first, stray = divmod(offset, ITEM_SIZES[x.dtype])
    require(not stray, f"offset must be a whole number of elements of {x.dtype}, found {offset} bytes")
    places = constant(first, "int64", [1])
    for size, step in zip(sizes, stride, strict=True):
        places = pd.reshape(pd.unsqueeze(places, [1]) + positions(size) * step, [-1])
    return pd.reshape(pd.gather(pd.reshape(x, [-1]), places, 0), sizes)
