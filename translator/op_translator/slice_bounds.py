"""Slice bounds between Paddle 2.6's meaning and Paddle 3's, which is Python's.

With a positive step the two agree, except that Paddle 2.6 fails on bounds that cross. With a
negative step, Paddle 2.6 reads an end of -1 as "through the first element", and moves a start
that lies before the axis onto it. Its `strided_slice` moves such an end onto the axis too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import as_tensor, dim, entries
from pirtool.ops.notation.pieces import END
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.ops.symbols.shapes import axis_index


@dataclass(frozen=True)
class Range:
    """What is taken along one axis of `x`."""

    x: Term
    axis: int
    start: Size
    end: Size
    step: Size

    @property
    def ascends(self) -> bool:
        return isinstance(self.step, int) and self.step > 0


def ranges(x: Term, axes: Sequence[int], starts: Ints, ends: Ints, steps: Ints) -> list[Range]:
    columns = {"starts": entries(starts), "ends": entries(ends), "steps": entries(steps)}
    for name, bounds in columns.items():
        require(len(bounds) == len(axes), f"expected {len(axes)} {name} for axes {axes}, found {len(bounds)}")
    require(x.rank or not axes, "a 0-D tensor has no axis to slice")
    return [Range(x, *row) for row in zip(from_zero(axes, x), *columns.values(), strict=True)]


def from_zero(axes: Sequence[int], x: Term) -> list[int]:
    """Resolve negative axes, on which the slicing kernels and `unique` of every release go wrong."""
    return [axis_index(axis, x.rank) for axis in axes]


def _where(condition: Term, a: Size, b: Size) -> Term:
    return pd.where(condition, as_tensor(a, "int64"), as_tensor(b, "int64"))


def _onto_axis(bound: Size, span: Range) -> Size:
    if isinstance(bound, int) and bound >= -1:
        return bound
    lowest = -dim(span.x, span.axis)
    if isinstance(bound, int) and isinstance(lowest, int):
        return max(bound, lowest)
    return pd.maximum(bound, lowest)


def as_python(span: Range, clamps_end: bool) -> Range:
    """Return the same elements as a legacy range selects."""
    if span.ascends:
        return span
    end = _onto_axis(span.end, span) if clamps_end else span.end
    # Only with a negative step does -1 stand for the place before the first element.
    minus_one: Size = -END if isinstance(span.step, int) else _where(pd.less_than(span.step, 0), -END, -1)
    if isinstance(span.end, Term):
        end = _where(pd.equal(span.end, -1), minus_one, end)
    elif span.end == -1:
        end = minus_one
    return replace(span, start=_onto_axis(span.start, span), end=end)


def as_legacy(span: Range) -> Range | None:
    """Return the same elements as a PIR range selects, or None if it must be `mirrored` first."""
    start, end, step, size = span.start, span.end, span.step, span.x.shape[span.axis]
    if isinstance(step, Term):
        return _as_legacy_for_any_step(span, step)
    if isinstance(start, Term) or isinstance(end, Term):
        return span if step > 0 else None
    if size is not None:
        taken = range(size)[start:end:step]
        if taken:
            return span if step > 0 else replace(span, start=taken.start, end=taken.stop)
    elif (start < 0) != (end < 0) or (end - start) * step > 0:
        if step > 0 or (start >= -1 and end >= 0):
            return span
        return replace(span, end=-1) if start >= -1 and end <= -END else None
    return replace(span, start=0, end=0, step=1)


def _as_legacy_for_any_step(span: Range, step: Term) -> Range:
    size = as_tensor(dim(span.x, span.axis), "int64")

    def on_axis(bound: Size) -> Term:
        given = as_tensor(bound, "int64")
        return pd.maximum(pd.minimum(_where(pd.less_than(given, 0), given + size, given), size - 1), -1)

    start, end = on_axis(span.start), on_axis(span.end)
    descends, is_empty = pd.less_than(step, 0), pd.less_equal(start, end)
    return replace(
        span,
        start=_where(descends, _where(is_empty, 0, start), span.start),
        end=_where(descends, _where(is_empty, 0, end), span.end),
    )


def mirrored(span: Range) -> Range:
    """Return the same elements of a flipped axis, which are reached with a positive step."""
    return replace(span, start=-1 - span.start, end=-1 - span.end, step=-span.step)
