"""Activations whose attributes or kinks differ between the IRs."""

from pirtool.ops.core.errors import warn
from pirtool.ops.core.lazy import np
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.op_translator.handlers.math import keeping_digits
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

reverse("leaky_relu", "softplus")(keeping_digits)


@forward("hard_swish", "relu6", "swish")
def with_obsolete_attributes(op: LegacyOp) -> None:
    for name, attribute in op.schema.attrs.items():
        if (value := op.attr(name)) != attribute.default:
            warn(f"{op.type} has {name} = {value:g}, but Paddle 2.6 and pirtool use {attribute.default:g}")
    op.by_table()


# The legacy op keeps |x| > threshold, and the PIR op |x| >= threshold. In float32 the neighbouring
# threshold makes up for that, and the op stays one op.


def _neighbour(threshold: float, towards: float) -> float:
    return float(np.nextafter(np.float32(threshold), np.float32(towards)))


@forward("hard_shrink")
def hard_shrink(op: LegacyOp) -> None:
    x, threshold = op.input("X"), op.attr("threshold")
    if x.dtype == "float32":
        op.by_table(threshold=_neighbour(threshold, np.inf))
    else:
        op.bind("Out", select(pd.less_equal(pd.abs(x), threshold), 0.0, x))


@reverse("hardshrink")
def hardshrink_back(op: PirOp) -> tuple[Term, ...]:
    x: Term = op.operand("x")
    if x.dtype == "float32":
        return op.by_table(threshold=_neighbour(op.attrs["threshold"], -np.inf))
    return op.decomposed()


@reverse("thresholded_relu")
def thresholded_relu_back(op: PirOp) -> tuple[Term, ...]:
    return op.decomposed() if op.attrs["value"] else op.by_table()
