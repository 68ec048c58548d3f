"""Constants, copies, casts and shapes."""

import math
from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, cast, reshape_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.terms import Ints, Scalar, Term, pd
from pirtool.ops.core.types import DTYPES, MAX_KNOWN, Array, Dim, Number, TensorType, Type, to_float32

_EXACT_IN_FLOAT32 = 2**24
_PLAIN_CONVERSIONS: dict[str, Callable[[Number], Number]] = {
    "float32": to_float32,
    "float64": float,
    "int32": int,
    "int64": int,
}


def converted(numbers: Any, dtype: Any) -> Array:
    """Numbers as a C++ cast would give them: a fraction is cut off, and an integer wraps."""
    if type(numbers) is float and np.dtype(dtype).kind == "f":
        return np.array(numbers, dtype)
    given = np.asarray(numbers)
    return (given if np.dtype(dtype).kind in "cb" else given.real).astype(dtype)


def _filled_type(shape: list[Dim], dtype: str | None) -> TensorType:
    require(all(dim is None or dim >= 0 for dim in shape), f"the shape must not be negative, found {shape}")
    require(dtype, "the dtype must be set")
    return TensorType(str(dtype), tuple(shape))


@infer("full")
def infer_full(*, shape: list[Dim], value: Number, dtype: str | None, **_: Any) -> TensorType:
    type = _filled_type(shape, dtype)
    if type.size is None or type.size > MAX_KNOWN or type.rank > 2 or dtype == "bfloat16":
        return type
    return TensorType(type.dtype, type.shape, (_element(value, type.dtype),) * type.size)


def _element(value: Number, dtype: str) -> Number | None:
    """What `converted` gives, or None for NaN. The common cases spare a translation the import of NumPy."""
    if not isinstance(value, complex) and abs(value) <= _EXACT_IN_FLOAT32 and dtype in _PLAIN_CONVERSIONS:
        return _PLAIN_CONVERSIONS[dtype](value)
    with np.errstate(all="ignore"):
        element: Number = converted(value, dtype).item()
    return element if element == element else None


@kernel("full")
def full(*, shape: list[int], value: Number, dtype: str, **_: Any) -> Array:
    return np.full(shape, converted(value, dtype))


@infer("full_with_tensor")
def infer_full_with_tensor(value: TensorType, shape: list[Dim], *, dtype: str | None) -> TensorType:
    require(value.size in (1, None), f"the value must be one number, found {value}")
    return _filled_type(shape, dtype)


@kernel("full_with_tensor")
def full_with_tensor(value: Array, shape: list[int], *, dtype: str) -> Array:
    return np.full(shape, value.reshape(()).astype(dtype))


@gradient("full_with_tensor")
def full_with_tensor_grad(g: Term, out: Term, value: Term, shape: Ints, **_: Any) -> Gradients:
    return reshape_like(pd.sum(g, []), value), None


@infer("full_int_array")
def infer_full_int_array(*, value: list[int], dtype: str | None, **_: Any) -> TensorType:
    return TensorType(dtype or "int64", (len(value),), tuple(value))


@kernel("full_int_array")
def full_int_array(*, value: list[int], dtype: str | None, **_: Any) -> Array:
    return converted(value, dtype or "int64")


@infer("full_like")
def infer_full_like(x: TensorType, value: Number | None, *, dtype: str | None, **_: Any) -> TensorType:
    return x.with_dtype(dtype or x.dtype)


@kernel("full_like")
def full_like(x: Array, value: Number, *, dtype: str | None, **_: Any) -> Array:
    return np.full(x.shape, converted(value, dtype or x.dtype))


@gradient("full_like")
def full_like_grad(g: Term, out: Term, x: Term, value: Scalar, **_: Any) -> Gradients:
    return None, reshape_like(pd.sum(g, []), value) if isinstance(value, Term) else None


@infer("assign_value")
def infer_assign_value(*, shape: list[int], dtype: str | None, values: list[Number], **_: Any) -> TensorType:
    require(math.prod(shape) == len(values), f"{len(values)} values do not fill shape {shape}")
    return _filled_type(list(shape), dtype)


@kernel("assign_value")
def assign_value(*, shape: list[int], dtype: str, values: list[Number], **_: Any) -> Array:
    return converted(values, dtype).reshape(shape)


@composite("assign_value_")
def assign_value_in_place(output: Term, **attrs: Any) -> Term:
    return pd.assign_value(**attrs)


@infer("assign")
def infer_assign(x: Type) -> Type:
    return x


@kernel("assign")
def assign(x: Array) -> Array:
    return x


@gradient("assign")
def assign_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (g,)


@composite("assign_out_")
def assign_out(x: Term, output: Term) -> Term:
    return pd.assign(x)


@infer("cast")
def infer_cast(x: TensorType, *, dtype: str | None) -> TensorType:
    require(dtype, "the dtype must be set")
    return x.with_dtype(str(dtype))


@kernel("cast")
def cast_kernel(x: Array, *, dtype: str) -> Array:
    drops_imaginary_part = x.dtype.kind == "c" and DTYPES[dtype].kind not in ("complex", "bool")
    return (x.real if drops_imaginary_part else x).astype(dtype, copy=False)


@gradient("cast")
def cast_grad(g: Term, out: Term, x: Term, **_: Any) -> Gradients:
    return (cast(g, x.dtype),)


@infer("scale")
def infer_scale(x: TensorType, scale: Number | None, **_: Any) -> TensorType:
    return x


@kernel("scale")
def scale(x: Array, scale: Number, *, bias: float, bias_after_scale: bool) -> Array:
    # Paddle casts both numbers to the tensor's dtype first, so an integer times 0.5 is 0.
    if not bias:
        return x if scale == 1 else np.asarray(x * converted(scale, x.dtype))
    factor, offset = converted(scale, x.dtype), converted(bias, x.dtype)
    return np.asarray(x * factor + offset if bias_after_scale else (x + offset) * factor)


@gradient("scale")
def scale_grad(
    g: Term, out: Term, x: Term, scale: Scalar, *, bias: float, bias_after_scale: bool
) -> Gradients:
    if not isinstance(scale, Term):
        return pd.scale(g, scale), None
    scaled = x if bias_after_scale else x + bias
    return g * as_tensor(scale, g.dtype), reshape_like(pd.sum(g * scaled, []), scale)


@infer("shape")
def infer_shape(x: TensorType) -> TensorType:
    return TensorType("int32", (x.rank,), x.shape)


@kernel("shape")
def shape(x: Array) -> Array:
    return np.array(x.shape, np.int32)


@infer("shape64")
def infer_shape64(x: TensorType) -> TensorType:
    return TensorType("int64", (x.rank,), x.shape)


@kernel("shape64")
def shape64(x: Array) -> Array:
    return np.array(x.shape, np.int64)


@composite("shape64")
def shape64_from_shape(x: Term) -> Term:
    return pd.cast(pd.shape(x), dtype="int64")


no_gradient("full", "full_int_array", "assign_value", "shape", "shape64")
