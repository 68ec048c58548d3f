"""Keeps the predictor of Paddle 3 from oneDNN's kernels wherever they fail or are wrong.

An op gets plainer attributes where that is enough. Otherwise it runs in a wider dtype, which oneDNN lacks.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Any

from pirtool.ops.core.types import TensorType, VectorType
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.algebra import cast, dim, spread_over, static_int, static_ints
from pirtool.ops.notation.terms import Ints, Scalar, Term, emit, pd, simplest
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.legalize import PirSite, legalize
from pirtool.translator.passes.lowering import Lowering, Lowerings, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.layouts import channels_first, vectors_as_they_are
from pirtool.translator.targets.rewrites.onednn_ops import BYTES, FLOATS, listed, may_be_blocked

_TO_THE_END = 2**31 - 1
_NEVER_REACHED = 15
"""Beyond this a softplus is its input to within rounding, so a higher threshold changes nothing."""
_WITH_LAYOUT = (
    "batch_norm conv2d conv2d_transpose conv3d depthwise_conv2d pad3d pool2d prelu "
    "bicubic_interp bilinear_interp linear_interp nearest_interp trilinear_interp"
)
_PLAIN_WINDOWS: dict[str, Any] = {"paddings": [0, 0], "padding_algorithm": "EXPLICIT", "ceil_mode": False}


def _numbers(op: Operation, position: int) -> list[int] | None:
    """Return an operand's integers, if they are constant."""
    x = op.operands[position]
    found = simplest(x, "ints") if x is not None and isinstance(x.type, TensorType) else None
    return found if isinstance(found, list) else None


def _pooling(op: Operation, x: Value) -> bool:
    attrs = op.attrs
    if attrs["adaptive"] or attrs["global_pooling"]:
        is_odd = attrs["adaptive"] and (attrs["global_pooling"] or attrs["pooling_type"] == "max")
        return (
            is_odd or any(attrs["paddings"]) or attrs["padding_algorithm"] != "EXPLICIT" or attrs["ceil_mode"]
        )
    counts_padding = attrs["pooling_type"] == "avg" and not attrs["exclusive"]
    is_padded = any(attrs["paddings"]) or attrs["padding_algorithm"] == "SAME"
    return attrs["ceil_mode"] and max(attrs["strides"]) > 1 and (is_padded or counts_padding)


def _may_start_before(op: Operation, x: Value) -> bool:
    """It does not clamp a start that lies before the first element."""
    starts = zip(op.attrs["axes"], _numbers(op, 1) or [], strict=False)
    return any(
        start < -(x.shape[axis] or 1) and axis not in op.attrs["decrease_axis"] for axis, start in starts
    )


def _slice(op: Operation, x: Value) -> bool:
    picks_last = (-1, 0) in zip(_numbers(op, 1) or [], _numbers(op, 2) or [], strict=False)
    return (
        picks_last or not op.results[0].rank or _may_start_before(op, x) or _cuts_blocks(x, op.attrs["axes"])
    )


def _batch_norm(op: Operation, x: Value) -> bool:
    return uses_running_statistics(**op.attrs) and None in op.operands[3:]


def _layer_norm(op: Operation, x: Value) -> bool:
    is_half_affine = (op.operands[1] is None) != (op.operands[2] is None)
    return op.attrs["begin_norm_axis"] % x.rank != x.rank - 1 or is_half_affine


def _matmul(op: Operation, x: Value) -> bool:
    """It fails on a transposed vector, and on the outer product of two transposed matrices."""
    flags = op.attrs["transpose_x"], op.attrs["transpose_y"]
    vectors = [each is not None and each.rank == 1 for each in op.operands]
    return any(map(all, zip(flags, vectors, strict=True))) or (all(flags) and x.shape[-2] == 1)


def _is_dividend_broadcast(op: Operation, x: Value) -> bool:
    """Until 3.3 it then swaps the operands."""
    sizes = zip_longest(reversed(x.shape), reversed(op.results[0].shape), fillvalue=1)
    return any(size == 1 != wanted for size, wanted in sizes)


def _cuts_blocks(x: Value, axes: Iterable[int]) -> bool:
    """It cannot cut the channels of a convolution's result, which it holds in blocks."""
    return x.rank > 3 and 1 in (axis % x.rank for axis in axes) and may_be_blocked(x)


def _spreads_over_blocks(op: Operation, _: Value) -> bool:
    """It cannot broadcast a row or a column of an image against channels that it holds in blocks."""
    images = [x for x in op.operands if x is not None and x.rank == 4]
    has_line = any((x.shape[2] == 1) != (x.shape[3] == 1) for x in images)
    return has_line and len({x.shape[2:] for x in images}) == 2 and any(map(may_be_blocked, images))


