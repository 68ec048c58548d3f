"""Writing by index. The differences between the IRs are those of reading by index."""

from typing import Any

from pirtool.ops.algebra import reshape_like
from pirtool.ops.errors import Unsupported
from pirtool.ops.shapes import axis_index
from pirtool.ops.terms import pd
from pirtool.translator.op_translator.handlers.indexing import (
    coordinates_from_start,
    index_from_start,
    merged_around,
    uneven_axes,
)
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.target import Target


@reverse("scatter", "index_add")
def write_rows_back(op: Target) -> Any:
    return op.by_table(index=index_from_start(op.operand("index"), op.operand("x"), op.attrs.get("axis", 0)))


@reverse("scatter_nd_add")
def scatter_nd_add_back(op: Target) -> Any:
    return op.by_table(index=coordinates_from_start(op.operand("index"), op.operand("x")))


@forward("put_along_axis")
def put_along_axis(op: Source) -> None:
    x, index, value = map(op.input, ("Input", "Index", "Value"))
    axis = axis_index(op.attr("Axis"), x.rank)
    if uneven_axes(x, index, axis) or uneven_axes(value, index, axis):
        merged = [merged_around(operand, axis) for operand in (x, index, value)]
        out = pd.put_along_axis(
            *merged, axis=1, reduce=op.attr("Reduce"), include_self=op.attr("Include_self")
        )
        op.bind("Result", reshape_like(out, x))
    else:
        op.by_table(axis=axis)


@reverse("put_along_axis")
def put_along_axis_back(op: Target) -> Any:
    (x, index, values), axis = op.operands(), op.attrs["axis"]
    if axes := uneven_axes(x, index, axis) or uneven_axes(values, index, axis):
        raise Unsupported(
            f"indices {index.type} are smaller than another operand on axis {axes[0]}, "
            "where Paddle 2.6 would pair other elements"
        )
    return op.by_table(indices=index_from_start(index, x, axis))
