"""Appends an optimiser's step to a program that fetches gradients."""

from collections.abc import Sequence

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.notation.algebra import constant
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.backward.marking import named_values, unmark
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.names import Names

OPTIMIZERS = ("adam", "sgd")

_BETAS, _EPSILON = (0.9, 0.999), 1e-8  # Paddle's defaults


def with_steps(
    program: PirProgram, pairs: Sequence[tuple[str, str]], optimizer: str, rate: float, outputs: Sequence[str]
) -> tuple[PirProgram, dict[str, Array]]:
    """A program that steps each parameter by its gradient and fetches `outputs`, and its new state."""
    program = rewrite(program)
    parameters, gradients = program.parameters(), program.outputs()
    builder, names = Builder(program.block), Names(named_values(program))
    state: dict[str, Array] = {}

    def kept(wanted: str, first: Array) -> Term:
        state[name := names.fresh(wanted)] = first
        return builder.state(name, TensorType(first.dtype.name, first.shape))

    unmark(program, {}, outputs)
    with builder.at(program.block):
        for name, gradient in pairs:
            parameter, g = parameters[name], gradients[gradient]
            step, dtype = constant(rate, parameter.dtype, [1]), parameter.dtype
            if optimizer == "sgd":
                pd.sgd_(parameter, step, g)
                continue
            mean, square = (kept(f"{name}_moment{k}", np.zeros(parameter.sizes, dtype)) for k in (1, 2))
            one, two = (kept(f"{name}_beta{k}_pow", np.full(1, b, dtype)) for k, b in enumerate(_BETAS, 1))
            pd.adam_(parameter, g, step, mean, square, None, one, two, None, None, *_BETAS, _EPSILON)
    return program, state
