"""Translates the ops that computed something else before Paddle 2.6."""

from dataclasses import replace

from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.shared.releases import (
    average_of_whole_windows,
    old_activation,
    padding_to_fit,
    truncated_division,
)
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.releases import Handler


@forward.older("elementwise_floordiv", "elementwise_mod")
def truncating(op: LegacyOp, _: object) -> None:
    op.bind("Out", truncated_division(op.type, *aligned(op.input("X"), op.input("Y"), op.attr("axis"))))


@forward.older("hard_swish", "leaky_relu", "relu6", "swish")
def activation(op: LegacyOp, _: object) -> None:
    op.bind("Out", old_activation(op))


@forward.older("reduce_sum")
def reduce_sum(op: LegacyOp, usual: Handler) -> None:
    if op.input("X").dtype == "int32" and not op.attr("out_dtype"):
        op.by_table(dtype="int32", **({"axis": []} if op.attr("reduce_all") else {}))
    else:
        usual(op)


@forward.older("flip", "roll", "trace")
def with_renamed_axes(op: LegacyOp, usual: Handler) -> None:
    """Translate with the later names of the axes. Builds between 1.8 and 2.0 may use either."""
    attrs = dict(op.desc.attrs)
    if op.type != "trace":
        attrs["axis"] = op.attr("dims") or op.attr("axis")
    elif (op.attr("axis1"), op.attr("axis2")) == (0, 1):
        attrs |= {"axis1": op.attr("dim1"), "axis2": op.attr("dim2")}
    op.desc = replace(op.desc, attrs=attrs)
    usual(op)


@forward.older("pool2d", "pool3d")
def pool(op: LegacyOp, usual: Handler) -> None:
    if padding := padding_to_fit(op.desc.attrs):
        op.bind("Out", average_of_whole_windows(op, padding))
    else:
        usual(op)
