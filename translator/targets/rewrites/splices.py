"""`set_value` as slices and a `concat`, for the runtimes in which a slice may turn out empty."""

from pirtool.ops.notation.algebra import dim, entries
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.targets.rewrites.movement import part
from pirtool.translator.targets.rewrites.writes import aligned, spread_like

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
    return _spliced(x, aligned(values, x.rank, **layout), list(spans))


def _spliced(x: Term, values: Term, spans: list[tuple[int, Size, Size]]) -> Term:
    if not spans:
        return spread_like(values, x)
    (axis, start, end), *others = spans
    old = part(x, axis, start, end)
    if old.shape[axis] == 0:
        return x
    head = None if isinstance(start, int) and not start else part(x, axis, 0, start)
    # The end itself may lie before the start.
    tail = part(x, axis, dim(head, axis) + dim(old, axis) if head else end, _END)
    pieces = [each for each in (head, _spliced(old, values, others), tail) if each and each.shape[axis] != 0]
    return pd.concat(pieces, axis) if len(pieces) > 1 else pieces[0]
