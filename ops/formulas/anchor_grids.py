"""Lays the same boxes around each cell of a feature map."""

from collections.abc import Sequence

from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.terms import Term, pd


def numbers(values: Sequence[float], dtype: str) -> Term:
    return pd.assign_value(shape=[len(values)], dtype=dtype, values=list(values))


def around_cells(x: Term, steps: Sequence[float], first: Sequence[float], corners: Sequence[float]) -> Term:
    """[height, width, boxes, 4]. `steps` and `first` place the centres, across and then down."""
    boxes = pd.reshape(numbers(corners, x.dtype), [-1, 4])
    for axis, step, start, moves in zip((3, 2), steps, first, ([1, 0, 1, 0], [0, 1, 0, 1]), strict=True):
        centres = cast(pd.arange(0, dim(x, axis), 1, dtype="int64"), x.dtype) * step + start
        boxes = pd.reshape(centres, [-1, *[1] * boxes.rank]) * numbers(moves, x.dtype) + boxes
    return boxes
