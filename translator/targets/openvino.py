"""OpenVINO, which reads a `.pdmodel`. It ignores some attributes without a word, so the limits are many."""

from pirtool.ops.core.types import fits_float32
from pirtool.ops.definitions.op_desc import VarRef
from pirtool.translator.targets import limits, paddle2
from pirtool.translator.targets.limits import unless
from pirtool.translator.targets.lod_passes import WITHOUT_LOD
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.rewrites.barriers import Pair, barriers
from pirtool.translator.targets.rewrites.dense_arrays import DENSE_ARRAYS
from pirtool.translator.targets.rewrites.loop_state import GUARD_LOOP_STATE
from pirtool.translator.targets.rewrites.medians import NANS_LAST
from pirtool.translator.targets.rewrites.openvino_fixups import (
    copy_selected_values,
    copy_weights_into_branches,
    expand_attention_fills,
    is_mish_of_attention,
    is_moved_before_pooling,
    lasting_copy,
)
from pirtool.translator.targets.rewrites.recurrent_layers import DROP_UNUSED_STATES
from pirtool.translator.targets.rewrites.spectra import real_arithmetic
from pirtool.translator.targets.rewrites.splices import SPLICES
from pirtool.translator.targets.rewrites.wider_dtypes import THROUGH_FLOAT32
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import WrittenOp

_END = 2**31 - 1
_RESIZES = [f"{method}_interp_v2" for method in ("nearest", "linear", "bilinear", "bicubic", "trilinear")]


def _any_op(op: WrittenOp) -> str | None:
    if {"float16", "float32"} <= {type.dtype for slot in op.inputs for type in op.tensors(slot)}:
        return "on both float16 and float32"
    named = [name for name, value in op.attrs.items() if isinstance(value, VarRef)]
    return (named and f"with a tensor in '{named[0]}'") or None


def _passing_through(op: WrittenOp) -> str | None:
    """OpenVINO makes no node for these, and gives the input the output's name."""
    is_skipped = len(op.inputs["X"]) == 1 and op.attrs.get("dropout_implementation") != "downgrade_in_infer"
    return unless(not (is_skipped and "X" in op.fed), "directly on an input of the program")


def _fill_constant(op: WrittenOp) -> str | None:
    is_whole = op.attrs["dtype"] in ("int32", "int64") and op.attrs["str_value"]
    number = float(op.attrs["str_value"]) if is_whole else 0
    return unless(fits_float32(number) and abs(number) <= _END, "with an integer that a float32 cannot hold")


def _assign_value(op: WrittenOp) -> str | None:
    """The largest ones stand for "to the end", and still do when they are clamped."""
    is_narrow = all(abs(number) <= _END + 1 or abs(number) >= 2**62 for number in op.attrs["int64_values"])
    return unless(is_narrow, "with an integer beyond 32 bits")


def _set_value(op: WrittenOp) -> str | None:
    x, attrs = op.tensor("Input"), op.attrs
    if not attrs["axes"] or min(attrs["steps"]) < 0:
        return "with a negative step, or no axis"
    if (
        any(name.endswith("_values") and not attrs[name] for name in getattr(op.source, "kinds", ()))
        and attrs["values"]
    ):
        return "with an empty list of values beside the full one"
    if any(type(number) is int and abs(number) > _END for number in attrs["values"]):
        return "with an integer beyond 32 bits"
    rank = op.tensor("ValueTensor").rank if "ValueTensor" in op.inputs else len(attrs["shape"])
    if rank > x.rank or (
        attrs["decrease_axes"] and rank not in (x.rank, x.rank - len(attrs["decrease_axes"]))
    ):
        return "with values of this rank"
    return None


def _set_value_bounds(op: WrittenOp) -> str | None:
    """OpenVINO neither clamps a bound nor, on an unknown size, counts one from the end."""
    if {"StartsTensorList", "EndsTensorList"} & op.inputs.keys():
        return "if a bound is negative or too large"
    for axis, start, end in zip(*(op.attrs[name] for name in ("axes", "starts", "ends")), strict=True):
        size = op.tensor("Input").shape[axis]
        if not (0 <= start < (size or 1) and (end == _END or start < end <= (size or 1))):
            return "if a bound is negative or too large"
    return None


def _take_along_axis(op: WrittenOp) -> str | None:
    pairs = enumerate(zip(op.tensor("Input").shape, op.tensor("Index").shape, strict=True))
    return unless(all(m == n or axis == op.attrs["Axis"] for axis, (m, n) in pairs), "with a smaller index")


