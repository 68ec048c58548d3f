"""All of the prover's rewrite rules. Each writes a call in one way that stands for all of its meaning.

A false proof is the worst fault that pirtool can have, so a rule must hold for every size and value, up to
the order of rounding. It may be given its own result, and must then make that very call again. None declines.
tests/verifier/test_proof_rules.py holds each rule against the op's kernel.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pirtool.ops.autodiff.gradients import substituted
from pirtool.ops.core.types import TensorType, fits_float32, to_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.formulas.draws import draws_dropout
from pirtool.ops.formulas.indices import coordinates_from_start, index_from_start
from pirtool.ops.formulas.resize_settings import OPS as RESIZES
from pirtool.ops.formulas.resize_settings import new_sizes, spatial_axes
from pirtool.ops.formulas.windows import from_channels_first, to_channels_first
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.lod.offsets import ATTACH, lod_of, with_lod
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.ops.running.bfloat16 import widened
from pirtool.ops.symbols.symbolic import LARGEST_SIZE, Sym, same
from pirtool.verifier.proof.graph import Graph, Node, Unprovable


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """One call, whose operands are in normal form."""

    graph: Graph
    name: str
    operands: list[Any]
    attrs: dict[str, Any]
    result: Any
    """The type of its first result."""

    def again(self, /, *operands: Any, **attrs: Any) -> tuple[Any, ...]:
        """The call with some of its first operands, or some attributes, replaced."""
        return tuple(emit(self.name, *operands, *self.operands[len(operands) :], **self.attrs | attrs))


Pattern: TypeAlias = Callable[[Match], Any]


_WINNERS = {
    "pd_op.greater_than": ("pd_op.maximum", "pd_op.fmax", -math.inf),
    "pd_op.less_than": ("pd_op.minimum", "pd_op.fmin", math.inf),
}


def _copy(step: Match) -> Any:
    return step.operands[0]


def _cast(step: Match) -> Any:
    """One that changes nothing vanishes, and so do those that have one op work in float64."""
    x = step.operands[0]
    if x.dtype == step.result.dtype:
        return x
    if x.dtype == "float64" and (narrow := _source(x, "pd_op.cast")) and narrow.dtype == "float32":
        return step.again(narrow)  # float64 holds every float32
    if (x.dtype, step.result.dtype) != ("float64", "float32"):
        return None
    if x.op == "view":
        return _viewed(step.graph, step.again(x.formula.operands[0])[0], x.shape)
    return _narrowed(x)


def _narrowed(x: Node) -> Any:
    """Return the op of x applied in float32, if all that it is given is exactly that."""
    signature, settings = find_signature(x.op), list(x.formula.attrs.values())
    if signature is None or signature.traits.random or signature.state or "dtype" in x.formula.attrs:
        return None
    numbers = (
        n for each in [*x.formula.operands, *settings] for n in (each if isinstance(each, list) else [each])
    )
    wide: dict[Term, Any] = {
        node: _source(node, "pd_op.cast") for node in x.formula.inputs if node.type is None or node.is_float
    }
    if not wide or not all(narrow and narrow.type and narrow.dtype == "float32" for narrow in wide.values()):
        return None
    if not all(fits_float32(number) for number in numbers if isinstance(number, float)):
        return None
    result = emit(x.op, *substituted(x.formula.operands, wide), **x.formula.attrs)[x.place[0]]
    return result[x.place[1]] if isinstance(result, list) else result


def _viewed(graph: Graph, x: Node, shape: Any) -> Any:
    """The same elements in another shape. It is no `reshape`, to which a size of 0 means something else."""
    if x.op == "fill":
        return _filled(graph, x.formula.operands[0], shape)
    x = x.formula.operands[0] if x.op == "view" else x
    if frozen(x.shape) == frozen(shape):
        return x
    type = x.tensor_type.with_shape(shape)
    if x.op == "constant":
        return graph.constant(x.data.reshape(shape))
    if x.numbers is not None:
        return graph.integers(TensorType(type.dtype, type.shape, x.numbers))
    return graph.one("view", [x, list(shape)], {}, type)


def _view(step: Match) -> Any:
    return None if None in step.result.shape else _viewed(step.graph, step.operands[0], step.result.shape)


def _transpose(step: Match) -> Any:
    """One that moves nothing vanishes, and so do two that undo each other."""
    x, perm = step.operands[0], step.attrs["perm"]
    if perm == list(range(x.rank)):
        return x
    if min(perm) < 0:
        return step.again(perm=[axis % x.rank for axis in perm])
    return _before_transpose(x, np.argsort(perm).tolist())


def _before_transpose(x: Node, perm: list[int]) -> Any:
    source = _source(x, "pd_op.transpose")
    return source if source and list(x.formula.attrs["perm"]) == perm else None


def _filled(graph: Graph, scalar: Node, shape: Any) -> Any:
    """One number throughout. A small one is written out, as folding would."""
    if all(isinstance(size, int) for size in shape) and math.prod(shape) <= MOST_FOLDED:
        return graph.constant(np.full(shape, scalar.data))
    return graph.one("fill", [scalar, list(shape)], {}, scalar.tensor_type.with_shape(shape))


def _fill(step: Match) -> Any:
    value = {"pd_op.full_like": step.operands[-1:], "pd_op.full_with_tensor": step.operands[:1]}.get(
        step.name
    )
    (number,) = value or [step.attrs["value"]]
    number = number.data.item() if isinstance(number, Node) else number
    if isinstance(number, Sym) or None in step.result.shape:
        return None
    scalar: Any = pd.full(shape=[], value=number, dtype=step.result.dtype)
    return _filled(step.graph, scalar, step.result.shape)


def _expand(step: Match) -> Any:
    x, shape = step.operands[0], step.result.shape
    if None in shape:
        return None
    if x.op == "fill" or (x.op == "constant" and x.data.size == 1):
        return _filled(
            step.graph, x.formula.operands[0] if x.op == "fill" else _viewed(step.graph, x, ()), shape
        )
    x = _of_rank(step.graph, x, len(shape))
    return x if frozen(x.shape) == frozen(shape) else pd.expand(x, list(shape))


def _of_rank(graph: Graph, x: Node, rank: int) -> Any:
    return _viewed(graph, x, (1,) * (rank - x.rank) + x.shape)


def _broadcasting(step: Match) -> Any:
    operands = [_of_rank(step.graph, x, step.result.rank) for x in step.operands]
    is_commutative = op_def(step.name).signature.traits.commutative
    return step.again(*sorted(operands, key=lambda x: x.serial) if is_commutative else operands)


def _divide(step: Match) -> Any:
    """The dividend is repeated along its axes of size 1, as some kernels need."""
    x, y = (_of_rank(step.graph, each, step.result.rank) for each in step.operands)
    shape = [
        other if type(size) is int and size == 1 else size
        for size, other in zip(x.shape, y.shape, strict=True)
    ]
    return step.again(x if frozen(x.shape) == frozen(tuple(shape)) else pd.expand(x, shape), y)


def _marked(node: Node | None) -> Node | None:
    """x, if the node is NaN where x is and 0 elsewhere."""
    x = _source(node, "pd_op.hardtanh")
    return x if node and x and node.formula.attrs["t_min"] == node.formula.attrs["t_max"] == 0 else None


def _is_number(node: Node) -> bool:
    """Return whether it is a constant that holds no NaN."""
    node = _source(node, "fill") or node
    return node.op == "constant" and not np.isnan(widened(node.data)).any()


def _where(step: Match) -> Any:
    """Taking x where it beats y, as a legacy `elementwise_max` does, is the extreme of y and x's numbers."""
    condition, *choices = step.operands
    if condition.op not in _WINNERS or step.result.dtype not in ("float32", "float64"):
        return None
    compared = condition.formula.operands
    if [pd.expand(x, list(condition.shape)) for x in compared] != choices:
        return None
    extreme, of_numbers, never_wins = _WINNERS[condition.op]
    x, y = compared
    return emit(extreme, x if _is_number(x) else emit(of_numbers, x, never_wins)[0], y)[0]


