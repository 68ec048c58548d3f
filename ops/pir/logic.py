"""Comparisons, tests for special values, and logic on truth values and bits."""

from collections.abc import Callable

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.types import INTEGERS, Array, Number, TensorType
from pirtool.ops.definitions.registry import infer, kernel, no_gradient
from pirtool.ops.symbols.shapes import broadcast, merge_shapes, same_dtype

IN_PADDLE_3 = 1e-15
"""The difference below which Paddle 3.3 takes two floats to be equal."""


def _equal(x: Array, y: Array) -> Array:
    is_same: Array = x == y
    return is_same | (np.abs(x - y) < np.float64(IN_PADDLE_3)) if x.dtype.kind == "f" else is_same


_PREDICATES: dict[str, Callable[..., Array]] = {
    "equal": _equal,
    "not_equal": lambda x, y: ~_equal(x, y),
    "less_than": numpy_function("less"),
    "less_equal": numpy_function("less_equal"),
    "greater_than": numpy_function("greater"),
    "greater_equal": numpy_function("greater_equal"),
    "isfinite": numpy_function("isfinite"),
    "isinf": numpy_function("isinf"),
    "isnan": numpy_function("isnan"),
    "logical_and": numpy_function("logical_and"),
    "logical_or": numpy_function("logical_or"),
    "logical_xor": numpy_function("logical_xor"),
    "logical_not": numpy_function("logical_not"),
}
_BITWISE = {
    "bitwise_and": numpy_function("bitwise_and"),
    "bitwise_or": numpy_function("bitwise_or"),
    "bitwise_xor": numpy_function("bitwise_xor"),
    "bitwise_not": numpy_function("invert"),
}
for _name, _function in (_PREDICATES | _BITWISE).items():
    kernel(_name)(_function)


@infer(*_PREDICATES)
def infer_predicate(*operands: TensorType) -> TensorType:
    same_dtype(*operands)
    return TensorType("bool", broadcast(*(x.shape for x in operands)))


@infer(*_BITWISE)
def infer_bitwise(*operands: TensorType) -> TensorType:
    dtype = same_dtype(*operands)
    require(dtype == "bool" or dtype in INTEGERS, f"operands must be integers or bool, found {dtype}")
    return infer_predicate(*operands).with_dtype(dtype)


@infer("equal_all")
def infer_equal_all(x: TensorType, y: TensorType) -> TensorType:
    same_dtype(x, y)
    return TensorType("bool", ())


@kernel("equal_all")
def equal_all(x: Array, y: Array) -> Array:
    return np.array(x.shape == y.shape and _equal(x, y).all())


@infer("isclose")
def infer_isclose(x: TensorType, y: TensorType, *_: Number | None, equal_nan: bool) -> TensorType:
    same_dtype(x, y)
    return TensorType("bool", merge_shapes(x.shape, y.shape))


@kernel("isclose")
def isclose(x: Array, y: Array, rtol: float, atol: float, *, equal_nan: bool) -> Array:
    # Unlike NumPy's, Paddle's formula makes every number close to an infinite y.
    if x.dtype.kind not in "fc":
        x, y = x.astype(np.float64), y.astype(np.float64)
    allowed = (atol + rtol * np.abs(y).astype(np.float64)).astype(x.real.dtype)
    gap = np.abs(x - y)
    close: Array = (x == y) | (gap <= allowed) | (np.abs(gap - allowed) <= IN_PADDLE_3)
    return close | (np.isnan(x) & np.isnan(y)) if equal_nan else close


@infer("allclose")
def infer_allclose(x: TensorType, y: TensorType, *_: Number | None, equal_nan: bool) -> TensorType:
    return infer_isclose(x, y, equal_nan=equal_nan).with_shape(())


@kernel("allclose")
def allclose(x: Array, y: Array, rtol: float, atol: float, *, equal_nan: bool) -> Array:
    return np.array(isclose(x, y, rtol, atol, equal_nan=equal_nan).all())


no_gradient(*_PREDICATES, *_BITWISE, "equal_all", "isclose", "allclose")
