"""Whole numbers that are not known before a program runs: polynomials over unknown sizes and elements.

A `Sym` does arithmetic like an int, so rules written for numbers take it unchanged. A comparison that
its bounds do not settle is put to the current `Decider`, through which `paths.explore` tries both answers.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, TypeAlias
from weakref import WeakValueDictionary

LARGEST_SIZE = 2**31 - 1
# Squaring doubles each of these, so a short program could otherwise ask for a polynomial without end.
_MOST_TERMS, _HIGHEST_DEGREE, _LARGEST_FACTOR = 256, 24, 2**64
_MOST_BROADCAST = 64  # or the sizes that go into one would grow with the program

Bounds: TypeAlias = tuple[float, float]
Monomial: TypeAlias = tuple["Atom", ...]
Terms: TypeAlias = tuple[tuple[Monomial, int], ...]
Integer: TypeAlias = "int | Sym"
Compute: TypeAlias = Callable[[Callable[[Integer], int]], int]
"""Gives the value of an atom, from a way to evaluate its parts."""


class Untraceable(Exception):
    """Code needs the actual value of something that is only a symbol."""


class Atom:
    """A factor that arithmetic cannot take apart. There is one object for each, so identity compares them."""

    __slots__ = ("__weakref__", "bounds", "compute", "label", "serial", "symbols")
    label: Hashable
    bounds: Bounds
    serial: int
    symbols: frozenset["Atom"]
    """The symbols that it is computed from. A symbol has only itself."""
    compute: Compute | None
    """None for a symbol."""


_derived: WeakValueDictionary[Hashable, Atom] = WeakValueDictionary()
_serials = itertools.count()


def symbol(label: Hashable, limits: Bounds) -> "Sym":
    """A new unknown number. The label only says what it stands for."""
    new = _new_atom(label, limits, None)
    new.symbols = frozenset([new])
    return Sym((((new,), 1),))


def derived(label: Hashable, limits: Bounds, parts: Iterable[Integer], compute: Compute) -> "Sym":
    """A number that no polynomial gives. Two with one label are the same number."""
    if (found := _derived.get(label)) is None:
        found = _derived[label] = _new_atom(label, limits, compute)
        found.symbols = frozenset().union(*map(symbols_of, parts))
    return Sym((((found,), 1),))


def _new_atom(label: Hashable, limits: Bounds, compute: Compute | None) -> Atom:
    new = Atom()
    new.label, new.bounds, new.serial, new.compute = label, limits, next(_serials), compute
    return new


class Decider(Protocol):
    trusts_broadcasts: bool
    """Whether sizes that are broadcast together are taken to fit, so that nothing is asked of them."""

    def is_at_least(self, terms: Terms, number: int) -> bool: ...

    def is_exactly(self, terms: Terms, number: int) -> bool: ...


decider: ContextVar[Decider | None] = ContextVar("decider", default=None)


class Sym:
    __slots__ = ("terms",)
    __array_ufunc__ = None
    # A set would answer whether it holds a number without the comparison being decided.
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __add__(self, other: Any) -> Any:
        if type(other) is int:  # the commonest case, which needs no sorting
            atoms, constant = self.terms[0]
            total, varying = (other, self.terms) if atoms else (other + constant, self.terms[1:])
            return Sym((((), total), *varying) if total else varying)
        return from_terms([*self.terms, *terms_of(other)]) if _is_integer(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        if not _is_integer(other):
            return NotImplemented
        _check_product(self.terms, terms_of(other))
        if type(other) is int:
            return Sym(tuple([(atoms, factor * other) for atoms, factor in self.terms])) if other else 0
        return from_terms(
            (tuple(sorted(left + right, key=_serial)), a * b)
            for left, a in self.terms
            for right, b in terms_of(other)
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __floordiv__(self, other: Any) -> Any:
        return _quotient(self, other) if _is_integer(other) else NotImplemented

    def __rfloordiv__(self, other: Any) -> Any:
        return _quotient(other, self) if _is_integer(other) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other

    def __rmod__(self, other: Any) -> Any:
        return other - other // self * self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Sym) and other.terms == self.terms:
            return True
        return other is not None and _is_zero(self - other)  # None is how a rule spells "not known"

    def __ge__(self, other: Any) -> bool:
        return _is_not_negative(self - other)

    def __le__(self, other: Any) -> bool:
        return _is_not_negative(other - self)

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def __lt__(self, other: Any) -> bool:
        return not self >= other

    def __bool__(self) -> bool:
        return not _is_zero(self)

    def __index__(self) -> NoReturn:
        raise Untraceable

    def __repr__(self) -> str:
        shown = ("*".join([str(factor), *(f"s{a.serial}" for a in atoms)]) for atoms, factor in self.terms)
        return " + ".join(term.removeprefix("1*") for term in shown)


def _check_product(left: Terms, right: Terms) -> None:
    """Raise `Untraceable` if the product of two polynomials would be too large to work with."""
    if len(left) * len(right) > _MOST_TERMS:
        raise Untraceable
    for atoms, a in left:
        for others, b in right:
            if len(atoms) + len(others) > _HIGHEST_DEGREE or abs(a * b) > _LARGEST_FACTOR:
                raise Untraceable


def _is_integer(number: object) -> bool:
    return isinstance(number, int | Sym)


def _serial(atom: Atom) -> int:
    return atom.serial


def terms_of(number: Integer) -> Terms:
    """A hashable form, equal for numbers that are the same polynomial. The constant comes first."""
    return number.terms if isinstance(number, Sym) else (((), int(number)),) if number else ()


def from_terms(terms: Iterable[tuple[Monomial, int]]) -> Integer:
    sums: dict[Monomial, int] = defaultdict(int)
    for atoms, factor in terms:
        sums[atoms] += factor
    kept = sorted((term for term in sums.items() if term[1]), key=lambda term: list(map(_serial, term[0])))
    return Sym(tuple(kept)) if kept and kept[-1][0] else sums[()]


def same(a: Any, b: Any) -> bool:
    """Whether two numbers are equal for certain. Unlike `==`, this never asks for a decision."""
    if isinstance(a, Sym) or isinstance(b, Sym):
        return isinstance(a, Sym) and isinstance(b, Sym) and a.terms == b.terms
    return bool(a == b)


def symbols_of(number: object) -> frozenset[Atom]:
    atoms = (atom for atoms, _ in number.terms for atom in atoms) if isinstance(number, Sym) else ()
    return frozenset().union(*(atom.symbols for atom in atoms))


def is_data(number: object) -> bool:
    """Whether a number comes from a tensor's elements. Only those symbols can be negative."""
    return any(each.bounds[0] < 0 for each in symbols_of(number))


