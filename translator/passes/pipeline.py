"""The passes that `pirtool opt` offers, and the loop that verifies the program after each."""

from collections.abc import Callable, Collection, Sequence

from pirtool.ops.core.errors import CheckError, InputError, suggestion
from pirtool.translator import progress
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.ir.verification import verify
from pirtool.translator.passes.cse import merge_common_subexpressions
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.decompose import decompose
from pirtool.translator.passes.fold import fold_constants
from pirtool.translator.passes.fuse_add_act import fuse_add_and_activation
from pirtool.translator.passes.isolate import isolate_values


def run_passes(program: PirProgram, names: Sequence[str], keep: Collection[str] = ()) -> PirProgram:
    passes: dict[str, Callable[[PirProgram], PirProgram]] = {
        "cse": merge_common_subexpressions,
        "dce": remove_dead_code,
        "decompose": lambda program: decompose(program, keep),
        "fold": fold_constants,
        "fuse-add-act": fuse_add_and_activation,
    }
    for name in names:
        if name not in passes:
            raise InputError(
                f"unknown pass '{name}'{suggestion(name, passes)}; the passes are {', '.join(passes)}"
            )
    program = rewrite(program)  # a copy, since a pass may change its input
    for name in names:
        with progress.stage(f"pass {name}"):
            program = passes[name](program)
            isolate_values(program)
        try:
            verify(program)
        except CheckError as error:
            raise CheckError(f"after pass {name}: {error}") from None
    return program
