"""oneDNN's fused ops and the statistics of click-through models, in plain ops."""

from collections.abc import Callable, Sequence

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.notation.algebra import as_tensor, cast, dim, ones_like
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import part, positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST
from pirtool.ops.pir.incubate import (
    ADD,
    check_functors,
    forward_functors,
    gradient_fault,
    paddle_fault,
    pulled_back,
    warn_of_fault,
)
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import expect_rank, merge_dims

# The fused addition and its gradient op have kernels of their own, which share only these with translation.
__all__ = [
    "ADD",
    "check_functors",
    "forward_functors",
    "gradient_fault",
    "paddle_fault",
    "pulled_back",
    "warn_of_fault",
]


# What Paddle's passes for oneDNN write. Paddle 3 fuses the parts again when it loads the model.

_ARITHMETIC = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide"}

# oneDNN reads alpha and beta for more functions than Paddle's own ops have settings for.
_ACTIVATIONS: dict[str, Callable[[Term, float, float], Term]] = {
    "": lambda x, *_: x,
    **dict.fromkeys(
        ("relu", "leaky_relu"), lambda x, a, _: pd.leaky_relu(x, negative_slope=a) if a else pd.relu(x)
    ),
    **dict.fromkeys(("clip", "relu6"), lambda x, a, b: pd.clip(x, a, b)),
    **dict.fromkeys(("gelu", "gelu_erf"), lambda x, *_: pd.gelu(x)),
    "gelu_tanh": lambda x, *_: pd.gelu(x, approximate=True),
    "hard_sigmoid": lambda x, a, b: pd.hardsigmoid(x, slope=a, offset=b),
    "hard_swish": lambda x, a, b: x * pd.hardsigmoid(x, slope=a, offset=b),
    "swish": lambda x, a, _: x * pd.sigmoid(x * a),
    "abs": lambda x, *_: pd.abs(x),
    "mish": lambda x, *_: pd.mish(x),
    "sigmoid": lambda x, *_: pd.sigmoid(x),
    "sqrt": lambda x, *_: pd.sqrt(x),
    "tanh": lambda x, *_: pd.tanh(x),
}


def _activated(op: LegacyView, x: Term) -> Term:
    """Apply the op's fused activation, and its output scale if it has one."""
    name, alpha, beta = map(op.attr, ("fuse_activation", "fuse_alpha", "fuse_beta"))
    scale = op.attr("fused_output_scale") if "fused_output_scale" in op.schema.attrs else 1
    if not x.is_float:
        raise Unsupported(f"oneDNN's integer kernels are not supported, found {x.type}")
    if name not in _ACTIVATIONS:
        raise Unsupported(f"attribute 'fuse_activation' is not supported as {name!r}")
    out = _ACTIVATIONS[name](x, alpha, beta)
    return out if scale == 1 else out * scale


def _reshaped(x: Term, shape: Sequence[int]) -> Term:
    return pd.reshape(x, shape) if shape else x


def _transposed(x: Term, perm: Sequence[int]) -> Term:
    return pd.transpose(x, perm=perm) if perm else x


def _unsqueezed(x: Term, axes: Sequence[int]) -> Term:
    return pd.unsqueeze(x, sorted(axes)) if axes else x


@shared_formula("fused_conv2d", "fused_conv3d")
def fused_conv(op: LegacyView) -> Term:
    x, filter, bias = op.input("Input"), op.input("Filter"), op.optional("Bias")
    residual = op.input("ResidualData") if op.attr("fuse_residual_connection") else None
    window = attrs_of(op, "strides paddings padding_algorithm dilations groups data_format")
    require(x.rank in (4, 5), f"the input must have rank 4 or 5, found {x.type}")
    out = emit(f"conv{x.rank - 2}d", x, filter, **window)[0]
    if bias is not None:
        is_last = window["data_format"] in CHANNELS_LAST
        out = out + (bias if is_last else pd.reshape(bias, [-1, *[1] * (x.rank - 2)]))
    return _activated(op, out if residual is None else out + residual)


