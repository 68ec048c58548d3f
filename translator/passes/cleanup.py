"""The clean-up that keeps generated programs small."""

from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.passes.cse import Merger
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.fold import fold_constant
from pirtool.translator.passes.simplify import Simplifier

# One round's rewrites can expose more, but a fixed number keeps the work linear.
_MOST_ROUNDS = 3


def clean(program: PirProgram) -> PirProgram:
    """Common subexpressions, constants, trivial algebra and dead code."""
    size = _size(remove_dead_code(program))
    for _ in range(_MOST_ROUNDS):
        program = remove_dead_code(rewrite(program, fold_constant, Simplifier(), Merger(keep_stops=False)))
        size, before = _size(program), size
        if size > 0.97 * before:
            break
    return program


def _size(program: PirProgram) -> int:
    return sum(1 for _ in program.walk())
