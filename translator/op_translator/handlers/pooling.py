"""Pooling and unpooling, as in `paddle.nn.functional.pooling`."""

import math

from pirtool.ops.formulas.windows import pad_spatial, spatial_dims
from pirtool.ops.notation.algebra import as_tensor, cast, size_product
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.translator.op_translator.handlers.conv import with_plain_layout
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Paddle 2.6 has no `ceil_mode` on the poolings that give indices.


forward("pool2d", "pool3d")(with_plain_layout)


@reverse("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(op: PirOp) -> tuple[Term, ...]:
    extras = [stride - 1 for stride in op.attrs["strides"]]
    if not (op.attrs["ceil_mode"] and any(extras)) or op.attrs["adaptive"] or op.attrs["global_pooling"]:
        return op.by_table(ceil_mode=False)
    x = op.operand("x")
    padded = pad_spatial(x, [(0, extra) for extra in extras], -math.inf)
    out, mask = emit(op.op.name, padded, **op.attrs | {"ceil_mode": False})
    # The indices count the padding of each line before them, which is taken off axis by axis.
    sizes = spatial_dims(x)
    for axis in reversed(range(1, len(sizes))):
        if extras[axis]:
            inner = as_tensor(size_product(sizes[axis + 1 :]), "int32")
            lines = pd.maximum(mask, 0) // (inner * as_tensor(sizes[axis] + extras[axis], "int32"))
            mask = mask - lines * (inner * extras[axis])
    return out, mask


# Paddle 2.6 takes only int32 indices, and needs a kind of pooling that it never reads.


@reverse("unpool")
def unpool(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(indices=cast(op.operand("indices"), "int32"), unpooling_type="max")


@reverse("unpool3d")
def unpool3d(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(indices=cast(op.operand("indices"), "int32"))