@shared_formula(*(f"fused_elementwise_{name}" for name in _ARITHMETIC))
def fused_elementwise(op: LegacyView) -> Term:
    (out,) = emit(_ARITHMETIC[op.type[-3:]], *aligned(op.input("X"), op.input("Y"), op.attr("axis")))
    return _unsqueezed(_activated(op, out), op.attr("fused_unsqueeze2_axes"))


@shared_formula("fused_matmul")
def fused_matmul(op: LegacyView) -> Term:
    def factor(slot: str) -> Term:
        shaped = _reshaped(op.input(slot), op.attr(f"fused_reshape_{slot}"))
        return _transposed(shaped, op.attr(f"fused_transpose_{slot}"))

    out = pd.matmul(factor("X"), factor("Y"), **attrs_of(op, transpose_x="trans_x", transpose_y="trans_y"))
    out = out * op.attr("matmul_alpha")
    if residual := op.optional("ResidualData"):
        out = out + residual
    out = _transposed(_activated(op, out), op.attr("fused_transpose_Out"))
    return _reshaped(out, op.attr("fused_reshape_Out"))


@shared_formula("fused_softplus")
def fused_softplus(op: LegacyView) -> Term:
    x, beta = op.input("X"), op.attr("beta")
    require(beta, "beta must not be 0")
    return _activated(op, -pd.logsigmoid(-(x * beta)) / beta)


@shared_formula("fused_transpose")
def fused_transpose(op: LegacyView) -> Term:
    x, dropped, added = op.input("X"), op.attr("fused_squeeze2_axes"), op.attr("fused_unsqueeze2_axes")
    out = pd.transpose(pd.squeeze(x, dropped) if dropped else x, perm=op.attr("axis"))
    return _unsqueezed(out, added) if added else _reshaped(out, op.attr("fused_reshape2_shape"))


# `data_norm` has no PIR op. Its gradient op and that of `cvm` carry statistics, so no rule derives them.

_NEVER_SHOWN = 1e-7


@shared_formula("data_norm")
def data_norm(op: LegacyView) -> Outputs:
    """Normalise by sums over all the data seen."""
    x, size, total, squares = map(op.input, ("X", "BatchSize", "BatchSum", "BatchSquareSum"))
    expect_rank(x.tensor_type, 2, "X")
    means, scales = total / size, pd.sqrt(size / squares)
    y = (x - means) * scales
    if op.attr("enable_scale_and_shift"):
        y = y * op.input("scale_w") + op.input("bias")
    # Each slot of that many columns starts with its shows, and is zeros if it has none.
    if (slot_dim := op.attr("slot_dim")) > 0:
        require(not (x.shape[1] or 0) % slot_dim, f"slot_dim {slot_dim} must divide the columns of {x.type}")
        shows = pd.index_select(x, positions(dim(x, 1)) // slot_dim * slot_dim, axis=1)
        y = y * cast(pd.greater_equal(pd.abs(shows), _NEVER_SHOWN), x.dtype)
    return {"Y": y, "Means": means, "Scales": scales}


@shared_formula("data_norm_grad")
def data_norm_grad(op: LegacyView) -> Outputs:
    x, g, means, scales = map(op.input, ("X", "Y@GRAD", "Means", "Scales"))
    gain = op.input("scale_w") if op.attr("enable_scale_and_shift") else None
    count, centred = as_tensor(dim(x, 0), x.dtype), x - means
    return {
        "X@GRAD": g * scales if gain is None else g * scales * gain,
        "BatchSize@GRAD": ones_like(means) * count,
        "BatchSum@GRAD": pd.sum(x, [0]),
        "BatchSquareSum@GRAD": pd.sum(pd.square(centred), [0]) + count * op.attr("epsilon"),
        "scale_w@GRAD": pd.sum(g * centred, [0]) * scales,
        "bias@GRAD": pd.sum(g, [0]),
    }


@shared_formula("cvm_grad")
def cvm_grad(op: LegacyView) -> Outputs:
    counts, g = op.input("CVM"), op.input("Y@GRAD")
    merge_dims(counts.shape[0], g.shape[0], "the rows of CVM and of X")
    return {"X@GRAD": pd.concat([counts, part(g, 1, 2, dim(g, 1)) if op.attr("use_cvm") else g], 1)}
