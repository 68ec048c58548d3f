"""Putting pooled maxima back in their places. As in Paddle, the windows and the layout are not read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pirtool.ops.core.algebra import dims, entries, size_product
from pirtool.ops.core.registry import composite, infer
from pirtool.ops.core.shapes import expect_integer, expect_rank, merge_shapes
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import Dim, TensorType
from pirtool.ops.numerics.pieces import filled
from pirtool.ops.numerics.windows import expect_positive


def infer_unpool(
    rank: int, x: TensorType, indices: TensorType, output_size: Sequence[Dim], **_: Any
) -> TensorType:
    expect_rank(x, rank + 2)
    expect_integer(indices, "the indices")
    expect_positive(output_size, rank, "output_size")
    shape = merge_shapes(x.shape, indices.shape, "the shapes of x and the indices")
    return x.with_shape((*shape[:2], *output_size))


infer("unpool")(partial(infer_unpool, 2))
infer("unpool3d")(partial(infer_unpool, 3))


@composite("unpool", "unpool3d")
def unpool(x: Term, indices: Term, output_size: Ints, **_: Any) -> Term:
    planes, sizes = dims(x)[:2], entries(output_size)
    values, places = (pd.flatten(term, start_axis=2, stop_axis=x.rank - 1) for term in (x, indices))
    zeros = filled([*planes, size_product(sizes)], 0, x.dtype)
    return pd.reshape(pd.put_along_axis(zeros, places, values, axis=2), [*planes, *sizes])
