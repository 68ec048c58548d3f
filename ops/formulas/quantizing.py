"""The arithmetic of quantisation, in Paddle's order: another would round some values to another step."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.rounding import round_away_from_zero
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_choice, merge_dims

TO_EVEN = 0
"""The `round_type` that also reaches one step further below zero. Type 1 rounds halves away from zero."""


EDGE = 2.0**-18
"""A value this near the edge of a step, as a share of the scale, may be on either side after a long sum."""

_lean: ContextVar[int | None] = ContextVar("lean", default=0)


@contextmanager
def leaning(side: int | None) -> Iterator[None]:
    """Round values at the edge of a step up (1) or down (-1), to measure the effect. None rounds nothing."""
    token = _lean.set(side)
    try:
        yield
    finally:
        _lean.reset(token)


def step_count(bit_length: int) -> int:
    """Return how many steps there are on each side of zero."""
    require(1 <= bit_length <= 16, f"bit_length must be from 1 to 16, found {bit_length}")
    return int(2 ** (bit_length - 1) - 1)


def linear_range(bit_length: int) -> dict[str, int]:
    """Return `qmin` and `qmax`, which Paddle 3 reads in place of `bit_length`."""
    return {"qmin": -step_count(bit_length) - 1, "qmax": step_count(bit_length)}


def along(scale: Term, x: Term, axis: int | None) -> Term:
    """Return one scale, or one for each position along an axis, shaped to broadcast against x."""
    if axis is None:
        require(scale.tensor_type.size != 0, "the scale must not be empty")
        first = (
            scale if scale.tensor_type.size == 1 else pd.slice(pd.reshape(scale, [-1]), [0], [1], axes=[0])
        )
        return first if first.rank <= min(x.rank, 1) else pd.reshape(first, [])
    require(0 <= axis < x.rank, f"the channel axis {axis} is out of range for rank {x.rank}")
    merge_dims(scale.tensor_type.size, x.shape[axis], f"the number of scales and the size of axis {axis}")
    return pd.reshape(scale, [-1, *[1] * (x.rank - axis - 1)])


def largest_magnitude(x: Term, axis: int | None) -> Term:
    """Return the largest magnitudes: one, or one for each position along the axis."""
    if axis is None:
        return pd.reshape(pd.max(pd.abs(x), []), [1])
    require(0 <= axis < x.rank, f"the channel axis {axis} is out of range for rank {x.rank}")
    others = [other for other in range(x.rank) if other != axis]
    return pd.max(pd.abs(x), others) if others else pd.abs(x)


def averaged_scale(x: Term, accum: Term | None, state: Term | None, rate: float) -> tuple[Term, Term, Term]:
    """One step of training: the new scale, state and accumulator."""
    require(accum is not None and state is not None, "training needs the accumulator and the state")
    assert accum is not None and state is not None
    state, accum = state * rate + 1, accum * rate + largest_magnitude(x, None)
    return accum / state, state, accum


def steps_per_unit(scale: Term, steps: int) -> Term:
    return 1 / select(pd.less_equal(scale, 1e-30), scale + 1e-6, scale) * steps


def quantized(x: Term, scale: Term, steps: int, round_type: int) -> Term:
    expect_choice(round_type, (0, 1), "round_type")
    if (side := _lean.get()) is None:
        return x * steps_per_unit(scale, steps)
    if side:
        x = x + scale * (side * EDGE)
    if round_type == TO_EVEN:
        return pd.clip(pd.round(x * steps_per_unit(scale, steps)), -steps - 1, steps)
    return round_away_from_zero(pd.minimum(pd.maximum(x, -scale), scale) * steps_per_unit(scale, steps))


def dequantized(x: Term, scale: Term, steps: float) -> Term:
    return x * scale / steps
