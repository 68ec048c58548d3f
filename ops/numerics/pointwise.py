"""Cache-friendly evaluation of pointwise kernels, and a fast `erf`."""

import functools
from collections.abc import Callable, Sequence

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array

# Elements in a block: with a few temporaries it stays in the second-level cache.
BLOCK = 2**15

# erf(x) = tanh(x * P(x^2)), lowest power first. P is a minimax fit on [0, 4] with a relative error
# in erf of 1e-7. Beyond 4, x * P(x^2) stays above 9.4, where a float32 tanh is 1.
ERF_AS_TANH = (
    1.128379274,
    0.1027690559,
    -1.91830912e-4,
    -6.197845806e-4,
    8.763730321e-5,
    -5.668472406e-6,
    1.418520759e-7,
)


def blockwise(fill: Callable[..., object]) -> Callable[..., Array]:
    """Make a kernel of `fill(x, out, **attrs)`, which writes one flat block of the result.

    A formula of several steps then reads and writes main memory once. Blocks of float16 come as
    float32, and a 0-D tensor as one element, which NumPy 1 does not widen beside a Python number.
    """

    @functools.wraps(fill)
    def run(x: Array, **attrs: object) -> Array:
        result = np.empty_like(x)
        working = np.promote_types(x.dtype, np.float32) if x.dtype.kind == "f" else x.dtype
        with np.nditer(
            [x, result],
            flags=["external_loop", "buffered", "zerosize_ok"],
            op_flags=[["readonly"], ["writeonly"]],
            op_dtypes=[working, working],
            casting="same_kind",
            buffersize=BLOCK,
        ) as blocks:
            for block, out in blocks:
                fill(block, out, **attrs)
        return result

    return run


def tanh_of_odd_polynomial(x: Array, out: Array, coefficients: Sequence[float]) -> None:
    """Write tanh(c0 x + c1 x^3 + ...), for two coefficients or more."""
    squared = x * x
    np.multiply(squared, coefficients[-1], out=out)
    for coefficient in coefficients[-2:0:-1]:
        out += coefficient
        out *= squared
    out += coefficients[0]
    out *= x
    np.tanh(out, out=out)


def erf_into(x: Array, out: Array) -> None:
    if x.dtype == np.float32:
        tanh_of_odd_polynomial(x, out, ERF_AS_TANH)  # several times as fast as SciPy's
    else:
        from scipy.special import erf

        erf(x, out=out)
