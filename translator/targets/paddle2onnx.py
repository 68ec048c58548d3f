"""Paddle2ONNX, which reads a `.json`, and ONNX Runtime after it."""

from collections.abc import Collection
from typing import Any

from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.formulas.sampling_terms import size_vector
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Ints, Term, leaves, pd
from pirtool.ops.shared.logic import tolerance_can_matter
from pirtool.translator.formats import releases
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.passes.legalize import LegalizingBuilder, PirSite, legalize
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets import limits
from pirtool.translator.targets.limits import unless
from pirtool.translator.targets.lod_passes import WITHOUT_LOD
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.rewrites.dense_arrays import DENSE_ARRAYS
from pirtool.translator.targets.rewrites.dequantizers import LOWER_DEQUANTIZERS
from pirtool.translator.targets.rewrites.integer_lists import STACK_LISTS, has_loose_list, stacked
from pirtool.translator.targets.rewrites.loop_state import GUARD_LOOP_STATE
from pirtool.translator.targets.rewrites.medians import NANS_LAST
from pirtool.translator.targets.rewrites.onednn_aliases import DROP_ONEDNN_COPIES
from pirtool.translator.targets.rewrites.onednn_kernels import DROP_WIDENING
from pirtool.translator.targets.rewrites.onednn_resizes import RESTORE_RESIZES
from pirtool.translator.targets.rewrites.onnx_kernels import ALL_BOXES, FLOOR_MAX_POOLS, ONNX_KERNELS
from pirtool.translator.targets.rewrites.own_values import OWN_VALUES, shared_positions
from pirtool.translator.targets.rewrites.recurrent_layers import SINGLE_LAYERS
from pirtool.translator.targets.rewrites.releases import refusal
from pirtool.translator.targets.rewrites.spectra import MAGNITUDES, real_arithmetic
from pirtool.translator.targets.rewrites.splices import SPLICES
from pirtool.translator.targets.rewrites.wider_dtypes import THROUGH_FLOAT32
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target, problems_of
from pirtool.translator.targets.written import WrittenOp, pir_op

_REDUCTIONS = ("max", "mean", "min", "prod", "sum")


def _operation(op: WrittenOp) -> Operation:
    assert isinstance(op.source, Operation)
    return op.source


def _any_op(op: WrittenOp) -> str | None:
    source = _operation(op)
    if has_loose_list(source):
        return "with a list of tensors that is not stacked"
    return refusal(source, None) and "with attributes that Paddle's releases read differently"


def _makers(value: Value) -> list[Operation]:
    """The ops that a value is computed by."""
    pending = [value]
    makers: dict[Operation, None] = {}
    while pending:
        if (maker := pending.pop().op) and maker not in makers:
            makers[maker] = None
            pending += maker.reads()
    return list(makers)


def _given_names(value: Value) -> set[str]:
    """Those of the inputs and parameters that a value is computed from."""
    return {op.attrs["name"] for op in _makers(value) if op.name in ("pd_op.data", "builtin.parameter")}


def _fetch(op: WrittenOp) -> str | None:
    value = as_value(_operation(op).operands[0])
    if op.attrs["name"] in _given_names(value):
        return "under the name of an input or a parameter"
    is_shared = sum(user.name == "pd_op.fetch" for user, _ in value.uses) > 1
    is_given = value.made_by("pd_op.data", "builtin.parameter")
    return unless(not is_shared and not is_given, "of an input, a parameter or another output")


def _is_whole(*numbers: float) -> bool:
    return all(number % 1 == 0 for number in numbers)


def _arange(op: WrittenOp) -> str | None:
    constants = [op.attrs[name] for name in ("start", "end", "step") if name in op.attrs]
    return unless(_is_whole(*constants), "with fractions")


def _assign_value(op: WrittenOp) -> str | None:
    is_huge = op.attrs["dtype"] == "int64" and any(abs(number) > 2**53 for number in op.attrs["values"])
    return unless(not is_huge, "with an integer beyond 53 bits")


def _scale(op: WrittenOp) -> str | None:
    return unless(
        op.tensor("x").is_float or _is_whole(op.attrs["scale"], op.attrs["bias"]), "of integers by fractions"
    )


def _pool(op: WrittenOp) -> str | None:
    pairs = zip(op.tensor("x").shape[2:], op.attrs["kernel_size"], strict=True)
    if op.attrs["adaptive"] and not all(count == 1 or (size and size % count == 0) for size, count in pairs):
        return "into windows of uneven or unknown size"
    is_mixed = op.attrs["adaptive"] and None in op.tensor("x").shape[2:] and max(op.attrs["kernel_size"]) > 1
    return "on an unknown size" if is_mixed else limits.pooling(op)


