"""Normalization layers. Each has a composite, which gives its gradients, and most have a fast kernel."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.definitions.registry import composite, infer, kernel
from pirtool.ops.formulas.windows import from_channels_first, split_shape, to_channels_first
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, reshape_like, size_product
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.numerics.pointwise import BLOCK
from pirtool.ops.numerics.window_arrays import result_array, working_array
from pirtool.ops.symbols.shapes import expect_choice, expect_float, expect_rank, merge_dims, merge_shapes

Types: TypeAlias = tuple[TensorType, ...]
Arrays: TypeAlias = tuple[Array, ...]
Terms: TypeAlias = tuple[Term, ...]

_LAYOUTS = ("NCHW", "NHWC")  # whatever the rank
_LARGE_PLANE = 512


def _statistics_dtype(dtype: str) -> str:
    return "float64" if dtype == "float64" else "float32"


def _check_parameters(x: TensorType, length: Dim, **parameters: TensorType | None) -> Dim:
    """Return the length that the parameters share with `x`. Beside float16 data they may be float32."""
    expect_float(x)
    for name, parameter in parameters.items():
        if parameter is not None:
            expect_rank(parameter, 1, name)
            if parameter.dtype not in (x.dtype, _statistics_dtype(x.dtype)):
                raise Invalid(f"{name} must be {x.dtype} as x is, found {parameter}")
            length = merge_dims(length, parameter.shape[0], f"the features of x and the length of {name}")
    return length


def _standardize_rows(x: Array, shape: Sequence[int], epsilon: float) -> tuple[Array, Array, Array, Array]:
    """`x` less the mean of each row, with that mean, the variance and 1 / deviation, all shaped `shape`."""
    length = x.size // max(math.prod(shape), 1)
    rows = x.reshape(*shape, length)
    mean = rows.sum(-1, keepdims=True) / x.dtype.type(length)
    centred = rows - mean
    variance = (centred[..., None, :] @ centred[..., None])[..., 0, 0] / x.dtype.type(length)
    return centred, mean[..., 0], variance, 1 / np.sqrt(variance + x.dtype.type(epsilon))


def _moments(x: Term, axes: Sequence[int]) -> tuple[Term, Term, Term]:
    """Return `x` less its mean over `axes`, that mean, and the variance. The axes are kept."""
    mean = pd.mean(x, list(axes), keepdim=True)
    centred = x - mean
    return centred, mean, pd.mean(centred * centred, list(axes), keepdim=True)


def _widened(x: Term) -> Term:
    return cast(x, _statistics_dtype(x.dtype))


def _per_channel(vector: Term, rank: int, data_format: str = "NCHW") -> Term:
    vector = _widened(vector)
    return vector if data_format == "NHWC" or rank == 2 else pd.unsqueeze(vector, list(range(1, rank - 1)))


def _flat(x: Term) -> Term:
    return pd.flatten(x, start_axis=0, stop_axis=x.rank - 1)


def uses_running_statistics(
    is_test: bool, use_global_stats: bool, trainable_statistics: bool, **_: object
) -> bool:
    return use_global_stats or (is_test and not trainable_statistics)


@infer("batch_norm")
def infer_batch_norm(
    x: TensorType,
    mean: TensorType,
    variance: TensorType,
    scale: TensorType | None,
    bias: TensorType | None,
    *,
    data_format: str,
    **_: object,
) -> Types:
    expect_rank(x, (2, 3, 4, 5))
    expect_choice(data_format, _LAYOUTS, "data_format")
    channels = split_shape(x.shape, data_format)[1]
    channels = _check_parameters(x, channels, mean=mean, variance=variance, scale=scale, bias=bias)
    saved = TensorType(_statistics_dtype(x.dtype), (channels,))
    running = (statistic.with_shape([channels]) for statistic in (mean, variance))
    return x, *running, saved, saved, TensorType("uint8", (None,))


@kernel("batch_norm")
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    scale: Array | None,
    bias: Array | None,
    *,
    momentum: float,
    epsilon: float,
    data_format: str,
    **mode: bool,
) -> Arrays:
    data, reserve = working_array(x, data_format), np.empty(0, np.uint8)
    if uses_running_statistics(**mode):
        centre, inverse = working_array(mean), 1 / np.sqrt(working_array(variance) + epsilon)
        factor = inverse if scale is None else inverse * scale
        out = _by_channel(data, factor, -centre * factor if bias is None else bias - centre * factor)
        return result_array(out, x, data_format), mean, variance, centre, inverse, reserve
    if data.size == len(mean):  # Paddle passes a lone sample through
        return x, mean, variance, *np.zeros((2, len(mean)), data.dtype), reserve
    by_channel = data.swapaxes(0, 1)
    out, centre, spread, inverse = _standardize_rows(by_channel, [len(mean)], epsilon)
    _scale_and_shift(out, inverse, scale, bias)
    out = np.ascontiguousarray(result_array(out.reshape(by_channel.shape).swapaxes(0, 1), x, data_format))
    running = (
        (old * momentum + new * (1 - momentum)).astype(old.dtype)
        for old, new in ((mean, centre), (variance, spread))
    )
    return out, *running, centre, inverse, reserve


def _by_channel(data: Array, factor: Array, shift: Array) -> Array:
    """`data * factor + shift`. Large planes go a few at a time, so that the sum finds them in the cache."""
    along, plane = (-1, *[1] * (data.ndim - 2)), math.prod(data.shape[2:])
    factor, shift = factor.reshape(along), shift.reshape(along)
    if plane < _LARGE_PLANE:
        out = data * factor
        out += shift
        return out
    out, step = np.empty(data.shape, data.dtype), max(1, 2 * BLOCK // plane)
    # NumPy would copy planes into its buffer to make its loops longer, which here takes longer than they do.
    usual = np.setbufsize(_LARGE_PLANE)
    try:
        for start in range(0, len(factor), step):
            channels = slice(start, start + step)
            part = np.multiply(data[:, channels], factor[channels], out[:, channels])
            part += shift[channels]
    finally:
        np.setbufsize(usual)
    return out


def _scale_and_shift(rows: Array, inverse: Array, scale: Array | None, bias: Array | None) -> None:
    """Finish centred rows in place. The parameters have one entry a row."""
    rows *= (inverse if scale is None else inverse * scale)[..., None]
    if bias is not None:
        rows += bias[..., None]


@composite("batch_norm")
def batch_norm_composite(
    x: Term,
    mean: Term,
    variance: Term,
    scale: Term | None,
    bias: Term | None,
    *,
    momentum: float,
    epsilon: float,
    data_format: str,
    **mode: bool,
) -> Terms:
    data = _widened(x)
    if uses_running_statistics(**mode):
        centre, inverse = _widened(mean), pd.rsqrt(_widened(variance) + epsilon)
        factor = inverse * _widened(scale) if scale else inverse
        shift = _widened(bias) - centre * factor if bias else -(centre * factor)
        out = data * _per_channel(factor, x.rank, data_format) + _per_channel(shift, x.rank, data_format)
        return cast(out, x.dtype), mean, variance, centre, inverse
    batch, _, others = split_shape(range(x.rank), data_format)
    centred, centre, spread = _moments(data, [batch, *others])
    centre, spread = _flat(centre), _flat(spread)
    inverse = pd.rsqrt(spread + epsilon)
    out = centred * _per_channel(inverse * _widened(scale) if scale else inverse, x.rank, data_format)
    results = (
        cast(out + _per_channel(bias, x.rank, data_format) if bias else out, x.dtype),
        mean * momentum + cast(centre * (1 - momentum), mean.dtype),
        variance * momentum + cast(spread * (1 - momentum), variance.dtype),
        centre,
        inverse,
    )
    if any(x.shape[axis] not in (None, 1) for axis in (batch, *others)):
        return results
    samples = as_tensor(size_product(dim(x, axis) for axis in (batch, *others)), "int64")
    return tuple(map(_blend, [pd.equal(samples, 1)] * 5, (x, mean, variance, None, None), results))


def _blend(condition: Term, chosen: Term | None, otherwise: Term) -> Term:
    """Return `chosen`, or zeros for None, if the 0-D condition holds."""
    weight = cast(condition, otherwise.dtype)
    rest = otherwise * (1 - weight)
    return rest + chosen * weight if chosen else rest


@infer("layer_norm")
def infer_layer_norm(
    x: TensorType, scale: TensorType | None, bias: TensorType | None, *, begin_norm_axis: int, **_: object
) -> Types:
    if not 1 <= begin_norm_axis < x.rank:
        raise Invalid(f"begin_norm_axis must be from 1 to {x.rank - 1}, found {begin_norm_axis}")
    _check_parameters(x, product(x.shape[begin_norm_axis:]), scale=scale, bias=bias)
    statistic = TensorType(_statistics_dtype(x.dtype), x.shape[:begin_norm_axis])
    return x, statistic, statistic


@kernel("layer_norm")
def layer_norm(
    x: Array, scale: Array | None, bias: Array | None, *, epsilon: float, begin_norm_axis: int
) -> Arrays:
    out, mean, variance, inverse = _standardize_rows(working_array(x), x.shape[:begin_norm_axis], epsilon)
    out *= inverse[..., None]
    if scale is not None and out.size:
        out *= scale
    if bias is not None and out.size:
        out += bias
    return result_array(out.reshape(x.shape), x), mean, variance


@composite("layer_norm")
def layer_norm_composite(
    x: Term, scale: Term | None, bias: Term | None, *, epsilon: float, begin_norm_axis: int
) -> Terms:
    is_last = begin_norm_axis == x.rank - 1
    rows = x if is_last else pd.flatten(x, start_axis=begin_norm_axis, stop_axis=x.rank - 1)
    centred, mean, variance = _moments(_widened(rows), [begin_norm_axis])
    out = centred * pd.rsqrt(variance + epsilon)
    out = out * _widened(scale) if scale else out
    out = cast(out + _widened(bias) if bias else out, x.dtype)
    statistics = (pd.squeeze(statistic, [begin_norm_axis]) for statistic in (mean, variance))
    return out if is_last else reshape_like(out, x), *statistics


@infer("group_norm")
def infer_group_norm(
    x: TensorType,
    scale: TensorType | None,
    bias: TensorType | None,
    *,
    groups: int,
    data_format: str,
    **_: object,
) -> Types:
    require(x.rank >= 2, f"x must have a batch and channels, found {x}")
    expect_choice(data_format, _LAYOUTS, "data_format")
    channels = _check_parameters(x, split_shape(x.shape, data_format)[1], scale=scale, bias=bias)
    if groups < 1 or (channels or 0) % groups:
        raise Invalid(f"groups must divide the {channels or 'number of'} channels, found {groups}")
    statistic = TensorType(_statistics_dtype(x.dtype), (x.shape[0], groups))
    return x, statistic, statistic


def _normalize_groups(
    data: Array, groups: int, scale: Array | None, bias: Array | None, epsilon: float
) -> Arrays:
    batch, channels = data.shape[:2]
    out, mean, variance, inverse = _standardize_rows(data, [batch, groups], epsilon)
    out = out.reshape(batch, channels, math.prod(data.shape[2:]))
    _scale_and_shift(out, inverse.repeat(channels // groups, 1), scale, bias)
    return out.reshape(data.shape), mean, variance, inverse


@kernel("group_norm")
def group_norm(
    x: Array, scale: Array | None, bias: Array | None, *, epsilon: float, groups: int, data_format: str
) -> Arrays:
    out, mean, variance, _ = _normalize_groups(working_array(x, data_format), groups, scale, bias, epsilon)
    return result_array(out, x, data_format), mean, variance


def _affine(x: Term, scale: Term | None, bias: Term | None) -> Term:
    x = x * _per_channel(scale, x.rank) if scale else x
    return x + _per_channel(bias, x.rank) if bias else x


@composite("group_norm")
def group_norm_composite(
    x: Term, scale: Term | None, bias: Term | None, *, epsilon: float, groups: int, data_format: str
) -> Terms:
    data = to_channels_first(_widened(x), data_format)
    batch, channels, *sizes = dims(data)
    rows = pd.reshape(data, [batch, groups, size_product([channels // groups, *sizes])])
    centred, mean, variance = _moments(rows, [2])
    out = _affine(reshape_like(centred * pd.rsqrt(variance + epsilon), data), scale, bias)
    return (
        cast(from_channels_first(out, data_format), x.dtype),
        pd.squeeze(mean, [2]),
        pd.squeeze(variance, [2]),
    )


@infer("instance_norm")
def infer_instance_norm(
    x: TensorType, scale: TensorType | None, bias: TensorType | None, **_: object
) -> Types:
    expect_rank(x, (2, 3, 4, 5))
    channels = _check_parameters(x, x.shape[1], scale=scale, bias=bias)
    statistic = TensorType(_statistics_dtype(x.dtype), (product([x.shape[0], channels]),))
    return x, statistic, statistic


@kernel("instance_norm")
def instance_norm(x: Array, scale: Array | None, bias: Array | None, *, epsilon: float) -> Arrays:
    out, mean, _, inverse = _normalize_groups(working_array(x), x.shape[1], scale, bias, epsilon)
    return result_array(out, x), mean.ravel(), inverse.ravel()


@composite("instance_norm")
def instance_norm_composite(x: Term, scale: Term | None, bias: Term | None, *, epsilon: float) -> Terms:
    data = _widened(x) if x.rank > 2 else pd.unsqueeze(_widened(x), [2])
    centred, mean, variance = _moments(data, range(2, data.rank))
    inverse = pd.rsqrt(variance + epsilon)
    out = _affine(centred * inverse, scale, bias)
    return cast(out if x.rank > 2 else pd.squeeze(out, [2]), x.dtype), _flat(mean), _flat(inverse)


@composite("rms_norm")
def rms_norm(x: Term, scale: Term | None, *, normalized_shape: list[int], epsilon: float) -> Terms:
    """Divide x by its root mean square over the last axes. `invvar` is 1 over that root."""
    expect_float(x.tensor_type)
    first = x.rank - len(normalized_shape)
    require(
        0 < first < x.rank,
        f"normalized_shape must cover some axes of x but not all, found {normalized_shape} for {x.type}",
    )
    shape = tuple(normalized_shape)
    merge_shapes(x.shape[first:], shape, "the last axes of x and normalized_shape")
    if scale:
        expect_float(scale.tensor_type, "scale")
        merge_shapes(scale.shape, shape, "the shape of scale and normalized_shape")
    data, axes = _widened(x), list(range(first, x.rank))
    inverse = pd.rsqrt(pd.mean(data * data, axes, keepdim=True) + epsilon)
    out = data * inverse * cast(scale, data.dtype) if scale else data * inverse
    return cast(out, x.dtype), pd.squeeze(inverse, axes)


# Older layers, which only Paddle's own translator writes in PIR.


@composite("lrn")
def lrn(x: Term, *, n: int, k: float, alpha: float, beta: float, data_format: str) -> Terms:
    """Divide x by a power of `mid_out`, which sums the squares of neighbouring channels."""
    expect_rank(x.tensor_type, 4, "x")
    expect_choice(data_format, ("NCHW", "NHWC", "AnyLayout"), "data_format")
    require(n > 0 and n % 2, f"n must be positive and odd, found {n}")
    axis = 3 if data_format == "NHWC" else 1
    window = [n if at == axis else 1 for at in (1, 2, 3)]
    average = pd.pool3d(
        pd.unsqueeze(x * x, [1]),
        kernel_size=window,
        paddings=[size // 2 for size in window],
        pooling_type="avg",
        exclusive=False,
    )
    middle = pd.scale(pd.squeeze(average, [1]), alpha * n, bias=k)
    return x * pd.pow(middle, y=-beta), middle


@composite("affine_channel")
def affine_channel(x: Term, scale: Term, bias: Term, *, data_layout: str) -> Term:
    require(x.rank >= 2, f"X must have a batch and channels, found {x.type}")
    expect_choice(data_layout, ("NCHW", "NHWC", "AnyLayout"), "data_layout")
    # Here alone, AnyLayout puts the channels last.
    later_axes = x.rank - 2 if data_layout == "NCHW" else 0
    for name, vector in (("Scale", scale), ("Bias", bias)):
        expect_rank(vector.tensor_type, 1, name)
        merge_dims(x.shape[-1 - later_axes], vector.shape[0], f"the channels of X and the length of {name}")
    scale, bias = (pd.reshape(v, [-1, *[1] * later_axes]) if later_axes else v for v in (scale, bias))
    return x * scale + bias
