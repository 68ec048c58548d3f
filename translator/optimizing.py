"""The passes that `pirtool opt` offers, and the loop that verifies the program after each."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from pirtool.ops.core.errors import CheckError, InputError, suggestion
from pirtool.translator import progress
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.ir.verification import verify
from pirtool.translator.lod.pinning import pinned
from pirtool.translator.model import Model
from pirtool.translator.passes.cse import merge_common_subexpressions
from pirtool.translator.passes.dce import remove_dead_code, remove_unused
from pirtool.translator.passes.decompose import decompose
from pirtool.translator.passes.fold import fold_constants
from pirtool.translator.passes.fuse_add_act import fuse_add_and_activation
from pirtool.translator.passes.manager import PURIFY, Pass, apply_passes
from pirtool.translator.translation import as_pir


def run_passes(model: Model, names: Sequence[str], keep: Collection[str] = ()) -> Model:
    """Return the model in PIR, without the weights that the passes leave unused."""
    weights = dict(model.weights)

    def fold_the_weights(program: PirProgram) -> PirProgram:
        from pirtool.translator.passes.fold_weights import fold_weights

        model.require_weights("fold-weights needs them, so name their file with --params")
        return fold_weights(program, weights)

    offered = (
        Pass("cse", merge_common_subexpressions),
        Pass("dce", remove_dead_code, mutates=True),
        Pass("decompose", partial(decompose, keep=keep), needs=(PURIFY,)),
        Pass("fold", fold_constants),
        Pass("fold-weights", fold_the_weights, needs=(PURIFY,)),
        Pass("fuse-add-act", fuse_add_and_activation),
    )
    passes = {each.name: each for each in offered}
    for name in names:
        if name not in passes:
            raise InputError(
                f"unknown pass '{name}'{suggestion(name, passes)}; the passes are {', '.join(passes)}"
            )
    # Passes go by inferred types, and a file's may be stale. Nor do they mind which ops hand on a LoD.
    program = pinned(rewrite(as_pir(model)))
    for name in names:
        with progress.stage(f"pass {name}"):
            program = apply_passes(program, [passes[name]])
        try:
            verify(program)
        except CheckError as error:
            raise CheckError(f"after pass {name}: {error}") from None
    if model.missing_weights():  # their file, wherever it is, must still fit the program
        return model.holding(program)
    remove_unused(program, "builtin.parameter")
    return replace(
        model.holding(program), weights={n: weights[n] for n in program.parameters() if n in weights}
    )
