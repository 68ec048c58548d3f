"""Translates the legacy ops of Paddle 3. Most mean just what their PIR op does."""

from dataclasses import replace

from pirtool.ops.core.types import to_paddle_dims
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.formulas.resize_settings import OPS, Resize
from pirtool.ops.notation.terms import pd
from pirtool.ops.shared.releases import resize_scales, round_halves_away, scaled_with_bias, strided
from pirtool.translator.legacy.tool_notes import COUNTS_FROM_END, KEEPS_NAN, Note
from pirtool.translator.op_translator.handlers.math import with_axis
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.releases import Handler
from pirtool.translator.op_translator.slice_bounds import from_zero


@forward.newer("argsort", "cumprod", "kldiv_loss", "max_pool2d_with_index", "max_pool3d_with_index")
@forward.newer("angle", "digamma", "equal_all", "grid_sampler", "hard_shrink", "lstsq")
@forward.newer("sigmoid_cross_entropy_with_logits", "thresholded_relu", "trace")
@forward.newer("nanmedian", "truncated_gaussian_random")
def by_table(op: LegacyOp, _: object) -> None:
    """Translate by the table, and pass on the attributes that came with Paddle 3 under their own names."""
    op.by_table(**{name: op.attr(name) for name in op.schema.attrs.keys() - schema_of(op.type).attrs.keys()})


def _note(op: LegacyOp, note: Note) -> None:
    builder = op.translator.builder
    builder.origin = builder.origin and replace(builder.origin, notes=(*builder.origin.notes, note))


@forward.newer("elementwise_max", "elementwise_min", "equal", "not_equal")
def broadcasting(op: LegacyOp, _: object) -> None:
    with_axis(op)


@forward.newer("reduce_amax", "reduce_amin", "reduce_max", "reduce_min")
def reduced_extreme(op: LegacyOp, usual: Handler) -> None:
    _note(op, KEEPS_NAN)
    usual(op)


@forward.newer("gather", "gather_nd", "index_add", "index_select", "scatter", "scatter_nd_add")
@forward.newer("put_along_axis", "take_along_axis")
def indexing(op: LegacyOp, usual: Handler) -> None:
    _note(op, COUNTS_FROM_END)
    if op.type.endswith("_along_axis") and op.desc.release >= (3, 3):
        op.by_table(axis=from_zero([op.attr("Axis")], op.input("Input"))[0])
    else:
        usual(op)


@forward.newer("bilinear_interp", "nearest_interp", *(f"{name}_v2" for name in OPS))
def interp(op: LegacyOp, _: object) -> None:
    x, attrs = op.input("X"), {name: op.attr(name) for name in op.schema.attrs}
    attrs |= {"scale": resize_scales(attrs["scale"], x), "data_format": attrs.pop("data_layout")}
    resize = Resize(x, op.optional("OutSize"), op.inputs("SizeTensor") or None, op.optional("Scale"), attrs)
    resize.pin_size("float64" if op.desc.release >= (3, 3) else "float32")  # so that every release agrees
    op.by_table(**resize.overrides())


@forward.newer("elementwise_heaviside")
def heaviside(op: LegacyOp, _: object) -> None:
    """Raise x to the rank of y, or Paddle 3.0 would swap the operands."""
    x, y = op.input("X"), op.input("Y")
    op.by_table(x=pd.unsqueeze(x, list(range(y.rank - x.rank))) if x.rank < y.rank else x)


@forward.newer("expand_as_v2")
def expand_as(op: LegacyOp, _: object) -> None:
    """Take the shape from Y, which wins over `target_shape` although Paddle 3.0 would follow that."""
    y = op.optional("Y")
    op.by_table(target_shape=op.attr("target_shape") if y is None else to_paddle_dims(y.shape))


@forward.newer("histogram")
def histogram(op: LegacyOp, _: object) -> None:
    op.by_table(weight=op.optional("Weight"), density=op.attr("density"))


@forward.newer("assign_value")
def assign_value(op: LegacyOp, usual: Handler) -> None:
    if values := op.attr("values"):
        op.by_table(values=values)
    else:
        usual(op)


@forward.newer("round")
def round_forward(op: LegacyOp, _: object) -> None:
    if op.desc.release == (3, 0):
        op.bind("Out", round_halves_away(op.input("X"), op.attr("decimals")))
    else:
        op.by_table(decimals=op.attr("decimals"))


@forward.newer("scale")
def scale(op: LegacyOp, usual: Handler) -> None:
    if (bias := op.optional("BiasTensor")) is None:
        usual(op)
    else:
        op.bind(
            "Out", scaled_with_bias(op.input("X"), op.operand("scale"), bias, op.attr("bias_after_scale"))
        )


@forward.newer("slice")
def slice_forward(op: LegacyOp, usual: Handler) -> None:
    """Translate as usual. Only bounds that cross are new, and the PIR op always took them."""
    usual(op)


@forward.newer("strided_slice")
def strided_slice(op: LegacyOp, _: object) -> None:
    op.bind("Out", strided(op, list(map(op.operand, ("starts", "ends", "strides")))))


@forward.newer("set_value")
def set_value(op: LegacyOp, usual: Handler) -> None:
    x, value = op.input("Input"), op.optional("ValueTensor")
    axes = from_zero(op.attr("axes"), x)
    if value is not None:
        attrs = {name: op.attr(name) for name in ("decrease_axes", "none_axes")}
        bounds = map(op.operand, ("starts", "ends", "steps"))
        op.bind("Out", pd.set_value_with_tensor(x, value, *bounds, axes=axes, **attrs))
    elif op.attr("values"):
        op.by_table(axes=axes)
    else:
        usual(op)
