"""`int(size * scale)` as float64 gives it, in integer arithmetic, since few runtimes have float64."""

from bisect import bisect_left
from fractions import Fraction

from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, pd

_LARGEST_DENOMINATOR = 1000
_SIZE_BITS = 24


def as_fraction(scale: float) -> Fraction | None:
    """The simple fraction that a scale was rounded from, if there is one."""
    fraction = Fraction(scale).limit_denominator(_LARGEST_DENOMINATOR)
    return fraction if float(fraction) == scale else None


def scaled_size(size: Term, scale: float, fraction: Fraction) -> Term:
    """For an int64 of shape [1]. A product that should be whole may fall short, as 90 * 0.7 does."""
    product = size * fraction.numerator
    if edges := _edges_of_short_products(scale, fraction):
        passed = cast(pd.greater_equal(size, pd.full_int_array(value=edges)), "int64")
        signs = pd.full_int_array(value=[(-1) ** position for position in range(len(edges))])
        product = product - pd.sum(passed * signs, [0], keepdim=True)
    return product // fraction.denominator


def _edges_of_short_products(scale: float, fraction: Fraction) -> list[int]:
    """The sizes at which whole products start and stop falling short, in turn.

    The error grows with the product and the rounding step doubles at each power of two. So between
    two powers, those that fall short are the last ones.
    """
    up, down = fraction.numerator, fraction.denominator
    edges = []
    for bits in range(_SIZE_BITS):
        counts = range(2**bits // 2 // up + 1, 2**bits // up + 1)
        first = bisect_left(counts, True, key=lambda count: count * down * scale < count * up)
        if first < len(counts):
            edges += [counts[first] * down, counts[-1] * down + 1]
    return edges