def _extreme(step: Match) -> Any:
    """The result is NaN wherever one operand is, so the other need not be made NaN there."""
    x, y = (_of_rank(step.graph, each, step.result.rank) for each in step.operands)
    _, of_numbers, never_wins = next(each for each in _WINNERS.values() if each[0] == step.name)
    for one, other in ((x, y), (y, x)):
        guarded = one.op == of_numbers and _is_all(one.formula.operands[1], never_wins)
        inner = _of_rank(step.graph, one.formula.operands[0], one.rank) if guarded else one
        if (plain := _source(other, "pd_op.subtract")) and _marked(other.formula.operands[1]) is inner:
            return step.again(inner, plain)
    is_same = x is y and step.name == "pd_op.maximum"
    return x if is_same else step.again(*sorted((x, y), key=lambda each: each.serial))


def _subtract(step: Match) -> Any:
    """Likewise, the largest or smallest of some elements is already NaN if one of them is."""
    extreme, shaped = step.operands
    total = _source(shaped, "view") or shaped
    x = _marked(_source(total, "pd_op.sum"))
    if x and any(_source(extreme, f"pd_op.{name}") is x for name in ("max", "min", "amax", "amin")):
        axes = [each.formula.attrs.get("axis", each.formula.operands[-1]) for each in (extreme, total)]
        if axes[0] == axes[1] and frozen(extreme.shape) == frozen(shaped.shape):
            return extreme
    return _broadcasting(step)


