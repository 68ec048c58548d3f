"""A resize as gathers and weighted sums, for the settings that a runtime's own resize ignores.

The arithmetic is that of `ops/numerics/resampling_taps.py`, done when the program runs.
"""

import functools
from typing import Any

from pirtool.ops.core.types import to_float32
from pirtool.ops.formulas.resize_settings import OPS, SIZE_ATTRS, Resize, is_resized
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, entries
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.targets.rewrites.movement import counting, part

RESIZING = Lowerings()


@RESIZING.of(*OPS)
def resize_by_gathers(x: Term, *settings: Any, **attrs: Any) -> Term:
    resize = Resize(x, settings[0], settings[1], settings[2], attrs)
    decline_unless(x.dtype == "float32" or attrs["interp_method"] == "nearest")
    old, new = [dim(x, axis) for axis in resize.axes], _new_sizes(resize)
    moves = is_resized(old, new)
    for position, axis in enumerate(resize.axes if moves != 0 else ()):
        step = _step(resize, position, old[position], new[position])
        if isinstance(moves, Term):  # where no size changes, Paddle copies the input
            step = step * cast(moves, "float32") + cast(1 - moves, "float32")
        x = _along(x, axis, cast(counting(new[position]), "float32"), step, attrs)
    return x


def _new_sizes(resize: Resize) -> list[Size]:
    if resize.size_tensor or resize.out_size:
        return entries(resize.size_tensor or resize.out_size or ())
    if resize.scales():
        return entries(resize.scaled_sizes("float64"))
    return [resize.attrs[name] for name in SIZE_ATTRS[-len(resize.axes) :]]


def _step(resize: Resize, position: int, old: Size, new: Size) -> Term:
    m, n = as_tensor(old, "float32"), as_tensor(new, "float32")
    if resize.attrs["align_corners"]:
        return _quotient(m - 1, pd.maximum(n - 1, 1))
    if not (scales := resize.scales()):
        step = _quotient(m, n)
    elif scales[position] is not None:
        step = constant(to_float32(1 / scales[position]), "float32")
    else:
        assert resize.scale_tensor is not None
        factors = pd.expand(cast(resize.scale_tensor, "float32"), [len(resize.axes)])
        step = 1 / as_tensor(part(factors, 0, position, position + 1), "float32")
    # Only the two-dimensional kernels take the first element when one is left.
    return step * pd.minimum(n - 1, 1) if resize.x.rank == 4 and (isinstance(new, Term) or new == 1) else step


def _quotient(m: Term, n: Term) -> Term:
    """Right to the last digit, which can pick another pixel, even where a runtime multiplies by `1 / n`."""
    rough = pd.floor(m / n * 4096) * (1 / 4096)
    return rough + (m - rough * n) / n


def _along(x: Term, axis: int, counter: Term, step: Term, attrs: dict[str, Any]) -> Term:
    method, corners = attrs["interp_method"], attrs["align_corners"]

    def taken(places: Term) -> Term:
        return pd.gather(x, pd.minimum(pd.maximum(cast(places, "int64"), 0), dim(x, axis) - 1), axis)

    if method == "nearest":
        return taken(pd.floor(counter * step + 0.5 if corners else counter * step))
    is_centred = not corners and (method == "bicubic" or attrs["align_mode"] == 0)
    positions = (counter + 0.5) * step - 0.5 if is_centred else counter * step
    positions = positions if method == "bicubic" else pd.maximum(positions, 0)
    whole = pd.floor(positions)
    fraction = pd.reshape(positions - whole, [-1, *[1] * (x.rank - 1 - axis)])
    weights = {0: 1 - fraction, 1: fraction}
    if method == "bicubic":
        weights = {-1: _far(fraction + 1), 0: _near(fraction), 1: _near(1 - fraction), 2: _far(2 - fraction)}
    return functools.reduce(pd.add, (taken(whole + offset) * weight for offset, weight in weights.items()))


def _near(distance: Term) -> Term:
    return (distance * 1.25 - 2.25) * distance * distance + 1


def _far(distance: Term) -> Term:
    return (((distance - 5) * distance + 8) * distance - 4) * -0.75