# For each op, when oneDNN's kernel is not to be trusted. It takes the op and its first operand.
_FAULTS: dict[str, Callable[[Operation, Value], object]] = {
    **dict.fromkeys(("pd_op.add", "pd_op.multiply", "pd_op.subtract"), _spreads_over_blocks),
    "pd_op.batch_norm": _batch_norm,
    "pd_op.batch_norm_": _batch_norm,
    "pd_op.cast": lambda op, x: op.results[0].dtype in ("int32", *BYTES),  # it rounds, and does not truncate
    "pd_op.divide": lambda op, x: _is_dividend_broadcast(op, x) or _spreads_over_blocks(op, x),
    "pd_op.elu": lambda op, x: op.attrs["alpha"] < 0,
    "pd_op.flatten": lambda op, x: not x.rank,
    "pd_op.layer_norm": _layer_norm,
    "pd_op.matmul": _matmul,
    "pd_op.mish": lambda op, x: op.attrs["lambda"] < _NEVER_REACHED,
    "pd_op.pad": lambda op, x: True,  # it takes the paddings for those of `pad2d`, and writes out of bounds
    "pd_op.pad3d": lambda op, x: min(_numbers(op, 1) or [0]) < 0,
    "pd_op.pool2d": _pooling,
    "pd_op.round": lambda op, x: op.attrs["decimals"],
    "pd_op.slice": _slice,
    "pd_op.softplus": lambda op, x: op.attrs["threshold"] < _NEVER_REACHED,
    "pd_op.split": lambda op, x: (
        -1 in (_numbers(op, 1) or [-1, -1])[:-1] or _cuts_blocks(x, _numbers(op, 2) or [1])
    ),
    "pd_op.split_with_num": lambda op, x: _cuts_blocks(x, _numbers(op, 1) or [1]),
    "pd_op.transpose": lambda op, x: min(op.attrs["perm"], default=0) < 0,
}


def _may_matter(name: str) -> bool:
    return name in listed("in_onednn") or name.endswith("_interp")


def is_miscomputed_by_onednn(op: Operation, live: Collection[Value] = ()) -> bool:
    """`live` are values that are in use although nothing reads them yet."""
    x = op.operands[0] if _may_matter(op.name) else None
    if x is None or not isinstance(x.type, TensorType):
        return False
    if x.dtype not in FLOATS:
        return x.dtype in BYTES and op.name in listed("saturating")
    is_empty = 0 in x.shape and op.name != "pd_op.cast"
    if op.name == "pd_op.layer_norm" and any(result.uses or result in live for result in op.results[1:]):
        return True  # it does not set the mean and the variance
    # One channels-last op makes it take every later tensor for channels-last, and turn its shape.
    is_turned = op.attrs.get("data_format") in CHANNELS_LAST and not (
        op.name.endswith("_interp") and x.rank == 4
    )
    return is_empty or is_turned or (op.name in _FAULTS and bool(_FAULTS[op.name](op, x)))


_LOWERINGS = Lowerings()


@_LOWERINGS.of("prelu")
def _with_no_layout(x: Term, alpha: Term, *, mode: str, data_format: str) -> Term:
    decline_unless(mode != "channel" or x.rank < 3)
    return pd.prelu(x, alpha, mode=mode)


_LOWERINGS.at_site_of(*_WITH_LAYOUT.split())(channels_first)


@_LOWERINGS.of("transpose")
def _with_positive_axes(x: Term, *, perm: list[int]) -> Term:
    return pd.transpose(x, perm=[axis % x.rank for axis in perm])


_LOWERINGS.of("matmul")(vectors_as_they_are)


@_LOWERINGS.of("pool2d")
def _without_unused_settings(x: Term, kernel_size: Ints, **attrs: Any) -> Term:
    decline_unless(attrs["adaptive"] or attrs["global_pooling"])
    return pd.pool2d(x, kernel_size, **{**attrs, **_PLAIN_WINDOWS})


@_LOWERINGS.of("slice")
def _with_plain_bounds(x: Term, starts: Ints, ends: Ints, *, axes: list[int], **attrs: Any) -> Term:
    decline_unless(
        all(isinstance(each, list) and all(type(n) is int for n in each) for each in (starts, ends))
    )
    bounds: list[Any] = list(zip(axes, starts, ends, strict=True))  # type: ignore[arg-type]
    # Paddle 2 writes the index -1 as the slice from -1 to 0.
    ends = [
        _TO_THE_END if (a, b) == (-1, 0) and axis in attrs["decrease_axis"] else b for axis, a, b in bounds
    ]
    starts = [0 if a < -(x.shape[axis] or _TO_THE_END) else a for axis, a, _ in bounds]
    return pd.slice(x, starts, ends, axes=axes, **attrs)


