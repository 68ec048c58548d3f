"""Gradient clipping, with the meaning of Paddle's three clip classes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter


def _check_limit(limit: float) -> None:
    if not 0 < limit < math.inf:
        raise InputError(f"a clipping norm must be a positive number, found {limit}")


def _shrink_factor(squares: Term, limit: float) -> Term:
    """limit / max(norm, limit). Taking the root last keeps it and its gradient finite at zero."""
    # In float32, the square of a very large or very small limit would be infinite or zero.
    return limit / pd.sqrt(pd.maximum(cast(squares, "float64"), limit * limit))


def _sum_of_squares(gradient: Term, dtype: str) -> Term:
    wide = cast(gradient, dtype)
    return pd.sum(wide * wide, [])


@dataclass(frozen=True)
class ClipGradByValue:
    """Each element is held within [min, max]. `min` defaults to `-max`."""

    max: float
    min: float | None = None

    def apply(self, gradients: Sequence[Term]) -> list[Term]:
        low = -self.max if self.min is None else self.min
        if not low <= self.max:
            raise InputError(f"the clipping range [{low}, {self.max}] is empty")
        return [pd.clip(gradient, float(low), float(self.max)) for gradient in gradients]


@dataclass(frozen=True)
class ClipGradByNorm:
    """Each gradient is shrunk until its own L2 norm is at most `clip_norm`."""

    clip_norm: float

    def apply(self, gradients: Sequence[Term]) -> list[Term]:
        _check_limit(self.clip_norm)
        # Paddle has the op for float32 alone.
        return [
            pd.clip_by_norm(gradient, max_norm=self.clip_norm)
            if gradient.dtype == "float32"
            else ClipGradByGlobalNorm(self.clip_norm).apply([gradient])[0]
            for gradient in gradients
        ]


@dataclass(frozen=True)
class ClipGradByGlobalNorm:
    """All gradients are shrunk by one factor, until their joint L2 norm is at most `clip_norm`."""

    clip_norm: float

    def apply(self, gradients: Sequence[Term]) -> list[Term]:
        _check_limit(self.clip_norm)
        if not gradients:
            return []
        dtype = "float64" if any(gradient.dtype == "float64" for gradient in gradients) else "float32"
        factor = _shrink_factor(pd.add_n([_sum_of_squares(g, dtype) for g in gradients]), self.clip_norm)
        return [gradient * cast(factor, gradient.dtype) for gradient in gradients]


Clip: TypeAlias = ClipGradByValue | ClipGradByNorm | ClipGradByGlobalNorm


def clip_gradients(
    program: PirProgram,
    pairs: Sequence[tuple[str, str | None]],
    clip: Clip | None,
    no_clip: Collection[str] = (),
) -> tuple[PirProgram, list[tuple[str, str]]]:
    """A program whose gradient outputs hold clipped values, and the pairs that have a gradient.

    A pair is a parameter's name and the name of the output that holds its gradient. `need_clip`
    decides which are clipped, and `no_clip` turns it off; `stop_gradient` has no say.
    """
    kept = [(parameter, gradient) for parameter, gradient in pairs if gradient is not None]
    parameters, outputs = program.parameters(), program.outputs()
    for name in set(no_clip) - parameters.keys():
        raise InputError(f"--no-clip: '{name}' is not a parameter{suggestion(name, parameters)}")
    for name in {gradient for _, gradient in kept} - outputs.keys():
        raise InputError(f"gradient '{name}' is not an output of the program{suggestion(name, outputs)}")
    exempt = {
        *no_clip,
        *(name for name, value in parameters.items() if value.op and not value.op.attrs["need_clip"]),
    }

    def hold_back(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op.name == "builtin.parameter" and op.attrs["name"] in no_clip:
            (copy,) = rewriter.copy(op)
            assert copy.op is not None
            copy.op.set_attrs(need_clip=False)
            return [copy]
        return [None] if op.name == "pd_op.fetch" else None

    rewriter = Rewriter(program, [hold_back])
    rewriter.run()
    rewriter.builder.origin = None
    values: dict[str, Term] = {name: rewriter.values[value] for name, value in outputs.items()}
    chosen = list(dict.fromkeys(gradient for parameter, gradient in kept if parameter not in exempt))
    if clip is not None and not chosen and any(parameter not in no_clip for parameter, _ in kept):
        warn("nothing is clipped, since every parameter has need_clip false")
    with rewriter.builder.at(rewriter.target.block):
        if clip is not None:
            values.update(zip(chosen, clip.apply([values[name] for name in chosen]), strict=True))
        for column, (name, value) in enumerate(values.items()):
            assert isinstance(value, Value)
            rewriter.builder.fetch(value, name, column)
    return rewriter.target, kept
