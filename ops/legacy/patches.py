"""The windows of an image as columns, and back."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


def _window(op: Call) -> dict[str, Any]:
    return {name: op.attr(name) for name in ("kernel_sizes", "strides", "paddings", "dilations")}


@legacy_kernel("unfold")
def unfold(op: Call) -> Term:
    return pd.unfold(op.input("X"), **_window(op))


@legacy_kernel("fold")
def fold(op: Call) -> Term:
    return pd.fold(op.input("X"), output_sizes=op.attr("output_sizes"), **_window(op))
