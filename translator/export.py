"""From a model to the bytes of a file. This is the one place where a target's rewrites are applied."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pirtool.ops.core.errors import InputError, Problems, UnsupportedError
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.ops.definitions.paddle_ops import paddle_names
from pirtool.translator.aliasing.legacy import without_hazards
from pirtool.translator.formats.saving import format_for, write_model
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.provenance import differing_ops
from pirtool.translator.model import Model
from pirtool.translator.passes.metrics import with_metrics_fetched, without_fetches
from pirtool.translator.targets import runtime_names, target_named
from pirtool.translator.targets.target import Target
from pirtool.translator.translation import as_pir

_FORMATS_READ = {"pir": ("json",), "legacy": ("pdmodel", "yaml", "legacy-json")}


def check_target(format: str, name: str | None) -> Target | None:
    """The target of that name, if it reads the format."""
    if name is None:
        return None
    target = target_named(name)
    if format not in _FORMATS_READ[target.ir]:
        wanted = "a Paddle 3 .json" if target.ir == "pir" else "a .pdmodel"
        raise InputError(f"the target {name} applies only to {wanted}, not to the format '{format}'")
    return target


def encode(model: Model, format: str, target: str | None = None) -> bytes:
    """The bytes of the program's file, translated if the format is of the other IR."""
    return b"".join(encoded_pieces(model, format, target))


def encoded_pieces(model: Model, format: str, target: str | None = None) -> Iterable[bytes]:
    """The same, for one reading. The program is translated at once, and a `.json` spelt out as it is read."""
    chosen = check_target(format, target)
    if chosen and chosen.table and not model.output_names():
        raise InputError(
            f"{model.source} has no outputs to serve; `pirtool edit --for-inference` gives it some"
        )
    if format == "pir":
        from pirtool.translator.formats.pir_text import write_text

        return [write_text(as_pir(model)).encode()]
    if format != "json" and _can_stay(model, format, chosen):
        return [_encode_legacy(model, as_legacy(model), format)]
    chosen = chosen or _default_target(format)
    program, problems = legalized_for(model, chosen)
    problems.raise_any(_ways_on(model, chosen) if problems and chosen.table else "")
    if isinstance(program, LegacyProgram):
        return [_encode_legacy(model, program, format, chosen.table is None)]
    from pirtool.translator.formats.pir_json_writer import json_chunks

    assert chosen.release is not None
    return json_chunks(program, chosen.release, model.is_checkpoint)


def legalized_for(model: Model, target: Target) -> tuple[LegacyProgram | PirProgram, Problems]:
    """The program as the target runs it, and the ops that it cannot run."""
    source, is_training = as_pir(model), model.is_checkpoint and not model.output_names()
    program, problems = target.attempt(with_metrics_fetched(source) if is_training else source)
    if target.ir == "pir":
        return without_fetches(program) if is_training else program, problems
    from pirtool.translator.targets.legalize import legalized

    legacy, refused = legalized(program, target)
    problems.extend(refused)
    return replace(legacy, fetches=[]) if is_training else legacy, problems


def _ways_on(model: Model, refusing: Target) -> str:
    """Return what can be done with a program that a runtime cannot run."""

    def runs_it(target: Target) -> bool:
        try:
            return not legalized_for(model, target)[1]
        except UnsupportedError:
            return False

    others = (target for target in map(target_named, runtime_names()) if target is not refusing)
    names = " or ".join(target.name for target in others if runs_it(target))
    instead = (
        f"use --target {names}, which takes the whole program" if names else "serve it with Paddle itself"
    )
    return f"Do that work outside the model and export it again, or {instead}."


def as_legacy(model: Model) -> LegacyProgram:
    """Return a model's program in the legacy IR, translated for Paddle 2.6 if need be."""
    if isinstance(model.program, LegacyProgram):
        return model.program
    program, problems = legalized_for(model, target_named("2.6"))
    problems.raise_any()
    assert isinstance(program, LegacyProgram)
    return program


def save(
    model: Model, path: Path, format: str | None = None, target: str | None = None, force: bool = False
) -> None:
    write_model(model, encode(model, format_for(path, format), target), path, force)


def _default_target(format: str) -> Target:
    if format != "json":
        return target_named("2.6")
    from pirtool.translator.targets.paddle3 import paddle3

    return paddle3()


def _can_stay(model: Model, format: str, target: Target | None) -> bool:
    """A short form says which Paddle wrote it, but a `.pdmodel` is marked as Paddle 2.6's."""
    if not isinstance(model.program, LegacyProgram) or (target and target.name != "2.6"):
        return False
    keeps_release = format != "pdmodel" and target is None
    if keeps_release:
        return True
    is_dropped = any(
        type.partition("_grad")[0] in paddle_names("dropped") for type in model.program.op_types()
    )
    return not is_dropped and not differing_ops(model.program, model.program.release, BASELINE)


def _encode_legacy(model: Model, program: LegacyProgram, format: str, is_for_paddle: bool = True) -> bytes:
    if format == "pdmodel":
        from pirtool.translator.formats.proto_writer import write_binary
        from pirtool.translator.legacy.pylayers import with_pylayers
        from pirtool.translator.op_translator.declarations import fully_declared

        declared = fully_declared(without_hazards(program), model.stored_types())
        return write_binary(with_pylayers(declared) if is_for_paddle else declared)
    from pirtool.translator.formats.short_form_writer import short_form_document, to_yaml

    document = short_form_document(program)
    return (to_yaml(document) if format == "yaml" else json.dumps(document, indent=1) + "\n").encode()
