"""What legacy ops compute in Paddle 3, which runs them with the kernels of its PIR ops."""

from typing import Any

from pirtool.ops.core.types import ArrayType
from pirtool.ops.legacy.indexing import is_uneven
from pirtool.ops.legacy.math import operands
from pirtool.ops.legacy.vision import OPS
from pirtool.ops.notation.terms import Ints, Term, emit, pd
from pirtool.ops.releases import Kernel
from pirtool.ops.running.legacy_call import Call, Outputs, Slot, legacy_kernel
from pirtool.ops.shared.releases import resize_scales, round_halves_away, scaled_with_bias, strided
from pirtool.ops.symbols.shapes import axis_index

_RESIZES = ("bilinear_interp", "nearest_interp", *(f"{name}_v2" for name in OPS))
_RENAMED_OPS = {
    "expand_as_v2": "expand_as",
    "grid_sampler": "grid_sample",
    "hard_shrink": "hardshrink",
}
_RENAMED_ATTRS = {
    "index_select": {"dim": "axis"},
    "max_pool2d_with_index": {"ksize": "kernel_size"},
    "max_pool3d_with_index": {"ksize": "kernel_size"},
    **{name: {"data_layout": "data_format"} for name in _RESIZES},
}


def _attrs(op: Call) -> dict[str, Any]:
    renamed = _RENAMED_ATTRS.get(op.type, {})
    return {renamed.get(n, n.lower()): op.attr(n) for n in op.schema.attrs if n not in op.schema.ignored}


@legacy_kernel.newer("argsort", "cumprod", "kldiv_loss", "max_pool2d_with_index", "max_pool3d_with_index")
@legacy_kernel.newer("gather_nd", "index_add", "index_select", "scatter", "scatter_nd_add")
@legacy_kernel.newer("sigmoid_cross_entropy_with_logits", "thresholded_relu", "trace")
@legacy_kernel.newer("angle", "digamma", "equal_all", "histogram", "truncated_gaussian_random", *_RENAMED_OPS)
def in_order(op: Call, _: object) -> Outputs:
    """Run the PIR op whose operands and results are this op's slots, in their order."""
    results = emit(_RENAMED_OPS.get(op.type, op.type), *map(op.optional, op.schema.inputs), **_attrs(op))
    return dict(zip(op.schema.outputs, results, strict=False))


@legacy_kernel.newer(*_RESIZES)
def interp(op: Call, _: object) -> list[Term]:
    x, attrs = op.input("X"), _attrs(op)
    attrs["scale"] = resize_scales(attrs["scale"], x)
    settings = op.optional("OutSize"), op.inputs("SizeTensor") or None, op.optional("Scale")
    return emit(op.type.removesuffix("_v2"), x, *settings, **attrs)


@legacy_kernel.newer("put_along_axis", "take_along_axis")
def along_axis(op: Call, usual: Kernel) -> Outputs | Slot:
    """Run the PIR op, but keep Paddle 2.6's special cases until 3.3."""
    x, index = op.input("Input"), op.input("Index")
    axis = axis_index(op.attr("Axis"), x.rank)
    is_integer_mean = op.desc.attrs.get("Reduce") == "mean" and not x.is_float
    is_special = is_integer_mean or any(is_uneven(each, index, axis) for each in [x, *op.inputs("Value")])
    return usual(op) if is_special and op.desc.release < (3, 3) else in_order(op, usual)


@legacy_kernel.newer("elementwise_heaviside")
def heaviside(op: Call, _: object) -> Term:
    return pd.heaviside(op.input("X"), op.input("Y"))


@legacy_kernel.newer("elementwise_max", "elementwise_min")
def extreme(op: Call, _: object) -> Term:
    return (pd.maximum if op.type == "elementwise_max" else pd.minimum)(*operands(op))


@legacy_kernel.newer("equal", "not_equal")
def equal(op: Call, _: object) -> list[Term]:
    return emit(op.type, *operands(op))


@legacy_kernel.newer("reduce_amax", "reduce_amin", "reduce_max", "reduce_min")
def reduced_extreme(op: Call, usual: Kernel) -> Outputs | Slot:
    """Run the usual kernel. The NaN that it gives is certain only from Paddle 3 on."""
    return usual(op)


@legacy_kernel.newer("lstsq")
def lstsq(op: Call, _: object) -> Outputs:
    results = emit("lstsq", op.input("X"), op.input("Y"), op.attr("rcond"), driver=op.attr("driver"))
    return dict(zip(op.schema.outputs, results, strict=True))


@legacy_kernel.newer("nanmedian")
def nanmedian(op: Call, _: object) -> Term:
    return pd.nanmedian(op.input("X"), **_attrs(op))


@legacy_kernel.newer("gather")
def gather(op: Call, _: object) -> Term:
    return pd.gather(op.input("X"), op.input("Index"), op.optional("Axis") or op.attr("axis"))


@legacy_kernel.newer("assign_value")
def assign_value(op: Call, usual: Kernel) -> Outputs | Slot:
    if not op.attr("values"):
        return usual(op)
    return pd.assign_value(shape=op.attr("shape"), dtype=op.attr("dtype"), values=op.attr("values"))


@legacy_kernel.newer("round")
def round_kernel(op: Call, _: object) -> Term:
    x, decimals = op.input("X"), op.attr("decimals")
    return round_halves_away(x, decimals) if op.desc.release == (3, 0) else pd.round(x, decimals=decimals)


@legacy_kernel.newer("scale")
def scale(op: Call, usual: Kernel) -> Outputs | Slot:
    if (bias := op.optional("BiasTensor")) is None:
        return usual(op)
    factor = op.optional("ScaleTensor") or op.attr("scale")
    return scaled_with_bias(op.input("X"), factor, bias, op.attr("bias_after_scale"))


def _bounds(op: Call, *names: str) -> list[Ints]:
    def given(name: str) -> Ints:
        slot = f"{name.capitalize()}Tensor"
        return op.optional(slot) or op.inputs(f"{slot}List") or op.attr(name)

    return list(map(given, names))


@legacy_kernel.newer("slice")
def slice_kernel(op: Call, usual: Kernel) -> Outputs | Slot:
    if isinstance((x := op.input("Input")).type, ArrayType):
        return usual(op)
    attrs = {name: op.attr(name) for name in ("axes", "infer_flags", "decrease_axis")}
    return pd.slice(x, *_bounds(op, "starts", "ends"), **attrs)


@legacy_kernel.newer("strided_slice")
def strided_slice(op: Call, _: object) -> Term:
    return strided(op, _bounds(op, "starts", "ends", "strides"))


@legacy_kernel.newer("set_value")
def set_value(op: Call, usual: Kernel) -> Outputs | Slot:
    x, bounds = op.input("Input"), _bounds(op, "starts", "ends", "steps")
    attrs = {name: op.attr(name) for name in ("axes", "decrease_axes", "none_axes")}
    if (value := op.optional("ValueTensor")) is not None:
        return pd.set_value_with_tensor(x, value, *bounds, **attrs)
    if not op.attr("values"):  # an op of an older file that Paddle 3 saved again
        return usual(op)
    return pd.set_value(x, *bounds, shape=op.attr("shape"), values=op.attr("values"), **attrs)
