"""Writing by index. The differences between the IRs are those of reading by index."""

from functools import partial
from typing import Any

from pirtool.ops.core.algebra import ones_like, reshape_like
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, pd
from pirtool.translator.op_translator.handlers.indexing import merged_around, uneven_axes
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("put_along_axis")
def put_along_axis(op: LegacyOp) -> None:
    x, index, value = map(op.input, ("Input", "Index", "Value"))
    axis = axis_index(op.attr("Axis"), x.rank)
    reduce, include_self = op.attr("Reduce"), op.attr("Include_self")
    operands = [x, index, value]
    if is_uneven := uneven_axes(x, index, axis) or uneven_axes(value, index, axis):
        operands, axis = [merged_around(operand, axis) for operand in operands], 1
    if reduce == "mean" and not x.is_float:
        total, count = _total_and_count(operands, axis, include_self)
        magnitude = pd.abs(total) // count
        out = pd.where(pd.less_than(total, 0), -magnitude, magnitude)
    else:
        out = pd.put_along_axis(*operands, axis=axis, reduce=reduce, include_self=include_self)
    op.bind("Result", reshape_like(out, x) if is_uneven else out)


def _total_and_count(operands: list[Term], axis: int, include_self: bool) -> tuple[Term, Term]:
    """The parts of an integer mean, which Paddle 2.6 rounds towards zero and Paddle 3.3 down."""
    x, index, values = operands
    add = partial(pd.put_along_axis, axis=axis, reduce="add", include_self=include_self)
    return add(x, index, values), add(ones_like(x), index, ones_like(values))


@reverse("put_along_axis")
def put_along_axis_back(op: PirOp) -> Any:
    (x, index, values), axis = op.operands(), op.attrs["axis"]
    if axes := uneven_axes(x, index, axis) or uneven_axes(values, index, axis):
        raise Unsupported(
            f"indices {index.type} are smaller than another operand on axis {axes[0]}, "
            "where Paddle 2.6 would pair other elements"
        )
    if op.attrs["reduce"] == "mean" and not x.is_float:
        return pd.floor_divide(*_total_and_count([x, index, values], axis, op.attrs["include_self"]))
    return op.by_table()
