"""Small functions from Paddle 1.x that later releases still run."""

from pirtool.ops.core.algebra import as_tensor, cast, dim, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, infer, kernel, no_gradient
from pirtool.ops.core.shapes import expect_float, expect_integer, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.axis_terms import positions
from pirtool.ops.numerics.indices import check_bounds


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


@infer("lookup_table_dequant")
def infer_lookup_table_dequant(w: TensorType, ids: TensorType, **_: int) -> TensorType:
    require(
        w.dtype == "float32" and w.rank == 2 and (w.shape[1] or 3) > 2,
        f"w must be float32 rows of 3 or more, found {w}",
    )
    expect_integer(ids, "ids")
    require(ids.rank and ids.shape[-1] in (1, None), f"the last dimension of ids must be 1, found {ids}")
    return w.with_shape((*ids.shape[:-1], w.shape[1] and (w.shape[1] - 2) * 4))


@kernel("lookup_table_dequant")
def lookup_table_dequant(w: Array, ids: Array, *, padding_idx: int) -> Array:
    """A row holds its least and its greatest value, and then one byte for each element."""
    is_padding = (ids == padding_idx) & (padding_idx != -1)
    check_bounds(places := np.where(is_padding, 0, ids)[..., 0], len(w), from_end=False)
    low, high, codes = np.split(w[places], [1, 2], -1)
    return np.where(is_padding, 0, np.ascontiguousarray(codes).view(np.uint8) * ((high - low) / 256) + low)


no_gradient("lookup_table_dequant")
