"""Power-average pooling, and maximum pooling whose windows are of uneven size."""

import math
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, cast, constant, dims, size_product
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.registry import composite, gradient, infer
from pirtool.ops.core.shapes import expect_choice, expect_float, expect_rank
from pirtool.ops.core.terms import Size, Term, pd
from pirtool.ops.core.types import TensorType
from pirtool.ops.numerics.pooling_adjoints import spread_to_indices
from pirtool.ops.numerics.sampling_terms import count_to
from pirtool.ops.numerics.windows import (
    expect_positive,
    from_channels_first,
    larger,
    pad_spatial,
    slidings,
    spatial_dims,
    to_channels_first,
)
from pirtool.ops.pir.pooling import infer_pool


@infer("lp_pool2d")
def infer_lp_pool(x: TensorType, *, pooling_type: str, norm_type: float, **attrs: Any) -> TensorType:
    expect_choice(pooling_type, ["lp"], "pooling_type")
    require(norm_type and math.isfinite(norm_type), f"norm_type must be finite and not 0, found {norm_type}")
    if attrs["adaptive"]:
        raise Unsupported("attribute 'adaptive' is supported only as false")
    return infer_pool(4, x, pooling_type="avg", **attrs)


@composite("lp_pool2d")
def lp_pool(x: Term, *, kernel_size: list[int], data_format: str, norm_type: float, **attrs: Any) -> Term:
    powers = pd.pow(to_channels_first(x, data_format), y=norm_type)
    if attrs["global_pooling"]:
        sums = pd.sum(powers, [2, 3], keepdim=True)
    else:
        # With every window inside the padded input, a sum is the mean times one number.
        sides = []
        for size, axis in zip(
            spatial_dims(powers), slidings(spatial_dims(powers), kernel_size, **attrs), strict=True
        ):
            after = axis.after + (axis.stride - 1 if attrs["ceil_mode"] else 0)
            sides.append((axis.before, larger(after, axis.kernel - axis.before - size)))
        padded = powers if sides == [(0, 0), (0, 0)] else pad_spatial(powers, sides)
        sums = pd.pool2d(padded, kernel_size, strides=attrs["strides"], pooling_type="avg") * math.prod(
            kernel_size
        )
    return from_channels_first(pd.elementwise_pow(sums, 1 / norm_type), data_format)


def infer_fractional(
    rank: int, x: TensorType, *, output_size: list[int], kernel_size: list[int], random_u: float, **_: Any
) -> tuple[TensorType, TensorType]:
    expect_rank(x, rank + 2)
    expect_float(x)
    expect_positive(output_size, rank, "output_size")
    require(
        len(kernel_size) == rank and min(kernel_size) >= 0,
        f"kernel_size must be {rank} sizes, found {kernel_size}",
    )
    require(0 <= random_u < 1, f"random_u must be at least 0 and below 1, found {random_u}")
    for size, count, window in zip(x.shape[2:], output_size, kernel_size, strict=True):
        require(
            size is None or size >= count - 1 + max(window, 1),
            f"{count} windows do not fit a dimension of {size}",
        )
    out = x.with_shape((*x.shape[:2], *output_size))
    return out, out.with_dtype("int32")


infer("fractional_max_pool2d")(partial(infer_fractional, 2))
infer("fractional_max_pool3d")(partial(infer_fractional, 3))


def _taps(size: Size, count: int, window: int, u: Term) -> Term:
    """The [count, taps] positions in each window. One that is short repeats its last.

    The edges are rounded float32 numbers, so this takes the very steps that Paddle takes.
    """
    step = as_tensor(size - window, "float32") / max(count - (window > 0), 1)
    if not window:
        whole = size // count
        first, last = (as_tensor(room, "float32") / step for room in (whole + 2, size + 1 - whole))
        u = u * pd.minimum(first - 1, last - (count - 1))
    index, origin = pd.unsqueeze(count_to(count, "float32"), [1]), cast(u * step, "int64")
    starts, following = (cast((i + u) * step, "int64") - origin for i in (index, index + 1))
    ends = pd.minimum(starts + window if window else following, size)
    return pd.minimum(starts + count_to(window or size // count + 2, "int64"), ends - 1)


@composite("fractional_max_pool2d", "fractional_max_pool3d")
def fractional_max_pool(
    x: Term, *, output_size: list[int], kernel_size: list[int], random_u: float, **_: Any
) -> tuple[Term, Term]:
    u = constant(random_u, "float32") if random_u else pd.uniform([], 0.0, 1.0)
    rank, count, planes = len(output_size), math.prod(output_size), dims(x)[:2]
    places = constant(0, "int64")  # in the plane, as [*windows, *taps]
    for axis, size in enumerate(spatial_dims(x)):
        others = [other for other in range(2 * rank) if other % rank != axis]
        places = places * size + pd.unsqueeze(_taps(size, output_size[axis], kernel_size[axis], u), others)
    taps, places = size_product(dims(places)[rank:]), pd.flatten(places)
    flat = pd.flatten(x, start_axis=2, stop_axis=x.rank - 1)
    windows = pd.reshape(pd.gather(flat, places, 2), [*planes, count, taps])
    winners = pd.flatten(pd.argmax(windows, 3) + count_to(count, "int64") * taps)
    mask = pd.reshape(pd.gather(places, winners, 0), [*planes, count])
    shape = [*planes, *output_size]
    return pd.reshape(pd.take_along_axis(flat, mask, axis=2), shape), pd.reshape(cast(mask, "int32"), shape)


@gradient("fractional_max_pool2d", "fractional_max_pool3d")
def fractional_max_pool_grad(g: Term, out: list[Term], x: Term, **_: Any) -> Gradients:
    return (spread_to_indices(g, out[1], x),)
