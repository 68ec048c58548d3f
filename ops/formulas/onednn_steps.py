"""The steps that oneDNN's fused ops add to their main one."""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.formulas.loss_formulas import soft_relu
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST

ACTIVATION = "fuse_activation fuse_alpha fuse_beta"
WINDOW = "strides paddings padding_algorithm dilations groups data_format"
ARITHMETIC = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide"}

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


def activated(
    x: Term, *, fuse_activation: str, fuse_alpha: float, fuse_beta: float, fused_output_scale: float = 1.0
) -> Term:
    if not x.is_float:
        raise Unsupported(f"oneDNN's integer kernels are not supported, found {x.type}")
    if fuse_activation not in _ACTIVATIONS:
        raise Unsupported(f"attribute 'fuse_activation' is not supported as {fuse_activation!r}")
    out = _ACTIVATIONS[fuse_activation](x, fuse_alpha, fuse_beta)
    return out if fused_output_scale == 1 else out * fused_output_scale


def convolved(x: Term, filter: Term, bias: Term | None, residual: Term | None, **window: Any) -> Term:
    require(x.rank in (4, 5), f"the input must have rank 4 or 5, found {x.type}")
    out: Term = emit(f"conv{x.rank - 2}d", x, filter, **window)[0]
    if bias is not None:
        out = out + (
            bias if window["data_format"] in CHANNELS_LAST else pd.reshape(bias, [-1, *[1] * (x.rank - 2)])
        )
    return out if residual is None else out + residual


def reshaped(x: Term, shape: Sequence[int]) -> Term:
    return pd.reshape(x, shape) if shape else x


def transposed(x: Term, perm: Sequence[int]) -> Term:
    return pd.transpose(x, perm=perm) if perm else x


def unsqueezed(x: Term, axes: Sequence[int]) -> Term:
    return pd.unsqueeze(x, sorted(axes)) if axes else x


def softplus(x: Term, beta: float) -> Term:
    require(beta, "beta must not be 0")
    return soft_relu(x * beta) / beta
