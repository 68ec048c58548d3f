"""Pooling and unpooling, as in `paddle.nn.functional.pooling`."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Maximum and average pooling.


_WINDOW = "strides paddings global_pooling adaptive"
_POOLING = f"{_WINDOW} ceil_mode exclusive data_format pooling_type padding_algorithm"


@legacy_kernel("pool2d")
def pool2d(op: Call) -> Term:
    return pd.pool2d(op.input("X"), op.attr("ksize"), **attrs_of(op, _POOLING))


@legacy_kernel("pool3d")
def pool3d(op: Call) -> Term:
    return pd.pool3d(op.input("X"), kernel_size=op.attr("ksize"), **attrs_of(op, _POOLING))


@legacy_kernel("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(op: Call) -> Outputs:
    out, mask = emit(op.type, op.input("X"), kernel_size=op.attr("ksize"), **attrs_of(op, _WINDOW))
    return {"Out": out, "Mask": mask}


# Putting pooled maxima back in their places.


@legacy_kernel("unpool")
def unpool(op: Call) -> Term:
    attrs = attrs_of(op, "ksize strides data_format", padding="paddings")
    return pd.unpool(op.input("X"), op.input("Indices"), op.attr("output_size"), **attrs)


@legacy_kernel("unpool3d")
def unpool3d(op: Call) -> Term:
    attrs = attrs_of(op, "ksize strides paddings output_size data_format")
    return pd.unpool3d(op.input("X"), op.input("Indices"), **attrs)
