"""From a model to the bytes of a file. This is the one place where a target's rewrites are applied."""

import json
from pathlib import Path

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.op_desc import BASELINE
from pirtool.translator.formats.saving import format_for, write_model
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.provenance import differing_ops
from pirtool.translator.model import Model
from pirtool.translator.targets import target_named
from pirtool.translator.targets.target import Target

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
    chosen = check_target(format, target)
    if format == "json":
        return _encode_json(model, chosen)
    if format == "pir":
        from pirtool.translator.formats.pir_text import write_text

        return write_text(model.as_pir()).encode()
    if chosen is None and format == "pdmodel" and _means_otherwise_in_paddle2(model):
        chosen = target_named("2.6")
    return _encode_legacy(model, _legacy_program(model, chosen), format)


def save(
    model: Model, path: Path, format: str | None = None, target: str | None = None, force: bool = False
) -> None:
    write_model(model, encode(model, format_for(path, format), target), path, force)


def _encode_json(model: Model, target: Target | None) -> bytes:
    from pirtool.translator.formats.pir_json_writer import write_json
    from pirtool.translator.targets.paddle3 import paddle3

    target = target or paddle3()
    assert target.release is not None
    return write_json(target.prepared(model.as_pir()), target.release)


def _means_otherwise_in_paddle2(model: Model) -> bool:
    """A `.pdmodel` is marked as Paddle 2.6's, whichever release wrote its source."""
    program = model.program
    return isinstance(program, LegacyProgram) and bool(differing_ops(program, program.release, BASELINE))


def _legacy_program(model: Model, target: Target | None) -> LegacyProgram:
    if target is None:
        return model.as_legacy()
    from pirtool.translator.targets.legacy_fitting import fitted_legacy

    return fitted_legacy(target.prepared(model.as_pir()), target)


def _encode_legacy(model: Model, program: LegacyProgram, format: str) -> bytes:
    if format == "pdmodel":
        from pirtool.translator.formats.proto_writer import write_binary
        from pirtool.translator.op_translator.declarations import fully_declared

        return write_binary(fully_declared(program, model.stored_types()))
    from pirtool.translator.formats.short_form_writer import short_form_document, to_yaml

    document = short_form_document(program)
    return (to_yaml(document) if format == "yaml" else json.dumps(document, indent=1) + "\n").encode()
