"""Activations, as in `paddle.nn.functional.activation`."""

from pirtool.ops.core.errors import warn
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Call, legacy_kernel

# Activations that work element by element, and maxout.


@legacy_kernel("celu", "elu", "gelu", "logsigmoid", "maxout", "relu", "selu", "sigmoid", "silu", "softplus")
@legacy_kernel("softsign", "stanh", "tanh_shrink", "thresholded_relu")
def same_names(op: Call) -> Term:
    out: Term = emit(op.type, op.input("X"), **{name: op.attr(name) for name in op.schema.attrs})[0]
    return out


@legacy_kernel("brelu")
def brelu(op: Call) -> Term:
    return pd.hardtanh(op.input("X"), t_min=op.attr("t_min"), t_max=op.attr("t_max"))


@legacy_kernel("hard_shrink")
def hard_shrink(op: Call) -> Term:
    x = op.input("X")
    return x * pd.cast(pd.greater_than(pd.abs(x), op.attr("threshold")), dtype=x.dtype)


@legacy_kernel("hard_sigmoid")
def hard_sigmoid(op: Call) -> Term:
    return pd.hardsigmoid(op.input("X"), slope=op.attr("slope"), offset=op.attr("offset"))


def _expect_built_in(op: Call, **built_in: float) -> None:
    """Paddle 2.6's kernel has these values built in, whatever the attributes say."""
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


@legacy_kernel("prelu")
def prelu(op: Call) -> Term:
    return pd.prelu(
        op.input("X"), op.input("Alpha"), mode=op.attr("mode"), data_format=op.attr("data_format")
    )


@legacy_kernel("softshrink")
def softshrink(op: Call) -> Term:
    return pd.softshrink(op.input("X"), threshold=op.attr("lambda"))


# Softmax and its logarithm.


@legacy_kernel("softmax")
def softmax(op: Call) -> Term:
    return pd.softmax(op.input("X"), axis=op.attr("axis"))


@legacy_kernel("log_softmax")
def log_softmax(op: Call) -> Term:
    return pd.log_softmax(op.input("X"), axis=op.attr("axis"))
