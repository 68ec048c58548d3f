"""A term's LoD as terms of its own: one int64 vector of offsets a level, the outermost first.

`lod.offsets` reads a level and `lod.attach` sets them all. Paddle has neither: translator/lod takes them
out of a program before it is written.
"""

from collections.abc import Sequence
from typing import TypeAlias

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.types import TensorType
from pirtool.ops.notation.algebra import cast, constant
from pirtool.ops.notation.terms import Term, emit, pd

Lod: TypeAlias = list[Term]

ATTACH, OFFSETS = "lod.attach", "lod.offsets"


class NoLod(Invalid):
    """An op needs the LoD of an operand that has none."""

    SIGN = "has no LoD"

    def __init__(self, type: TensorType, name: str) -> None:
        super().__init__(
            f"{name} ({type}) {self.SIGN} to divide it into sequences; the input that it comes from needs "
            "a lod_level, and its offsets in the feed as NAME.lod0"
        )
        self.type = type


def expect_lod(x: TensorType, name: str = "x") -> None:
    if not x.lod_level:
        raise NoLod(x, name)


def lod_of(x: Term) -> Lod:
    return [emit(OFFSETS, x, level=level)[0] for level in range(-x.tensor_type.lod_level, 0)]


def with_lod(x: Term, lod: Sequence[Term]) -> Term:
    """The same rows with this LoD in place of their own. It may have no level."""
    if not lod and not x.tensor_type.lod_level:
        return x
    attached: Term = emit(ATTACH, x, list(lod) or None)[0]
    return attached


def part(x: Term, start: int, end: int | None = None, axis: int = 0) -> Term:
    """`x[start:end]` along an axis."""
    return pd.slice(x, [start], [2**31 - 1 if end is None else end], axes=[axis], infer_flags=[1])


def lengths_of(offsets: Term) -> Term:
    return part(offsets, 1) - part(offsets, 0, -1)


def offsets_of(lengths: Term) -> Term:
    return pd.cumsum(pd.concat([constant(0, "int64", [1]), cast(lengths, "int64")], 0), 0)
