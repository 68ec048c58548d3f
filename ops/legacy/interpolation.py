"""Resizing as Paddle 2.6 does it: scaled sizes come from a float32 product."""

import numpy as np

from pirtool.ops.core.eager import unwrap
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit
from pirtool.ops.core.types import to_float32
from pirtool.ops.numerics.resize_settings import OPS, check_method, spatial_axes, whole_product


@legacy_kernel(*(f"{name}_v2" for name in OPS), *OPS)
def interp(op: Call) -> Term:
    x, method = op.input("X"), op.attr("interp_method")
    check_method(x.tensor_type, method)
    old = [x.sizes[axis] for axis in spatial_axes(x.rank, op.attr("data_layout"))]
    scales = [] if op.inputs("SizeTensor") else _scales(op, len(old))
    new = op.ints("SizeTensor", "OutSize")
    if not new and scales:
        new = [
            whole_product(size, to_float32(scale), to_float32)
            for size, scale in zip(old, scales, strict=True)
        ]
    new = new or [op.attr(name) for name in ("out_d", "out_h", "out_w")[-len(old) :]]
    require(len(new) == len(old), f"the output size must hold {len(old)} numbers, found {new}")
    if not op.type.endswith("_v2"):
        scales = []
    if x.rank != 4 and 1 in new and min(new + old) > 0:
        # A lone sample is the first element, which is where a scale of 1 puts it. In two
        # dimensions the arithmetic sees to that itself.
        scales = scales or [n / m for m, n in zip(old, new, strict=True)]
        scales = [1.0 if n == 1 else scale for n, scale in zip(new, scales, strict=True)]
    result: Term = emit(
        f"{method}_interp",
        x,
        op.int32_vector(new),
        data_format=op.attr("data_layout"),
        scale=scales,
        interp_method=method,
        align_corners=op.attr("align_corners"),
        align_mode=op.attr("align_mode"),
    )[0]
    return result


def _scales(op: Call, count: int) -> list[float]:
    tensor = op.optional("Scale")
    given = np.ravel(op.attr("scale") if tensor is None else unwrap(tensor)).tolist()
    if not op.type.endswith("_v2"):
        require(len(given) == 1, f"Scale must hold one number, found {given}")
        return [given[0]] * count if given[0] > 0 else []
    if len(given) == 1 and count > 1:
        given = [] if tensor is None else given * count
    require(not given or len(given) >= count, f"scale must hold {count} numbers, found {given}")
    require(all(0 < scale < np.inf for scale in given), f"scales must be positive, found {given}")
    return list(given[:count])