def _in_float32(step: Match) -> Any:
    """These kernels round their numbers to the data's dtype, and the formats store them in several widths."""
    if step.operands[0].dtype != "float32":
        return None
    attrs = {name: to_float32(value) for name, value in step.attrs.items() if isinstance(value, float)}
    return step.again(*(to_float32(x) if isinstance(x, float) else x for x in step.operands), **attrs)


def _scale(step: Match) -> Any:
    x, factor = step.operands
    if step.attrs["bias"]:
        return _in_float32(step)
    if not isinstance(factor, Node) and same(factor, 1):
        return x
    return _in_float32(step) if step.attrs["bias_after_scale"] else step.again(bias_after_scale=True)


def _dropout(step: Match) -> Any:
    x, _, probability = step.operands
    if not step.attrs["is_test"] or not isinstance(probability, float | int) or not x.is_float:
        return None
    mask = _filled(step.graph, step.graph.constant(np.ones((), np.uint8)), x.shape)
    return x if step.attrs["mode"] == "upscale_in_train" else pd.scale(x, 1 - probability), mask


def _channels_first(step: Match) -> tuple[Any, ...] | None:
    """An op on channels-last images is the channels-first one between two transposes."""
    x, layout = step.operands[0], step.attrs["data_format"]
    if layout not in CHANNELS_LAST or x.rank < 3:
        return None
    out, *rest = step.again(
        to_channels_first(x, layout), data_format="NCDHW" if layout == "NDHWC" else "NCHW"
    )
    return from_channels_first(out, layout), *rest


def _pad3d(step: Match) -> Any:
    return _channels_first(step) or _in_float32(step)


def _batch_norm(step: Match) -> Any:
    if (turned := _channels_first(step)) or not uses_running_statistics(**step.attrs):
        return turned
    flags = {"is_test": True, "use_global_stats": False, "trainable_statistics": False, "momentum": 0.9}
    layout = {"data_format": "NCHW"} if step.attrs["data_format"] == "AnyLayout" else {}
    out, _, _, *saved = step.again(**flags, **layout)
    return out, *step.operands[1:3], *saved


def _windows(step: Match) -> Any:
    """A depthwise convolution is a convolution, and `AnyLayout` means channels first."""
    if turned := _channels_first(step):
        return turned
    layout = step.attrs["data_format"]
    layout = ("NCHW" if step.result.rank == 4 else "NCDHW") if layout == "AnyLayout" else layout
    unused: dict[str, Any] = {}
    if step.attrs.get("global_pooling") or step.attrs.get("adaptive"):
        unused = {
            "paddings": [0] * (step.result.rank - 2),
            "padding_algorithm": "EXPLICIT",
            "ceil_mode": False,
        }
    return replace(step, name=step.name.replace("depthwise_", "")).again(data_format=layout, **unused)