def bounds(number: Integer, of_atom: Callable[[Atom], Bounds] = lambda atom: atom.bounds) -> Bounds:
    low: float = 0
    high: float = 0
    for atoms, factor in terms_of(number):
        least: float = factor
        most: float = factor
        for each in atoms:
            ends = [a * b if a and b else 0 for b in of_atom(each) for a in (least, most)]
            least, most = min(ends), max(ends)
        low, high = low + least, high + most
    return low, high


def value_of(number: Integer, symbol_value: Callable[[Atom], int], found: dict[Atom, int]) -> int:
    """`found` keeps the value of each atom that was needed, and may be shared between calls."""

    # Nothing here refers to itself: such a cycle would keep `symbol_value` and its tensors in memory.
    def atom_value(atom: Atom) -> int:
        if atom not in found:
            compute = atom.compute
            found[atom] = (
                compute(lambda part: value_of(part, symbol_value, found)) if compute else symbol_value(atom)
            )
        return found[atom]

    return sum(factor * math.prod(map(atom_value, atoms)) for atoms, factor in terms_of(number))


def split_off_constant(number: Sym) -> tuple[Terms, int, int]:
    """`terms`, `factor` and `constant`, where all multiples and shifts of a number have the same terms."""
    constant = 0 if number.terms[0][0] else number.terms[0][1]
    varying = number.terms[1:] if constant else number.terms
    factor = math.gcd(*(factor for _, factor in varying)) * (1 if varying[0][1] > 0 else -1)
    return tuple((atoms, each // factor) for atoms, each in varying), factor, constant


@dataclass(frozen=True, slots=True)
class _Broadcast:
    """The label of the size that some sizes give together. Their order and their grouping do not count."""

    sizes: frozenset[Terms]


def broadcasts_are_trusted() -> bool:
    return (current := decider.get()) is not None and current.trusts_broadcasts


def broadcast_size(a: "Integer | None", b: "Integer | None") -> "Integer | None":
    """None unless both are numbers and the current decider trusts broadcasts."""
    if a is None or b is None or not broadcasts_are_trusted():
        return None
    for size, other in ((a, b), (b, a)):
        if same(other, 1) or (not same(size, 1) and (isinstance(size, int) or bounds(size)[0] > 1)):
            return size
    sizes = _broadcast_parts(a) | _broadcast_parts(b)
    if len(sizes) == 1:
        return a
    limits = max(min(bounds(a)[0], bounds(b)[0]), 0), max(bounds(a)[1], bounds(b)[1])
    if len(sizes) > _MOST_BROADCAST:
        return symbol("a broadcast", limits)
    parts = list(map(Sym, sizes))
    return derived(
        _Broadcast(sizes), limits, parts, lambda value: min(map(value, parts), key=lambda n: n == 1)
    )


def _broadcast_parts(size: Integer) -> frozenset[Terms]:
    match terms := terms_of(size):
        case [[[Atom(label=_Broadcast(sizes))], 1]]:
            return sizes
    return frozenset([terms])


def _current_decider() -> Decider:
    if (current := decider.get()) is None:
        raise Untraceable
    return current


def _is_not_negative(number: Integer) -> bool:
    low, high = bounds(number)
    if not isinstance(number, Sym) or low >= 0 or high < 0:
        return low >= 0
    terms, factor, constant = split_off_constant(number)
    if factor > 0:
        return _current_decider().is_at_least(terms, -(constant // factor))
    return not _current_decider().is_at_least(terms, constant // -factor + 1)


def _is_zero(number: Integer) -> bool:
    low, high = bounds(number)
    if not isinstance(number, Sym) or low > 0 or high < 0:
        return low == high == 0
    terms, factor, constant = split_off_constant(number)
    return constant % factor == 0 and _current_decider().is_exactly(terms, -constant // factor)


def _quotient(a: Integer, b: Integer) -> Integer:
    if b == 0:
        raise ZeroDivisionError
    if isinstance(b, int):
        if b < 0:
            return _quotient(-a, -b)
        whole = from_terms((atoms, f // b) for atoms, f in terms_of(a) if f % b == 0 or not atoms)
        rest = a - whole * b
        low, high = (end if math.isinf(end) else end // b for end in bounds(rest))
        return whole + (int(low) if low == high else _divided(rest, b, (low, high)))
    if (exact := _exact_quotient(a, b)) is not None:
        return exact
    is_plain = bounds(a)[0] >= 0 and bounds(b)[0] >= 0
    return _divided(a, b, (0, bounds(a)[1]) if is_plain else (-math.inf, math.inf))


def _divided(a: Integer, b: Integer, limits: Bounds) -> Sym:
    def compute(value: Callable[[Integer], int]) -> int:
        return value(a) // value(b) if value(b) else 0  # only a path that is not taken divides by 0

    return derived(("//", terms_of(a), terms_of(b)), limits, (a, b), compute)


def _exact_quotient(a: Integer, b: Sym) -> "Integer | None":
    if same(a, b):
        return 1
    if len(b.terms) > 1:
        return None
    ((divisors, divisor),) = b.terms
    quotient = []
    for atoms, factor in terms_of(a):
        if factor % divisor or any(atoms.count(each) < divisors.count(each) for each in divisors):
            return None
        left = list(atoms)
        for each in divisors:
            left.remove(each)
        quotient.append((tuple(left), factor // divisor))
    return from_terms(quotient)
