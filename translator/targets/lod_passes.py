"""The first rewrite of each target. Programs without sequence ops never load the code behind these."""

import importlib

from pirtool.translator.ir.core import PirProgram
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.passes.manager import PURIFY, Pass


def _pass(name: str) -> Pass:
    def run(program: PirProgram) -> PirProgram:
        written: PirProgram = getattr(
            importlib.import_module("pirtool.translator.targets.rewrites.lod"), name
        )(program)
        return written

    return Pass(name, run, needs=(PURIFY,), applies=uses_lod)


LOD_FOR_PADDLE3, LOD_FOR_PADDLE2, WITHOUT_LOD = map(_pass, ("for_paddle3", "for_paddle2", "without_lod"))
