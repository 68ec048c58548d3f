"""OpenVINO, which reads a `.pdmodel`. It ignores some attributes without a word, so the limits are many."""

from pirtool.ops.core.op_desc import VarRef
from pirtool.ops.core.types import fits_float32
from pirtool.ops.numerics.windows import slidings
from pirtool.translator.lod.passes import WITHOUT_LOD
from pirtool.translator.targets import paddle2
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.rewrites.dense_arrays import DENSE_ARRAYS
from pirtool.translator.targets.rewrites.loop_state import GUARD_LOOP_STATE
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import WrittenOp

_END = 2**31 - 1
_RESIZES = [f"{method}_interp_v2" for method in ("nearest", "linear", "bilinear", "bicubic", "trilinear")]


def _unless(is_fine: object, words: str) -> str | None:
    return None if is_fine else words


def _any_op(op: WrittenOp) -> str | None:
    named = [name for name, value in op.attrs.items() if isinstance(value, VarRef)]
    return (named and f"with a tensor in '{named[0]}'") or None


def _passing_through(op: WrittenOp) -> str | None:
    """OpenVINO makes no node for these, and gives the input the output's name."""
    is_skipped = len(op.inputs["X"]) == 1 and op.attrs.get("dropout_implementation") != "downgrade_in_infer"
    return _unless(not (is_skipped and "X" in op.fed), "directly on an input of the program")


def _fill_constant(op: WrittenOp) -> str | None:
    is_whole = op.attrs["dtype"] in ("int32", "int64") and op.attrs["str_value"]
    number = float(op.attrs["str_value"]) if is_whole else 0
    return _unless(fits_float32(number) and abs(number) <= _END, "with an integer that a float32 cannot hold")


def _assign_value(op: WrittenOp) -> str | None:
    """The largest ones stand for "to the end", and still do when they are clamped."""
    is_narrow = all(abs(number) <= _END + 1 or abs(number) >= 2**62 for number in op.attrs["int64_values"])
    return _unless(is_narrow, "with an integer beyond 32 bits")


def _unsqueeze(op: WrittenOp) -> str | None:
    axes = op.attrs["axes"]
    return _unless(len(axes) == 1 or (min(axes) >= 0 and axes == sorted(set(axes))), "with axes out of order")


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


def _pick(op: WrittenOp) -> str | None:
    is_picked = op.attrs["decrease_axis"] and {"EndsTensor", "EndsTensorList"} & op.inputs.keys()
    return _unless(not is_picked, "if the index is -1")


def _take_along_axis(op: WrittenOp) -> str | None:
    pairs = enumerate(zip(op.tensor("Input").shape, op.tensor("Index").shape, strict=True))
    return _unless(all(m == n or axis == op.attrs["Axis"] for axis, (m, n) in pairs), "with a smaller index")


def _top_k(op: WrittenOp) -> str | None:
    is_steady = op.tensor("X").is_float or "Indices" not in op.outputs
    return _unless(is_steady, "on integers, where it orders equal ones otherwise")


def _cumsum(op: WrittenOp) -> str | None:
    is_plain = not op.attrs["exclusive"] or any((size or 0) > 1 for size in op.tensor("X").shape)
    return _unless(is_plain, "with `exclusive` on what may be one element")


def _resize(op: WrittenOp) -> str | None:
    scales, old, new = op.attrs["scale"], op.tensor("X").shape[2:], op.tensor("Out").shape[2:]
    if scales and "SizeTensor" not in op.inputs and ("OutSize" in op.inputs or op.attrs["out_w"] > 0):
        return "with both a scale and a size"
    if not op.type.startswith(op.attrs["interp_method"]) or len(scales) not in (0, len(old)):
        return "with the method of another op, or one scale for all axes"
    return _unless(all(n != 1 or m == 1 for m, n in zip(old, new, strict=True)), "down to one element")


def _fractional_scale(op: WrittenOp) -> str | None:
    pairs = zip(op.tensor("X").shape[2:], op.attrs["scale"], strict=False)
    return _unless(
        all((size or 1) * scale % 1 == 0 for size, scale in pairs), "if a scaled size is not whole"
    )