def _matmul(step: Match) -> Any:
    """A vector is a row or a column, and a batch times one matrix is one product of all the batch's rows."""
    (x, y), view = step.operands, partial(_viewed, step.graph)
    if None in step.result.shape:
        return None
    if x.rank == 1:
        product = step.again(view(x, (1, *x.shape)), transpose_x=False)
    elif y.rank == 1:
        product = step.again(x, view(y, (*y.shape, 1)), transpose_y=False)
    elif x.rank > 2 and y.rank == 2 and not step.attrs["transpose_x"]:
        product = step.again(view(x, (math.prod(x.shape[:-1]), x.shape[-1])))
    else:
        return None
    return view(product[0], step.result.shape)


def _embedding(step: Match) -> Any:
    """`sparse` says only how the gradient is stored."""
    ids = step.operands[0]
    if step.attrs["sparse"]:
        return step.again(sparse=False)
    if ids.rank == 1 or None in step.result.shape:
        return None
    return _viewed(
        step.graph, step.again(_viewed(step.graph, ids, (math.prod(ids.shape),)))[0], step.result.shape
    )


def _from_zero(axes: Any, rank: int) -> Any:
    if isinstance(axes, list):
        return [_from_zero(axis, rank) for axis in axes]
    return axes + rank if isinstance(axes, int) and -rank <= axes < 0 else axes


def _along_axis(step: Match) -> Any:
    x = step.operands[0]
    rank = (x[0] if isinstance(x, list) else x).rank
    if "axis" in step.attrs:
        return step.again(axis=_from_zero(step.attrs["axis"], rank))
    return step.again(*step.operands[:-1], _from_zero(step.operands[-1], rank))


def _split(step: Match) -> Any:
    """A section of -1 is written out."""
    x, sections, axis = step.operands
    if isinstance(sections, list) and type(axis) is int and any(type(n) is int and n == -1 for n in sections):
        rest = x.shape[axis] - sum(sections) - 1
        return step.again(x, [rest if type(n) is int and n == -1 else n for n in sections])
    return _along_axis(step)


def _indexing(step: Match) -> Any:
    """The PIR ops count a negative index from the end themselves, so that need not be done beforehand."""
    x, index, *others = step.operands
    has_operand = step.name == "pd_op.gather"
    axis = _from_zero(others[0] if has_operand else step.attrs.get("axis", 0), x.rank)
    if not isinstance(axis, int):
        return None
    is_coordinates = step.name in ("pd_op.gather_nd", "pd_op.scatter_nd_add")
    for given in index.formula.inputs if index.op in ("pd_op.add", "integers") else ():
        if given.type and (given.dtype, frozen(given.shape)) == (index.dtype, frozen(index.shape)):
            resolved = (
                coordinates_from_start(given, x) if is_coordinates else index_from_start(given, x, axis)
            )
            index = given if resolved is index else index
    return step.again(x, index, *[axis] * has_operand, **{"axis": axis} if "axis" in step.attrs else {})


def _reduction(step: Match) -> Any:
    """No axes at all stand for every axis."""
    x = step.operands[0]
    axes = [] if step.attrs.get("reduce_all") else step.attrs.get("axis", step.operands[-1])
    if not x.rank or not isinstance(axes, list) or not all(isinstance(axis, int) for axis in axes):
        return None
    axes = sorted(_from_zero(axes, x.rank)) or list(range(x.rank))
    if step.name == "pd_op.sum" and not step.attrs["keepdim"] and None not in step.result.shape:
        return _viewed(step.graph, step.again(keepdim=True)[0], step.result.shape)
    attrs: dict[str, Any] = {"reduce_all": False, "dtype": step.result.dtype, "axis": axes}
    attrs = {name: value for name, value in attrs.items() if name in step.attrs}
    return step.again(*([] if "axis" in attrs else [x, axes]), **attrs)


def _reduce_as(step: Match) -> Any:
    x = step.operands[0]
    return x if (x.dtype, frozen(x.shape)) == (step.result.dtype, frozen(step.result.shape)) else None


def _diagonal(step: Match) -> Any:
    first, second = _from_zero([step.attrs["axis1"], step.attrs["axis2"]], step.operands[0].rank)
    offset = step.attrs["offset"] if first < second else -step.attrs["offset"]
    return step.again(axis1=min(first, second), axis2=max(first, second), offset=offset)


