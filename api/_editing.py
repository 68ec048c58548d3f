"""Changing what a program takes and gives."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path

from pirtool._programs import PathLike, Program, listed, load
from pirtool.ops.core.errors import InputError, UnsupportedError
from pirtool.ops.core.types import Shape
from pirtool.translator import progress
from pirtool.translator.editing.edits import Edits, edited
from pirtool.translator.editing.legacy_parts import legacy_part, variable_named
from pirtool.translator.formats import loading
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.provenance import require_release
from pirtool.translator.weights import can_exist


def edit(
    program: Program | PathLike,
    *,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    for_inference: bool = False,
) -> Program:
    """Return the program with other ends, and without the inputs and weights that it no longer uses.

    `shapes` declares inputs anew, with None or -1 for an unknown size. `inputs` and `outputs` name the values
    to cut at. `rename` maps old names of inputs, outputs and parameters to new ones. `for_inference` drops
    the backward pass and the optimiser, and sets test mode.
    """
    declared = {name: _shape(name, sizes) for name, sizes in (shapes or {}).items()}
    edits = Edits(declared, listed(inputs), listed(outputs), rename or {}, for_inference)
    if not isinstance(program, Program):
        program = load_to_cut(Path(program), edits.inputs, edits.outputs)
    with progress.stage(f"editing {program._model.source}"):
        return Program(edited(program._model, edits))


def _shape(name: str, sizes: Sequence[int | None]) -> Shape:
    given = list(sizes) if isinstance(sizes, Iterable) else None
    if given is None or not all(n is None or (isinstance(n, Integral) and (n == -1 or n > 0)) for n in given):
        raise InputError(f"--shape: each size must be positive, or -1 if it is unknown; found {sizes!r}")
    shape = tuple(None if size in (None, -1) else int(size or 0) for size in given)
    if not can_exist(shape):
        raise InputError(f"--shape: no tensor can have the shape {given}")
    return shape


def load_to_cut(
    path: Path,
    inputs: Sequence[str],
    outputs: Sequence[str],
    params: Path | None = None,
    ignore_attrs: Collection[str] = (),
    written_by: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> Program:
    """Load a program. Of a legacy one with ops that pirtool lacks, only the part between the cuts must do."""
    try:
        return load(path, params=params, ignore_attrs=ignore_attrs, written_by=written_by, slots=slots)
    except UnsupportedError:
        if str(path) == "-" or not (inputs or outputs):
            raise
        model = loading.read_model(path, written_by, slots)
        if not isinstance(program := model.program, LegacyProgram) or not (outputs or program.fetches):
            raise
    loading.structure_problems(model, ignore_attrs)  # completes the ops that are known
    model = loading.with_weights(model, params)
    given = [variable_named(model, program, name, "--input") for name in inputs]
    wanted = [variable_named(model, program, name, "--output") for name in outputs or program.fetches]
    part = legacy_part(model, program, given, wanted, keeps_updates=False)
    loading.check_structure(part, ignore_attrs)
    require_release(part.program)
    return Program(part)
