"""Rules for ops that fill, reshape, slice or index."""

from typing import Any

import numpy as np

from pirtool.ops.formulas.indices import coordinates_from_start, index_from_start
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.notation.terms import pd
from pirtool.ops.symbols.symbolic import LARGEST_SIZE, Sym, same
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.proof.rules.match import Match, before_transpose, filled, from_zero, of_rank, viewed


def view_rule(step: Match) -> Any:
    return None if None in step.result.shape else viewed(step.graph, step.operands[0], step.result.shape)


def transpose_rule(step: Match) -> Any:
    """One that moves nothing vanishes, and so do two that undo each other."""
    x, perm = step.operands[0], step.attrs["perm"]
    if perm == list(range(x.rank)):
        return x
    if min(perm) < 0:
        return step.again(perm=[axis % x.rank for axis in perm])
    return before_transpose(x, np.argsort(perm).tolist())


def fill_rule(step: Match) -> Any:
    value = {"pd_op.full_like": step.operands[-1:], "pd_op.full_with_tensor": step.operands[:1]}.get(
        step.name
    )
    (number,) = value or [step.attrs["value"]]
    number = number.data.item() if isinstance(number, Node) else number
    if isinstance(number, Sym) or None in step.result.shape:
        return None
    scalar: Any = pd.full(shape=[], value=number, dtype=step.result.dtype)
    return filled(step.graph, scalar, step.result.shape)


def expand_rule(step: Match) -> Any:
    x, shape = step.operands[0], step.result.shape
    if None in shape:
        return None
    if x.op == "fill" or (x.op == "constant" and x.data.size == 1):
        return filled(
            step.graph, x.formula.operands[0] if x.op == "fill" else viewed(step.graph, x, ()), shape
        )
    x = of_rank(step.graph, x, len(shape))
    return x if frozen(x.shape) == frozen(shape) else pd.expand(x, list(shape))


def along_axis_rule(step: Match) -> Any:
    x = step.operands[0]
    rank = (x[0] if isinstance(x, list) else x).rank
    if "axis" in step.attrs:
        return step.again(axis=from_zero(step.attrs["axis"], rank))
    return step.again(*step.operands[:-1], from_zero(step.operands[-1], rank))


def split_rule(step: Match) -> Any:
    """A section of -1 is written out."""
    x, sections, axis = step.operands
    if isinstance(sections, list) and type(axis) is int and any(type(n) is int and n == -1 for n in sections):
        rest = x.shape[axis] - sum(sections) - 1
        return step.again(x, [rest if type(n) is int and n == -1 else n for n in sections])
    return along_axis_rule(step)


def indexing_rule(step: Match) -> Any:
    """The PIR ops count a negative index from the end themselves, so that need not be done beforehand."""
    x, index, *others = step.operands
    has_operand = step.name == "pd_op.gather"
    axis = from_zero(others[0] if has_operand else step.attrs.get("axis", 0), x.rank)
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


def diagonal_rule(step: Match) -> Any:
    first, second = from_zero([step.attrs["axis1"], step.attrs["axis2"]], step.operands[0].rank)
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
    axes = from_zero(step.attrs["axes"], x.rank)
    if not axes or len(set(axes)) < len(axes):
        return None
    rows = [_python_range(x.shape[axis], *row) for axis, *row in zip(axes, *columns, strict=True)]
    return axes, list(map(list, zip(*rows, strict=True)))


def slice_rule(step: Match) -> Any:
    x, starts, ends = step.operands
    picks = {a for a, flag in zip(step.attrs["axes"], step.attrs["infer_flags"], strict=False) if flag == -1}
    if isinstance(starts, list) and isinstance(ends, list):
        # Where a tensor may have picked one element, from -1 to 0 is the last.
        picked = (axis in picks and axis in step.attrs["decrease_axis"] for axis in step.attrs["axes"])
        rows = zip(picked, starts, ends, strict=True)
        ends = [LARGEST_SIZE if pick and start == -1 and end == 0 else end for pick, start, end in rows]
    if (found := _bounds(step, [starts, ends, [1] * len(step.attrs["axes"])])) is None:
        return view_rule(step) if not step.attrs["axes"] else None
    axes, (starts, ends, _) = found
    part = step.again(x, starts, ends, axes=axes, infer_flags=[], decrease_axis=[])[0]
    return viewed(step.graph, part, step.result.shape) if step.attrs["decrease_axis"] else part


def strided_slice_rule(step: Match) -> Any:
    if (found := _bounds(step, step.operands[1:])) is None:
        return None
    axes, (starts, ends, strides) = found
    if all(same(stride, 1) for stride in strides):
        return pd.slice(step.operands[0], starts, ends, axes=axes, infer_flags=[], decrease_axis=[])
    return step.again(step.operands[0], starts, ends, strides, axes=axes)


def set_value_rule(step: Match) -> Any:
    if (found := _bounds(step, step.operands[-3:])) is None:
        return None
    return step.again(*step.operands[:-3], *found[1], axes=found[0])


def empty_array_rule(step: Match) -> Any:
    """Its dtype is that of what is written to it later."""
    return step.again(dtype="float32")
