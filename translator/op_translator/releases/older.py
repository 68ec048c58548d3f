"""Translates the ops that computed something else before Paddle 2.6."""

from dataclasses import replace
from typing import Any

from pirtool.ops.formulas import old_activations
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.formulas.old_pooling import average_of_whole_windows, padding_to_fit
from pirtool.ops.formulas.truncation import truncated_quotient, truncated_remainder
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward.older("elementwise_floordiv", "elementwise_mod")
def truncating(op: LegacyOp, _: Any) -> None:
    divide = truncated_remainder if op.type == "elementwise_mod" else truncated_quotient
    op.bind("Out", divide(*aligned(op.input("X"), op.input("Y"), op.attr("axis"))))


@forward.older("hard_swish", "leaky_relu", "relu6", "swish")
def activation(op: LegacyOp, _: Any) -> None:
    attrs = {name: op.attr(name) for name in op.schema.attrs}
    op.bind("Out", getattr(old_activations, op.type)(op.input("X"), **attrs))


@forward.older("reduce_sum")
def reduce_sum(op: LegacyOp, usual: Any) -> None:
    if op.input("X").dtype == "int32" and not op.attr("out_dtype"):
        op.by_table(dtype="int32", **({"axis": []} if op.attr("reduce_all") else {}))
    else:
        usual(op)


@forward.older("flip", "roll", "trace")
def with_renamed_axes(op: LegacyOp, usual: Any) -> None:
    """Development builds between 1.8 and 2.0 may use either name."""
    attrs = dict(op.desc.attrs)
    if op.type != "trace":
        attrs["axis"] = op.attr("dims") or op.attr("axis")
    elif (op.attr("axis1"), op.attr("axis2")) == (0, 1):
        attrs |= {"axis1": op.attr("dim1"), "axis2": op.attr("dim2")}
    op.desc = replace(op.desc, attrs=attrs)
    (usual or LegacyOp.by_table)(op)


@forward.older("pool2d", "pool3d")
def pool(op: LegacyOp, usual: Any) -> None:
    if padding := padding_to_fit(op.desc.attrs):
        op.bind("Out", average_of_whole_windows(op.input("X"), padding, op.desc.attrs))
    else:
        usual(op)