@_LOWERINGS.of("split")
def _with_all_sections(x: Term, sections: Ints, axis: Scalar) -> list[Term]:
    numbers = static_ints(sections, "sections")
    rest = static_int(dim(x, static_int(axis, "axis")), "the size") - sum(numbers) - 1
    return pd.split(x, [rest if number == -1 else number for number in numbers], axis)


@_LOWERINGS.at_site_of("add", "divide", "multiply", "slice", "split", "split_with_num", "subtract")
def _of_copies(site: PirSite) -> tuple[Any, ...]:
    operands = site.operands()
    blocked = [x for x in operands if isinstance(x, Value) and x.rank > 3 and may_be_blocked(x)]
    decline_unless(blocked)
    copies = [pd.assign(x) if any(x is each for each in blocked) else x for x in operands]
    return tuple(emit(site.op.name, *copies, **site.attrs))


@_LOWERINGS.of("slice")
def _with_strides(
    x: Term, starts: Ints, ends: Ints, *, axes: list[int], decrease_axis: list[int], **_: object
) -> Term:
    decline_unless(not decrease_axis)
    return pd.strided_slice(x, starts, ends, [1] * len(axes), axes=axes)


@_LOWERINGS.of("divide")
def _with_whole_dividend(x: Term, y: Term) -> Term:
    return pd.divide(spread_over(x, y), y)


def _widened(site: PirSite) -> tuple[Any, ...]:
    operands, ports = site.operands(), site.definition.signature.operands
    narrow = operands[0].dtype
    wide = "int32" if narrow in BYTES else "float64"
    given = [
        cast(x, wide) if isinstance(x, Term) and not port.mutable and x.dtype in (narrow, "float32") else x
        for x, port in zip(operands, ports, strict=True)
    ]
    made = emit(site.definition.signature.pure_name, *given, **site.attrs)
    return tuple(_narrowed(new, old) for new, old in zip(made, site.op.results, strict=True))


def _narrowed(new: Any, old: Value) -> Any:
    if isinstance(old.type, VectorType):
        return [cast(x, type.dtype) for x, type in zip(new, old.type.members, strict=True)]  # type: ignore[union-attr]
    return new and old.type and cast(new, old.dtype)


def _lowered(program: PirProgram) -> PirProgram:
    lowerings = [*_LOWERINGS, Lowering(listed("in_onednn"), _widened)]
    return legalize(program, lambda op, live: not is_miscomputed_by_onednn(op, live), lowerings)


def _before_widening(x: Value | None) -> Value | None:
    widening = x.made_by("pd_op.cast") if x is not None and x.dtype == "float64" else None
    source = widening.operands[0] if widening else None
    return source if source is not None and source.dtype == "float32" else None


def _widened_op(narrowing: Operation) -> Operation | None:
    """Return the op that `_widened` put before this cast, or one to which float64 makes no difference."""
    is_narrowing = narrowing.name == "pd_op.cast" and narrowing.results[0].dtype == "float32"
    op = x.op if is_narrowing and (x := narrowing.operands[0]) and x.dtype == "float64" else None
    if op is None or op.name not in _FAULTS or x is not op.results[0] or not _before_widening(op.operands[0]):
        return None
    is_exact = traits_of(op.name).moves_elements or op.name in ("pd_op.pad", "pd_op.pad3d")
    return op if is_exact or (op.is_from_legacy and op.origin == narrowing.origin) else None


def _is_cast_twice(op: Operation) -> bool:
    return op.name == "pd_op.cast" and _before_widening(op.operands[0]) is not None


def _without_widening(rewriter: Rewriter, narrowing: Operation) -> Sequence[Any] | None:
    if _is_cast_twice(narrowing) and (source := _before_widening(rewriter.operands(narrowing)[0])):
        return [pd.cast(source, **narrowing.attrs)]
    if (op := _widened_op(narrowing)) is None:
        return None
    operands = [_before_widening(x) or x for x in rewriter.operands(op)]
    return rewriter.builder.create(op.name, operands, op.attrs).results[:1]


AVOID_ONEDNN_KERNELS = Pass(
    "avoid oneDNN's wrong kernels",
    _lowered,
    needs=(PURIFY,),
    applies=lambda program: any(map(is_miscomputed_by_onednn, program.ops_where(_may_matter))),
)
DROP_WIDENING = Pass(
    "drop the casts that avoid oneDNN",
    lambda program: remove_dead_code(rewrite(program, _without_widening)),
    needs=(PURIFY,),
    applies=lambda program: any(
        _widened_op(op) or _is_cast_twice(op) for op in program.ops_where("pd_op.cast".__eq__)
    ),
)
