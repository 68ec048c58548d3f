"""Small functions from Paddle 1.x that later releases still run."""

from pirtool.ops.core.algebra import as_tensor, cast, dim, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_float, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.axis_terms import positions


@composite("l1_norm")
def l1_norm(x: Term) -> Term:
    expect_float(x.tensor_type)
    return pd.sum(pd.abs(x), [])


@composite("soft_relu")
def soft_relu(x: Term, *, threshold: float) -> Term:
    return pd.log1p(pd.exp(pd.clip(x, -threshold, threshold)))


@composite("add_position_encoding")
def add_position_encoding(x: Term, *, alpha: float, beta: float) -> Term:
    """Sines in the first half of the channels, and cosines in the second."""
    if x.rank == 2:
        raise Unsupported("x must be padded to rank 3, not divided by a LoD")
    expect_rank(x.tensor_type, 3)
    require(not (x.shape[2] or 0) % 2, f"the last dimension must be even, found {x.type}")
    half = dim(x, 2) // 2
    last = as_tensor(half, "float64") - 1.0
    is_alone = cast(pd.logical_not(last), "float64")  # a single frequency is the lowest
    periods = pd.elementwise_pow(10000.0, (positions(half, "float64") + is_alone) / (last + is_alone))
    angles = pd.unsqueeze(positions(dim(x, 1), "float64"), [1]) / periods
    return x * alpha + cast(pd.concat([pd.sin(angles), pd.cos(angles)], 1), x.dtype) * beta


@composite("dequantize_log")
def dequantize_log(x: Term, sizes: Term) -> Term:
    """The sign bit of each code is the number's, and the other seven bits look up its size."""
    require(x.dtype == "int8", f"x must be int8, found {x.type}")
    codes = cast(x, "int32")
    found = pd.gather_nd(pd.reshape(sizes, [-1]), pd.unsqueeze(pd.remainder(codes, 128), [x.rank]))
    return select(pd.less_than(codes, 0), -found, found)
