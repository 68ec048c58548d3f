"""The op stays fused where Paddle's kernel is right, and is taken apart where it is not."""

from typing import Any

from pirtool.ops.errors import warn
from pirtool.ops.families.fused import fused_elemwise_add_activation, paddle_fault
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.target import Target


@forward("fused_elemwise_add_activation")
def fused(op: Source) -> None:
    x, y = op.input("X"), op.input("Y")
    attrs = {name: op.attr(name) for name in ("functor_list", "axis", "scale", "save_intermediate_out")}
    if bias := op.attr("bias"):
        warn(f"fused_elemwise_add_activation: Paddle ignores the bias of {bias:g}, and so does pirtool")
    if paddle_fault(x, y, attrs["functor_list"], attrs["axis"]) is None:
        op.by_table()
        return
    out, intermediate = fused_elemwise_add_activation(x, y, **attrs)
    op.bind("Out", out)
    op.bind("IntermediateOut", intermediate)


@reverse("fused_elemwise_add_activation")
def fused_back(op: Target) -> Any:
    x, y = op.operands()
    return (
        op.decomposed() if paddle_fault(x, y, op.attrs["functor_list"], op.attrs["axis"]) else op.by_table()
    )
