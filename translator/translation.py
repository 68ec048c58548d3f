"""Whole-program translation in both directions."""

from collections.abc import Mapping

from pirtool.ops.core.errors import Problems, warn
from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.model import Model


def as_pir(model: Model) -> PirProgram:
    """Return a model's program in PIR, translated if need be."""
    program = model.program
    return program if isinstance(program, PirProgram) else to_pir(program, model.stored_types())


def to_pir(program: LegacyProgram, parameter_types: Mapping[str, TensorType] | None = None) -> PirProgram:
    """Translate a validated program. `parameter_types`, from the weights, win over declared ones."""
    from pirtool.translator.op_translator.to_pir import ToPir

    translator = ToPir(program, parameter_types or {})
    translated = translator.run()
    translator.problems.raise_any()
    warn_of_stale_types(translator.mismatches)
    if not uses_lod(translated):
        return translated
    from pirtool.translator.lod.pinning import pinned

    return pinned(translated)


def warn_of_stale_types(mismatches: Problems) -> None:
    if lines := mismatches.lines():
        more = f" (and {len(lines) - 1} more; `pirtool check` lists them)" if len(lines) > 1 else ""
        warn(f"{mismatches.source}: {lines[0]}; using the inferred type{more}")
