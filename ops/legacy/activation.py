"""Activations, as in `paddle.nn.functional.activation`."""

from pirtool.ops.core.errors import warn
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import settings
from pirtool.ops.running.legacy_call import Call, legacy_kernel


@legacy_kernel("celu", "elu", "gelu", "logsigmoid", "maxout", "prelu", "relu", "selu", "sigmoid", "silu")
@legacy_kernel("soft_relu", "softplus", "softsign", "stanh", "tanh_shrink", "thresholded_relu")
@legacy_kernel("softmax", "log_softmax")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs), **settings(op))


@legacy_kernel("hard_sigmoid")
def hard_sigmoid(op: Call) -> Term:
    return pd.hardsigmoid(op.input("X"), **settings(op))


@legacy_kernel("brelu")
def brelu(op: Call) -> Term:
    return pd.hardtanh(op.input("X"), t_min=op.attr("t_min"), t_max=op.attr("t_max"))


@legacy_kernel("hard_shrink")
def hard_shrink(op: Call) -> Term:
    x = op.input("X")
    return x * pd.cast(pd.greater_than(pd.abs(x), op.attr("threshold")), dtype=x.dtype)


def _expect_built_in(op: Call, **built_in: float) -> None:
    """Warn of attributes that differ from the values built into Paddle 2.6's kernel."""
    for name, used in built_in.items():
        if op.attr(name) != used:
            warn(f"{op.type} has {name} = {op.attr(name):g}, but Paddle 2.6 and pirtool use {used:g}")


@legacy_kernel("hard_swish")
def hard_swish(op: Call) -> Term:
    _expect_built_in(op, threshold=6, scale=6, offset=3)
    return pd.hardswish(op.input("X"))


@legacy_kernel("relu6")
def relu6(op: Call) -> Term:
    _expect_built_in(op, threshold=6)
    return pd.relu6(op.input("X"))


@legacy_kernel("swish")
def swish(op: Call) -> Term:
    _expect_built_in(op, beta=1)
    return pd.swish(op.input("X"))


@legacy_kernel("leaky_relu")
def leaky_relu(op: Call) -> Term:
    return pd.leaky_relu(op.input("X"), negative_slope=op.attr("alpha"))


@legacy_kernel("mish")
def mish(op: Call) -> Term:
    return pd.mish(op.input("X"), **{"lambda": op.attr("threshold")})


@legacy_kernel("softshrink")
def softshrink(op: Call) -> Term:
    return pd.softshrink(op.input("X"), threshold=op.attr("lambda"))
