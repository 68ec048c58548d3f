"""bfloat16 at run time. NumPy gets the dtype from ml_dtypes, and kernels never see it.

An op on bfloat16 is computed in float32, and its results are rounded. Outside pirtool, as in Paddle's own
Python API, such a tensor is an array of uint16 that holds its bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, Type, VectorType

NAME = "bfloat16"


def numpy_dtype(name: str) -> "np.dtype[Any]":
    """`np.dtype(name)` for every dtype that Paddle has."""
    if name == NAME:
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype
    return np.dtype(name)


def from_outside(array: Array, dtype: str) -> Array:
    """An array given for a tensor that is declared `dtype`, with the bits of a bfloat16 read as such."""
    return array.view(numpy_dtype(NAME)) if dtype == NAME and array.dtype == np.uint16 else array


def to_outside(array: Array) -> Array:
    """A result as a file or Paddle takes it."""
    return array.view(np.uint16) if array.dtype.name == NAME else array


def widened(data: Any) -> Any:
    """The same numbers in a dtype that all of NumPy and SciPy knows."""
    if isinstance(data, list):
        return list(map(widened, data))
    # Only bfloat16 is of the kind V, which is quicker to ask for than the name.
    return data.astype(np.float32) if isinstance(data, np.ndarray) and data.dtype.kind == "V" else data


def is_among(types: Sequence[Type | None]) -> bool:
    for type in types:
        if is_among(type.members) if isinstance(type, VectorType) else getattr(type, "dtype", None) == NAME:
            return True
    return False


def run_widened(
    kernel: Callable[..., Any], arguments: list[Any], attrs: dict[str, Any], results: Sequence[Type | None]
) -> Any:
    """What a kernel returns for operands or results in bfloat16. `results` are the inferred types."""
    numpy_dtype(NAME)
    if not all(isinstance(type, TensorType | VectorType | None) for type in results):
        return kernel(*arguments, **attrs)  # a tensor array keeps its elements as they are
    wide = {name: "float32" if value == NAME and "dtype" in name else value for name, value in attrs.items()}
    returned = kernel(*widened(arguments), **wide)
    if isinstance(returned, tuple):
        return tuple(map(_rounded, returned, results))
    return _rounded(returned, results[0])


def _rounded(data: Any, type: Type | None) -> Any:
    if isinstance(type, VectorType):
        return list(map(_rounded, data, type.members))
    is_narrow = isinstance(type, TensorType) and type.dtype == NAME and data is not None
    return np.asarray(data).astype(numpy_dtype(NAME)) if is_narrow else data