def _expand(op: WrittenOp) -> str | None:
    return unless(op.tensor("out").rank and op.tensor("x").rank, "of a scalar")


def _tile(op: WrittenOp) -> str | None:
    return unless(
        len(op.attrs["repeat_times"]) == op.tensor("x").rank, "with a count for other than each axis"
    )


def _squeeze(op: WrittenOp) -> str | None:
    return unless(
        op.tensor("x").rank - op.tensor("out").rank == len(op.attrs["axis"]) > 0,
        "unless each axis named is 1",
    )


def _split(op: WrittenOp) -> str | None:
    return unless(op.tensor("x").shape[int(op.attrs["axis"])] is not None, "along an axis of unknown size")


def _matmul(op: WrittenOp) -> str | None:
    is_turned = any(op.attrs[f"transpose_{side}"] and op.tensor(side).rank == 1 for side in "xy")
    return unless(not is_turned, "with a vector that is transposed")


def _rnn(op: WrittenOp) -> str | None:
    return unless(
        op.attrs["num_layers"] == 1 or "state" not in op.outputs, "for the states of several layers"
    )


def _is_for_magnitudes(transform: Operation) -> bool:
    """It holds a complex number as a pair on a further axis, which only its `abs` knows."""
    return all(user.name == "pd_op.abs" for user, _ in transform.results[0].uses)


def _abs(op: WrittenOp) -> str | None:
    x = as_value(_operation(op).operands[0])
    transform = x.made_by("pd_op.fft_r2c")
    is_pair = transform and not _TABLE.refusal(pir_op(transform))
    return unless(x.dtype != "complex64" or is_pair, "on complex numbers, but for a plain `fft_r2c`")


def _stays_a_transform(op: Operation) -> bool:
    return op.name == "pd_op.fft_r2c" and bool(op.results[0].uses) and not _TABLE.refusal(pir_op(op))


def _gaussian(op: WrittenOp) -> str | None:
    """It follows the first operands back from the shape, and takes any constant there for the shape."""
    origin = as_value(_operation(op).operands[0])
    while origin.op and origin.op.operands and origin.op.operands[0]:
        origin = origin.op.operands[0]
    if "shape" in op.inputs and not origin.made_by("pd_op.data"):
        return "with a shape that starts from a constant"
    return unless(op.attrs["std"] > 0, "with no spread")


def _unseeded_gaussian(op: WrittenOp) -> str | None:
    """It takes no seed for the seed 0. But no other draw can have an unknown size, so such a one stays."""
    if op.attrs["seed"]:
        return None
    return unless("shape" in op.inputs, "by drawing the same numbers in every process")


def _suppression(op: WrittenOp) -> str | None:
    batch, classes, boxes = op.tensor("scores").shape
    if batch != 1:
        return "on a batch that may not be 1"
    if op.attrs["background_label"] >= 0:
        return "with a background class"
    if op.attrs["nms_top_k"] < (boxes or ALL_BOXES):
        return "unless nms_top_k is at least the number of boxes"
    is_in_order = op.attrs["keep_top_k"] < 0 or (op.attrs["keep_top_k"] and classes == 1)
    return unless(is_in_order, "with keep_top_k, where it does not sort the boxes by class")


def _sizes(op: WrittenOp) -> str | None:
    """ONNX Runtime follows sizes that come from a `shape`, and loses them on the way."""
    sizes = [x for x in _operation(op).operands[1:3] if x is not None]
    makers = {maker.name for x in sizes for maker in _makers(x)}
    return unless(makers.isdisjoint(("pd_op.shape", "pd_op.shape64")), "with the sizes of another tensor")


def _equality(op: WrittenOp) -> str | None:
    return unless(not tolerance_can_matter(*map(as_value, _operation(op).operands)), "on floats near zero")