def _python_range(size: Any, start: Any, end: Any, stride: Any) -> tuple[Any, Any, Any]:
    """One spelling for all bounds that take the same elements."""
    if all(isinstance(number, int) for number in (size, start, end, stride)):
        taken = range(size)[start:end:stride] or range(0)
        return taken.start, taken.stop if taken.stop >= 0 else -size - 1, taken.step
    start, end = (max(-LARGEST_SIZE, min(b, LARGEST_SIZE)) if isinstance(b, int) else b for b in (start, end))
    return start, end, stride


def _bounds(step: Match, columns: list[Any]) -> tuple[list[int], list[Any]] | None:
    if not all(
        isinstance(column, list) and not any(isinstance(b, Node) for b in column) for column in columns
    ):
        return None
    x = step.operands[0]
    axes = _from_zero(step.attrs["axes"], x.rank)
    if not axes or len(set(axes)) < len(axes):
        return None
    rows = [_python_range(x.shape[axis], *row) for axis, *row in zip(axes, *columns, strict=True)]
    return axes, list(map(list, zip(*rows, strict=True)))


def _slice(step: Match) -> Any:
    x, starts, ends = step.operands
    picks = {a for a, flag in zip(step.attrs["axes"], step.attrs["infer_flags"], strict=False) if flag == -1}
    if isinstance(starts, list) and isinstance(ends, list):
        # Where a tensor may have picked one element, from -1 to 0 is the last.
        picked = (axis in picks and axis in step.attrs["decrease_axis"] for axis in step.attrs["axes"])
        rows = zip(picked, starts, ends, strict=True)
        ends = [LARGEST_SIZE if pick and start == -1 and end == 0 else end for pick, start, end in rows]
    if (found := _bounds(step, [starts, ends, [1] * len(step.attrs["axes"])])) is None:
        return _view(step) if not step.attrs["axes"] else None
    axes, (starts, ends, _) = found
    part = step.again(x, starts, ends, axes=axes, infer_flags=[], decrease_axis=[])[0]
    return _viewed(step.graph, part, step.result.shape) if step.attrs["decrease_axis"] else part


def _strided_slice(step: Match) -> Any:
    if (found := _bounds(step, step.operands[1:])) is None:
        return None
    axes, (starts, ends, strides) = found
    if all(same(stride, 1) for stride in strides):
        return pd.slice(step.operands[0], starts, ends, axes=axes, infer_flags=[], decrease_axis=[])
    return step.again(step.operands[0], starts, ends, strides, axes=axes)


def _set_value(step: Match) -> Any:
    if (found := _bounds(step, step.operands[-3:])) is None:
        return None
    return step.again(*step.operands[:-3], *found[1], axes=found[0])


def _resize(step: Match) -> Any:
    """The sizes are stated outright. A scale stays only if it changes the step between samples.

    The op is named after its method, and has the channels first if it is given an image that had them so.
    """
    x, out_size, size_tensor, scale_tensor = step.operands
    if step.name != (name := f"pd_op.{step.attrs['interp_method']}_interp"):
        return replace(step, name=name).again()
    if step.attrs["data_format"] == "NHWC" and (image := _before_transpose(x, [0, 2, 3, 1])):
        return pd.transpose(step.again(image, data_format="NCHW")[0], perm=[0, 2, 3, 1])
    axes = spatial_axes(x.rank, step.attrs["data_format"])
    old, new = ([shape[axis] for axis in axes] for shape in (x.shape, step.result.shape))
    given: list[Any] = [
        operand_type(out_size),
        [member.type for member in size_tensor or ()],
        operand_type(scale_tensor),
    ]
    scales = new_sizes(old, given[0], given[1], given[2], step.attrs)[1]
    if None in new or None in scales:
        return None
    is_whole = all(s % 1 == 0 and same(n, m * int(s)) for m, n, s in zip(old, new, scales, strict=False))
    sizes = step.graph.integers(TensorType("int32", (len(new),), tuple(new)))
    return step.again(x, sizes, None, None, scale=[] if is_whole else scales, out_d=-1, out_h=-1, out_w=-1)


def _recurrent(step: Match) -> Any:
    """The weights give the input's size, whatever the attribute says. The last operand is scratch space."""
    if draws_dropout(**step.attrs):
        raise Unprovable("pirtool cannot run an rnn with dropout between its layers")
    return step.again(*step.operands[:-1], None, input_size=0)


def _empty_array(step: Match) -> Any:
    """Its dtype is that of what is written to it later."""
    return step.again(dtype="float32")


