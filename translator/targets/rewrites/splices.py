"""`set_value` as slices and a `concat`, for the runtimes in which a slice may turn out empty."""

from pirtool.ops.notation.algebra import dim, entries
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.targets.rewrites.movement import part
from pirtool.translator.targets.rewrites.writes import aligned, from_start, spread_like

SPLICES = Lowerings()

_END = 2**31 - 1


@SPLICES.of("set_value_with_tensor")
def splice(
    x: Term, values: Term, starts: Ints, ends: Ints, steps: Ints, *, axes: list[int], **layout: list[int]
) -> Term:
    """What is not written is copied in whole runs, and no element is compared or looked up."""
    decline_unless(axes and x.dtype != "bool")
    decline_unless(all(isinstance(step, int) and step == 1 for step in entries(steps)))
    spans = zip((axis % x.rank for axis in axes), entries(starts), entries(ends), strict=True)
    return _spliced(x, aligned(values, x.rank, **layout), list(spans), [])


def _spliced(x: Term, values: Term, spans: list[tuple[int, Size, Size]], cut: list[int]) -> Term:
    if not spans:
        # OpenVINO broadcasts a size of 1 to 1 where 0 is asked for.
        open_axes = [axis for axis in cut if x.shape[axis] is None and values.shape[axis] in (1, None)]
        values = spread_like(values, x)
        for axis in open_axes:
            values = part(values, axis, 0, dim(x, axis))
        return values
    (axis, start, end), *others = spans
    size = dim(x, axis)
    first = _clamped(from_start(start, size), 0, size)
    last = _clamped(from_start(end, size), first, size)
    if isinstance(first, int) and first == last:
        return x
    pieces = [_spliced(part(x, axis, first, last), values, others, [*cut, axis])]
    if isinstance(first, Term) or first > 0:
        pieces.insert(0, part(x, axis, 0, first))
    if isinstance(end, Term) or end < (x.shape[axis] or _END):
        pieces.append(part(x, axis, last, _END))
    return pd.concat(pieces, axis) if len(pieces) > 1 else pieces[0]


def _clamped(bound: Size, low: Size, high: Size) -> Size:
    if isinstance(bound, int) and isinstance(low, int):
        bound = max(bound, low)
        return min(bound, high) if isinstance(high, int) else bound and pd.minimum(high, bound)
    return pd.minimum(pd.maximum(bound, low), high)