def _pool(op: WrittenOp) -> str | None:
    """An adaptive pooling whose first size is 1 is taken for a global one."""
    is_mistaken = op.attrs["adaptive"] and op.attrs["ksize"][0] == 1 < max(op.attrs["ksize"])
    return "into one row of several windows" if is_mistaken else limits.pooling(op)


def _floor_divide(op: WrittenOp) -> str | None:
    x, y = op.tensor("X"), op.tensor("Y")
    return unless(x.shape == y.shape or (y.size == 1 and y.rank <= x.rank), "on operands of two shapes")


def _top_k(op: WrittenOp) -> str | None:
    is_steady = op.tensor("X").is_float or "Indices" not in op.outputs
    return unless(is_steady, "on integers, where it orders equal ones otherwise")


def _cumsum(op: WrittenOp) -> str | None:
    is_plain = not op.attrs["exclusive"] or any((size or 0) > 1 for size in op.tensor("X").shape)
    return unless(is_plain, "with `exclusive` on what may be one element")


def _where(op: WrittenOp) -> str | None:
    """It drops the axes of a constant that has one element, and then cannot broadcast it."""
    return unless(op.tensor("Out").size != 1 or op.tensor("Out").rank < 2, "on one element in several axes")


def _rnn(op: WrittenOp) -> str | None:
    """On unknown sizes it ignores the lengths, and the states of an empty sequence come out as zeros."""
    is_plain = None not in op.tensor("Input").shape and "State" not in op.outputs
    return unless(is_plain or "SequenceLength" not in op.inputs, "with lengths, for states or unknown sizes")


_LIMITS: dict[str, Limit] = {
    "*": _any_op,
    **dict.fromkeys(("dropout", "share_data", "sum"), _passing_through),
    **dict.fromkeys(_RESIZES, limits.resize),
    **dict.fromkeys(("pool2d", "pool3d"), _pool),
    **dict.fromkeys(("conv2d", "depthwise_conv2d"), limits.convolution),
    "assign_value": _assign_value,
    "batch_norm": limits.batch_norm,
    "box_coder": lambda op: unless("PriorBoxVar" in op.inputs or op.attrs["variance"], "without variances"),
    "cumsum": _cumsum,
    "elementwise_floordiv": _floor_divide,
    "prior_box": lambda op: unless(op.attrs["step_w"] == op.attrs["step_h"], "with two different steps"),
    "rnn": _rnn,
    "roi_align": lambda op: unless(op.tensor("X").shape[0] == 1, "on a batch that may not be 1"),
    "fill_any_like": lambda op: unless(
        op.tensor("Out").is_float or abs(op.attrs["value"]) <= 2**24, "with a large integer"
    ),
    "fill_constant": _fill_constant,
    "reduce_sum": limits.sum_in_its_dtype,
    "set_value": _set_value,
    "squeeze2": lambda op: unless(
        op.attrs["axes"] or None not in op.tensor("X").shape, "with no axes, on an unknown size"
    ),
    "strided_slice": limits.ascending,
    "take_along_axis": _take_along_axis,
    "unsqueeze2": lambda op: limits.axes_in_order(op.attrs["axes"]),
    "where": _where,
}
_HAZARDS: dict[str, Limit] = {
    **dict.fromkeys(_RESIZES, limits.fractional_scale),
    "nearest_interp_v2": limits.nearest_pixel,
    "set_value": _set_value_bounds,
    "slice": limits.picked_by_tensor,
    "take_along_axis": lambda op: "after a slice, which it may drop",
    "top_k_v2": _top_k,
    "write_to_array": lambda op: "unless it only appends, and the array is then joined along axis 0",
}


def _is_ambiguous(pair: Pair) -> bool:
    """Its `sum` and its `dropout` ask an op for its only result."""
    return pair.user.op.type in ("sum", "dropout") and len(list(pair.maker.writes())) > 1


TARGET = Target(
    "openvino",
    "legacy",
    (
        WITHOUT_LOD,
        DENSE_ARRAYS,
        DROP_UNUSED_STATES,
        real_arithmetic(),
        NANS_LAST,
        *paddle2.TARGET.rewrites,
        GUARD_LOOP_STATE,
    ),
    table=Table("openvino", _LIMITS, _HAZARDS),
    lowerings=(THROUGH_FLOAT32, *SPLICES, *LOWERINGS),
    program_fixups=(
        expand_attention_fills,
        copy_selected_values,
        copy_weights_into_branches,
        barriers(_is_ambiguous),
        barriers(is_moved_before_pooling, lasting_copy),
        barriers(is_mish_of_attention, lasting_copy),
    ),
)