def _nearest(op: WrittenOp) -> str | None:
    """When it shrinks, OpenVINO rounds positions up."""
    pairs = zip(op.tensor("X").shape[2:], op.tensor("Out").shape[2:], strict=True)
    scales = [] if "SizeTensor" in op.inputs else op.attrs["scale"]
    is_whole = all(s % 1 == 0 for s in scales) if scales else all(m and n and n % m == 0 for m, n in pairs)
    return _unless(is_whole, "unless it enlarges by a whole factor")


def _pool(op: WrittenOp) -> str | None:
    attrs, sizes = op.attrs, op.tensor("X").shape[2:]
    if attrs["adaptive"]:
        is_plain = not attrs["global_pooling"] and (
            attrs["pooling_type"] == "avg" or sizes == (1,) * len(sizes)
        )
        return _unless(is_plain, "as an adaptive maximum")
    if attrs["global_pooling"]:
        return None
    margins = attrs["paddings"] if attrs["padding_algorithm"] == "EXPLICIT" else [0]
    if attrs["ceil_mode"] and (
        any(margins) or any(k < s for k, s in zip(attrs["ksize"], attrs["strides"], strict=True))
    ):
        return "with ceil_mode, where a window may lie in the padding"
    is_even = attrs["padding_algorithm"] != "SAME" and (
        len(margins) <= len(sizes) or margins[::2] == margins[1::2]
    )
    if attrs["pooling_type"] == "avg" and not attrs["exclusive"] and (attrs["ceil_mode"] or not is_even):
        return "with uneven padding that counts in the average"
    fits = all(size is None or size >= k for size, k in zip(sizes, attrs["ksize"], strict=True))
    return _unless(
        fits and max(margins) < min(attrs["ksize"]), "with a window larger than the image, or in the padding"
    )


def _convolution(op: WrittenOp) -> str | None:
    is_dilated = op.attrs["padding_algorithm"] == "SAME" and max(op.attrs["dilations"]) > 1
    sizes, kernel = op.tensor("Input").shape[2:], op.tensor("Filter").shape[2:]
    axes = slidings(sizes, kernel, **op.attrs)
    if any(
        size and size + axis.before + axis.after < axis.reach for size, axis in zip(sizes, axes, strict=True)
    ):
        return "with a kernel larger than the image"
    return _unless(not is_dilated, "with SAME padding and dilations")


def _batch_norm(op: WrittenOp) -> str | None:
    is_frozen = op.attrs["use_global_stats"] or (op.attrs["is_test"] and not op.attrs["trainable_statistics"])
    return _unless(is_frozen, "as in training")


_LIMITS: dict[str, Limit] = {
    "*": _any_op,
    **dict.fromkeys(("dropout", "share_data", "sum"), _passing_through),
    **dict.fromkeys(_RESIZES, _resize),
    **dict.fromkeys(("pool2d", "pool3d"), _pool),
    **dict.fromkeys(("conv2d", "depthwise_conv2d"), _convolution),
    "assign_value": _assign_value,
    "batch_norm": _batch_norm,
    "box_coder": lambda op: _unless("PriorBoxVar" in op.inputs or op.attrs["variance"], "without variances"),
    "cumsum": _cumsum,
    "prior_box": lambda op: _unless(op.attrs["step_w"] == op.attrs["step_h"], "with two different steps"),
    "roi_align": lambda op: _unless(op.tensor("X").shape[0] == 1, "on a batch that may not be 1"),
    "fill_constant": _fill_constant,
    "set_value": _set_value,
    "strided_slice": lambda op: _unless(min(op.attrs["strides"]) > 0, "with a negative stride"),
    "take_along_axis": _take_along_axis,
    "unsqueeze2": _unsqueeze,
}
_DOUBTS: dict[str, Limit] = {
    **dict.fromkeys(_RESIZES, _fractional_scale),
    "nearest_interp_v2": _nearest,
    "set_value": _set_value_bounds,
    "slice": _pick,
    "take_along_axis": lambda op: "after a slice, which it may drop",
    "top_k_v2": _top_k,
    "write_to_array": lambda op: "unless it only appends, and the array is then joined along axis 0",
}

TARGET = Target(
    "openvino",
    "legacy",
    (WITHOUT_LOD, DENSE_ARRAYS, *paddle2.TARGET.rewrites, GUARD_LOOP_STATE),
    table=Table("openvino", _LIMITS, _DOUBTS),
    lowerings=LOWERINGS,
)