_LIMITS: dict[str, Limit] = {
    "*": _any_op,
    **dict.fromkeys(("batch_norm", "batch_norm_"), limits.batch_norm),
    **dict.fromkeys(("conv2d", "conv3d", "depthwise_conv2d"), limits.convolution),
    **dict.fromkeys(("bilinear_interp", "nearest_interp"), lambda op: limits.resize(op) or _sizes(op)),
    **dict.fromkeys(_REDUCTIONS, lambda op: unless(op.attrs["axis"], "with no axis named")),
    **dict.fromkeys(
        ("while", "cf.yield"),
        lambda op: unless(not shared_positions(_operation(op)), "with one value in two places"),
    ),
    **dict.fromkeys(("split", "split_with_num"), _split),
    "abs": _abs,
    **dict.fromkeys(("assign_value", "assign_value_"), _assign_value),
    "arange": _arange,
    "fft_r2c": lambda op: unless(_is_for_magnitudes(_operation(op)), "unless only `abs` reads it"),
    "rnn": _rnn,
    "expand": _expand,
    "fetch": _fetch,
    "gaussian": _gaussian,
    "matmul": _matmul,
    "pool2d": _pool,
    "scale": _scale,
    "squeeze": _squeeze,
    "strided_slice": limits.ascending,
    "sum": lambda op: unless(op.attrs["axis"], "with no axis named") or limits.sum_in_its_dtype(op),
    "tile": _tile,
    "unsqueeze": lambda op: limits.axes_in_order(op.attrs["axis"]),
}
_HAZARDS: dict[str, Limit] = {
    **dict.fromkeys(_REDUCTIONS, lambda op: unless(op.tensor("out").rank, "by giving [1] for a scalar")),
    **dict.fromkeys(("equal", "not_equal"), _equality),
    "bilinear_interp": limits.fractional_scale,
    "gaussian": _unseeded_gaussian,
    "log_softmax": lambda op: "where the inputs lie far apart",
    "multiclass_nms3": _suppression,
    "nearest_interp": limits.nearest_pixel,
    "slice": limits.picked_by_tensor,
}
_ONLY_ONCE: dict[str, Limit] = {
    "gaussian": lambda op: unless(op.attrs["seed"], "without a seed: both would draw the same numbers")
}
_TABLE = Table("paddle2onnx", _LIMITS, _HAZARDS, _ONLY_ONCE)


_OWN = Lowerings()


@_OWN.at_site_of("fetch")
def _fetch_a_copy(site: PirSite) -> Value:
    return site.builder.create(site.op.name, [as_value(pd.assign(*site.operands()))], site.attrs).results[0]


@_OWN.of("gaussian")
def _shape_from_an_input(shape: Ints, **attrs: Any) -> Term:
    decline_unless(any(leaves(shape)))
    sizes = as_value(shape if isinstance(shape, Term) else size_vector(shape, "int64"))
    inputs = [op.results[0] for op in _makers(sizes) if op.name == "pd_op.data" and op.results[0].rank]
    decline_unless(inputs)
    first = part(pd.shape64(inputs[0]), 0, 0, 1)
    return pd.gaussian(cast(first - first, sizes.dtype) + sizes, **attrs)


class _StackingBuilder(LegalizingBuilder):
    """Stacks each integer list that has tensors in it, since Paddle2ONNX reads no other kind."""

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        pairs = zip(op.signature.operands, operands, strict=False)
        is_loose = [port.mutable == "ints" and isinstance(x, list | tuple) and leaves(x) for port, x in pairs]
        return super().emit(
            op, [stacked(x) if y else x for x, y in zip(operands, is_loose, strict=True)], attrs
        )


def _update_of_state(op: Operation) -> str | None:
    """The composite of such an op gives the new values, but would not store them."""
    definition = op_def(op.name)
    is_update = definition.signature.in_place and definition.signature.pure_name == op.name
    return unless(not (is_update and definition.composite), "Paddle2ONNX cannot update a parameter")


def _legalized(program: PirProgram) -> PirProgram:
    problems_of(program, _update_of_state).raise_any()

    def is_legal(op: Operation, live: Collection[Value]) -> bool:
        return not _TABLE.refusal(pir_op(op, live))

    lowerings = (THROUGH_FLOAT32, *_OWN, *ONNX_KERNELS, *SPLICES, *MAGNITUDES, *LOWERINGS)
    return legalize(STACK_LISTS.run(program), is_legal, lowerings, builder=_StackingBuilder)


TARGET = Target(
    "paddle2onnx",
    "pir",
    (
        WITHOUT_LOD,
        LOWER_DEQUANTIZERS,
        RESTORE_RESIZES,
        DROP_ONEDNN_COPIES,
        DROP_WIDENING,
        DENSE_ARRAYS,
        SINGLE_LAYERS,
        real_arithmetic(_stays_a_transform),
        GUARD_LOOP_STATE,
        FLOOR_MAX_POOLS,
        NANS_LAST,
        Pass("legalize", _legalized, needs=(PURIFY,), mutates=True),
        OWN_VALUES,
    ),
    refusal=lambda op: _TABLE.refusal(pir_op(op)),
    release=releases.PORTABLE,
    table=_TABLE,
)
