"""The gradient ops of arithmetic on integers. There is no slope, but Paddle applies the usual formulas."""

from collections.abc import Callable

from pirtool.ops.autodiff.derivation import Slots
from pirtool.ops.autodiff.recovery import GradientOp
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.notation.algebra import reshape_like, sum_like
from pirtool.ops.notation.terms import Term, leaves

# From the cotangent, x and y. As in the forward op, each quotient is cut towards zero.
_FORMULAS: dict[str, Callable[[Term, Term, Term], tuple[Term, Term]]] = {
    "add": lambda g, x, y: (g, g),
    "sub": lambda g, x, y: (g, -g),
    "mul": lambda g, x, y: (g * y, g * x),
    "div": lambda g, x, y: (g / y, -(g * (x / y)) / y),
}


def is_integer_arithmetic(kind: str, g: Term | None) -> bool:
    """`kind` is the first three letters of the operation."""
    return kind in _FORMULAS and g is not None and "int" in g.dtype


def integer_gradients(kind: str, g: Term, x: Term, y: Term, axis: int) -> tuple[Term, ...]:
    pair = aligned(x, y, axis)
    parts = zip(_FORMULAS[kind](g, *pair), pair, (x, y), strict=True)
    return tuple(reshape_like(sum_like(part, placed), own) for part, placed, own in parts)


def of_integers(op: GradientOp) -> Slots | None:
    """Return the outputs of a legacy gradient op of arithmetic on integers, or None for any other op."""
    kind = op.type.removeprefix("elementwise_").removesuffix("_grad")
    if not is_integer_arithmetic(kind, g := next(iter(leaves(op.slots.get("Out@GRAD"))), None)):
        return None
    assert g is not None
    by_x, by_y = integer_gradients(kind, g, op.input("X"), op.input("Y"), op.attr("axis"))
    return {slot: [term] for slot, term in (("X@GRAD", by_x), ("Y@GRAD", by_y)) if slot in op.wanted}