def _source(node: Node | None, op: str) -> Any:
    """The first operand, if the node is the first result of that op."""
    return node.formula.operands[0] if node and node.op == op and node.place == (0,) else None


def _is_all(node: Node | None, number: float) -> bool:
    node = _source(node, "fill") or node
    return node is not None and node.op == "constant" and bool((node.data == number).all())


def _attach(step: Match) -> Any:
    """Offsets count rows, so they lose nothing on their way through int32."""

    def as_before(offsets: Node) -> Node:
        wide = _source(narrow := _source(offsets, "pd_op.cast"), "pd_op.cast")
        return wide if wide and (wide.dtype, narrow.dtype) == ("int64", "int32") else offsets

    return step.again(step.operands[0], list(map(as_before, step.operands[1])))


def _sequence_pool(step: Match) -> Any:
    """There is one row for each sequence, and the outer levels stay."""
    x, (out, index) = step.operands[0], step.again(is_test=True)
    *outer, offsets = lod_of(x)
    rows: Any = with_lod(out, [])
    return with_lod(_viewed(step.graph, rows, (offsets.sizes[0] - 1, *x.shape[1:])), outer), index


def _counted_offsets(step: Match) -> Any:
    """Paddle has no op that gives offsets. A 0, then the running total of ones pooled by sequence, does."""
    parts: Any = _source(step.operands[0], "pd_op.concat") or []
    is_plain = not (step.attrs["exclusive"] or step.attrs["reverse"]) and step.operands[0].dtype == "int64"
    if not is_plain or len(parts) != 2 or not _is_all(parts[0], 0) or frozen(parts[0].shape) != (1,):
        return None
    counts = _source(_source(parts[1], "pd_op.cast"), "view")
    counts = _source(counts, ATTACH) or counts  # without its outer levels
    ones = _source(counts, "pd_op.sequence_pool")
    if not _is_all(_source(ones, ATTACH), 1) or ones.dtype != "float32" or frozen(ones.shape[1:]) != (1,):
        return None
    pooling = counts.formula.attrs
    return lod_of(ones)[-1] if (pooling["pooltype"], pooling["pad_value"]) == ("SUM", 0) else None


MOST_FOLDED = 1024
"""Constants up to this size are written out, as `opt --pass fold` does."""

_TABLE: dict[Pattern, str] = {
    _copy: "assign assign_array share_data share_data_ sync_calc_stream sync_comm_stream depend",
    _cast: "cast",
    _view: "reshape flatten squeeze unsqueeze",
    _transpose: "transpose",
    _fill: "full full_like full_with_tensor full_batch_size_like",
    _expand: "expand expand_as",
    _broadcasting: "add multiply fmax fmin floor_divide remainder elementwise_pow "
    "equal not_equal less_than less_equal greater_than greater_equal",
    _divide: "divide",
    _extreme: "maximum minimum",
    _subtract: "subtract",
    _where: "where",
    _in_float32: "leaky_relu softplus logit group_norm pad clip",
    _pad3d: "pad3d",
    _scale: "scale",
    _dropout: "dropout",
    _batch_norm: "batch_norm",
    _windows: "conv2d depthwise_conv2d conv3d conv2d_transpose depthwise_conv2d_transpose conv3d_transpose "
    "pool2d pool3d",
    _matmul: "matmul",
    _embedding: "embedding",
    _along_axis: "softmax log_softmax concat split_with_num repeat_interleave "
    "repeat_interleave_with_tensor_index",
    _split: "split",
    _indexing: "gather gather_nd index_select take_along_axis scatter scatter_nd_add index_add "
    "put_along_axis",
    _reduction: "sum mean max min prod amax amin all any logsumexp",
    _reduce_as: "reduce_as",
    _diagonal: "diagonal",
    _slice: "slice",
    _strided_slice: "strided_slice",
    _set_value: "set_value set_value_with_tensor",
    _resize: " ".join(RESIZES),
    _recurrent: "rnn",
    _empty_array: "create_array",
    _attach: ATTACH,
    _sequence_pool: "sequence_pool",
    _counted_offsets: "cumsum",
}
RULES = {
    name if "." in name else f"pd_op.{name}": rule for rule, names in _TABLE.items() for name in names.split()
}
