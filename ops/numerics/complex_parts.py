"""What the rules for complex numbers share."""

from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import COMPLEX, TensorType, complex_dtype, real_dtype
from pirtool.ops.symbols.shapes import same_dtype


def expect_complex(x: TensorType, name: str = "x") -> None:
    require(x.dtype in COMPLEX, f"{name} must be complex, found {x}")


def expect_inexact(x: TensorType, name: str = "x") -> None:
    require(x.is_differentiable, f"{name} must be floating-point or complex, found {x}")


def expect_part(x: TensorType, name: str = "x") -> None:
    """For a tensor that will be the real or the imaginary part of a complex one."""
    require(x.dtype in ("float32", "float64"), f"{name} must be float32 or float64, found {x}")


def infer_inexact(x: TensorType, **_: Any) -> TensorType:
    expect_inexact(x)
    return x


def promoted_dtype(x: TensorType, y: TensorType) -> str:
    """The one dtype of two operands. Paddle's kernels convert a float that meets its complex dtype."""
    if x.dtype != y.dtype and real_dtype(x.dtype) == real_dtype(y.dtype):
        return complex_dtype(x.dtype)
    return same_dtype(x, y)
