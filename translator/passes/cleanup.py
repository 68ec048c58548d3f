"""The clean-up that keeps generated programs small."""

from pirtool.translator.ir.core import PirProgram
from pirtool.translator.passes.dce import remove_dead_code


def clean(program: PirProgram) -> PirProgram:
    return remove_dead_code(program)
