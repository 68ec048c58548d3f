"""Ops that draw random numbers.

Draws are made in float64 whatever the dtype, so that a widened program sees the same numbers.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, cast
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import expect_choice, expect_float, expect_integer
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import FLOATS, Array, Dim, Number, TensorType, show_shape

UPSCALE, DOWNGRADE = "upscale_in_train", "downgrade_in_infer"
_COMPLEX = ("complex64", "complex128")


def seeded_generator(purpose: str, shape: Sequence[int], seed: int) -> "np.random.Generator":
    """As in Paddle, an op with a seed of its own draws the same numbers every time."""
    return np.random.default_rng(seed % 2**32) if seed else current_runtime().generator(purpose, shape)


def _drawn_type(shape: list[Dim], dtype: str, dtypes: Sequence[str]) -> TensorType:
    expect_choice(dtype, dtypes, "dtype")
    require(
        all(n is None or n >= 0 for n in shape), f"the shape must not be negative, found {show_shape(shape)}"
    )
    return TensorType(dtype, tuple(shape))


@infer("uniform", "gaussian")
def infer_floats(shape: list[Dim], *bounds: Number | None, dtype: str, **_: Any) -> TensorType:
    return _drawn_type(shape, dtype, [*sorted(FLOATS), *_COMPLEX])


def _numbers(draw: Callable[[list[int]], Any], shape: list[int], dtype: str) -> Array:
    """Complex ones are drawn as pairs, as their translation for Paddle 2.6 draws them."""
    return np.asarray(draw([*shape, 2]) @ np.array([1, 1j]) if dtype in _COMPLEX else draw(shape), dtype)


@kernel("uniform")
def uniform(shape: list[int], low: Number, high: Number, *, dtype: str, seed: int, **_: Any) -> Array:
    def draw(sizes: list[int]) -> Any:
        return low + (high - low) * seeded_generator("uniform", sizes, seed).random(sizes)

    return _numbers(draw, shape, dtype)


@kernel("gaussian")
def gaussian(shape: list[int], *, mean: float, std: float, dtype: str, seed: int, **_: Any) -> Array:
    spread = std * 0.5**0.5 if dtype in _COMPLEX else std  # the two parts share the variance

    def draw(sizes: list[int]) -> Any:
        return mean + spread * seeded_generator("gaussian", sizes, seed).standard_normal(sizes)

    return _numbers(draw, shape, dtype)


@infer("randint")
def infer_randint(shape: list[Dim], *, low: int, high: int, dtype: str, **_: Any) -> TensorType:
    require(low < high, f"low must be below high, found {low} and {high}")
    return _drawn_type(shape, dtype, ["int32", "int64"])


@kernel("randint")
def randint(shape: list[int], *, low: int, high: int, dtype: str, **_: Any) -> Array:
    return np.asarray(current_runtime().generator("randint", shape).integers(low, high, shape), dtype)


@infer("dropout")
def infer_dropout(
    x: TensorType, seed_tensor: TensorType | None, p: Number | None, *, mode: str, **_: Any
) -> tuple[TensorType, TensorType]:
    expect_float(x)
    expect_choice(mode, (UPSCALE, DOWNGRADE), "the implementation")
    require(p is None or 0 <= p <= 1, f"the probability must be from 0 to 1, found {p}")
    if seed_tensor is not None:
        expect_integer(seed_tensor, "the seed")
        require(seed_tensor.size in (1, None), f"the seed must be one number, found {seed_tensor}")
    return x, x.with_dtype("uint8")


@kernel("dropout")
def dropout(
    x: Array, seed_tensor: Array | None, p: float, *, is_test: bool, mode: str, seed: int, fix_seed: bool
) -> tuple[Array, Array]:
    if is_test:
        return x if mode == UPSCALE else x * x.dtype.type(1 - p), np.broadcast_to(np.uint8(1), x.shape)
    seed = seed_tensor.item() if seed_tensor is not None else seed if fix_seed else 0
    kept = np.asarray(seeded_generator("dropout", x.shape, seed).random(x.shape) >= p)
    survivors = x / x.dtype.type(1 - p) if mode == UPSCALE and p < 1 else x
    return np.where(kept, survivors, x.dtype.type(0)), kept.astype(np.uint8)


@gradient("dropout")
def dropout_grad(
    g: Term,
    out: list[Term],
    x: Term,
    seed_tensor: Term | None,
    p: Scalar,
    *,
    is_test: bool,
    mode: str,
    **_: Any,
) -> Gradients:
    keep = 1.0 - (as_tensor(p, g.dtype) if isinstance(p, Term) else p)
    if is_test:
        return g if mode == UPSCALE else g * keep, None, None
    masked = g * cast(out[1], g.dtype)
    if mode == DOWNGRADE:
        return masked, None, None
    # Where nothing is kept the mask is all zeros, and any divisor but 0 will do.
    divisor = keep + cast(pd.logical_not(keep), g.dtype) if isinstance(keep, Term) else keep or 1.0
    return masked / divisor, None, None


no_gradient("uniform", "gaussian", "randint")
