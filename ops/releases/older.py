"""What legacy ops computed before Paddle 2.6."""

from pirtool.ops.legacy.math import operands
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.releases import Kernel
from pirtool.ops.running.legacy_call import Call, Outputs, Slot, legacy_kernel
from pirtool.ops.shared.releases import (
    average_of_whole_windows,
    old_activation,
    padding_to_fit,
    truncated_division,
)
from pirtool.ops.symbols.shapes import axis_index


@legacy_kernel.older("elementwise_floordiv", "elementwise_mod")
def truncating(op: Call, _: object) -> Term:
    return truncated_division(op.type, *operands(op))


@legacy_kernel.older("hard_swish", "leaky_relu", "relu6", "swish")
def activation(op: Call, _: object) -> Term:
    return old_activation(op)


@legacy_kernel.older("reduce_sum")
def reduce_sum(op: Call, usual: Kernel) -> Outputs | Slot:
    x = op.input("X")
    if x.dtype != "int32" or op.attr("out_dtype"):
        return usual(op)
    axes = [] if op.attr("reduce_all") else op.ints("dim")
    return pd.sum(x, axes, dtype="int32", keepdim=op.attr("keep_dim"))


@legacy_kernel.older("flip")
def flip(op: Call, _: object) -> Term:
    return pd.flip(op.input("X"), axis=op.attr("dims") or op.attr("axis"))


@legacy_kernel.older("roll")
def roll(op: Call, usual: Kernel) -> Outputs | Slot:
    return pd.roll(op.input("X"), op.attr("shifts"), axis=op.attr("dims")) if op.attr("dims") else usual(op)


@legacy_kernel.older("trace")
def trace(op: Call, usual: Kernel) -> Outputs | Slot:
    if (op.attr("axis1"), op.attr("axis2")) != (0, 1):
        return usual(op)
    x = op.input("Input")
    low, high = sorted(axis_index(op.attr(name), x.rank) for name in ("dim1", "dim2"))
    return pd.trace(x, offset=op.attr("offset"), axis1=low, axis2=high)


@legacy_kernel.older("pool2d", "pool3d")
def pool(op: Call, usual: Kernel) -> Outputs | Slot:
    padding = padding_to_fit(op.desc.attrs)
    return average_of_whole_windows(op, padding) if padding else usual(op)
