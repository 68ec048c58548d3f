"""Finds the program that a path means, recognises its format by content, and reads it."""

import gc
import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pirtool.ops.core.errors import InputError, Problems, suggestion, warn
from pirtool.translator.aliasing import legacy as legacy_aliases
from pirtool.translator.aliasing import pir as pir_aliases
from pirtool.translator.formats import documents
from pirtool.translator.formats.custom_ops import state_slots
from pirtool.translator.formats.frozen_flags import apply_flags, flags_path, read_entries
from pirtool.translator.formats.listings import listing
from pirtool.translator.formats.recognition import (
    PIR_TEXT,
    PRINTED_PIR,
    PROTO_TEXT,
    PointerError,
    is_program,
    refuse_broken_link,
    refuse_stand_ins,
    starts_like_program_desc,
)
from pirtool.translator.formats.translator_forms import settle_operands
from pirtool.translator.formats.weight_files import find_weights
from pirtool.translator.formats.weight_search import weights_files
from pirtool.translator.ir import verification
from pirtool.translator.legacy import validation
from pirtool.translator.legacy.nesting import check_nesting
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.provenance import choose_release, require_release
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.model import Model

MAX_PROGRAM_BYTES = 256 * 2**20


def load(
    path: Path,
    params: Path | None = None,
    ignore_attrs: Collection[str] = (),
    written_by: str | None = None,
    needs_weights: bool = True,
    slots: Mapping[str, str] | None = None,
) -> Model:
    """Read a program, check its structure, and attach its weights if there are any."""
    model = read_model(path, written_by, slots)
    check_structure(model, ignore_attrs)
    require_release(model.program)
    model = (with_weights if needs_weights else with_any_weights)(model, params)
    if model.is_from_checkpoint and isinstance(model.program, LegacyProgram):
        from pirtool.translator.legacy.shared_buffers import keep_flat_copies

        if keep_flat_copies(model.program, model.weights):
            check_structure(model, ignore_attrs)
    return model


def check_structure(model: Model, ignore_attrs: Collection[str] = ()) -> None:
    structure_problems(model, ignore_attrs).raise_any()


def structure_problems(model: Model, ignore_attrs: Collection[str] = ()) -> Problems:
    """Return the faults of a program's structure. Attributes are completed, and ragged inputs get a LoD."""
    if isinstance(model.program, LegacyProgram):
        return _legacy_problems(model.program, ignore_attrs)
    problems = verification.find_problems(model.program, ignore_attrs)
    if not problems:
        settle_operands(model.program)
        pir_aliases.spell_out_writes(model.program, problems)
    if not problems and uses_lod(model.program):
        from pirtool.translator.lod.declaring import declare_ragged_inputs

        declare_ragged_inputs(model.program)
    return problems


def _legacy_problems(program: LegacyProgram, ignore_attrs: Collection[str]) -> Problems:
    problems = validation.find_problems(program, ignore_attrs)
    if not problems and "share_data" in program.op_types():
        legacy_aliases.spell_out_writes(program, problems)
        return problems or validation.find_problems(program, ignore_attrs)  # for the new ops' attributes
    return problems


def with_weights(model: Model, params: Path | None) -> Model:
    try:
        weights, files = find_weights(model, params, _shared_names)
        files += apply_flags(model)
    except OSError as error:
        raise InputError(f"{error.filename or params}: {error.strerror}") from None
    is_paired = any(file.suffix.lower() == ".pdopt" for file in files)
    return replace(
        model, weights=model.weights | weights, files=(*model.files, *files), is_from_checkpoint=is_paired
    )


def _shared_names(model: Model) -> Iterator[list[str]]:
    """Yield the names that a weights file may hold after `paddle.jit.save` with `combine_params`.

    That saves each function of a layer as NAME.FUNCTION.json, and the weights of them all in one file.
    """
    for file in model.files[:1]:
        alike = listing(file.parent).alike(file.name)
        functions = [each for each in alike if each.suffix == file.suffix and is_program(each)]
        yield sorted({name for each in functions for name in read_model(each).parameter_types()})
        yield from (sorted(read_entries(flags)) for flags in map(flags_path, functions) if flags.is_file())


def with_any_weights(model: Model, params: Path | None) -> Model:
    """For work that needs no weights, which a clone that has not fetched them should not stop."""
    try:
        return with_weights(model, params)
    except PointerError as error:
        if params is not None:
            raise
        warn(str(error))
        return replace(model, unfetched=tuple(map(_pointer, weights_files(model))))


def _pointer(file: Path) -> bytes:
    """Return what stands for a file that was not fetched. It holds a digest of the contents."""
    if not file.exists():
        return os.fsencode(os.path.basename(os.path.realpath(file)))
    with file.open("rb") as stream:
        return b" ".join(stream.read(1024).split())


def read_model(path: Path, written_by: str | None = None, slots: Mapping[str, str] | None = None) -> Model:
    """The program as its file states it, unchecked, with only the weights that it holds inline."""
    is_stdin = str(path) == "-"
    try:
        file = path if is_stdin else find_program(path)
        with open(sys.stdin.fileno() if is_stdin else file, "rb", closefd=not is_stdin) as stream:
            data = stream.read(MAX_PROGRAM_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    model = parse_model(data, "standard input" if is_stdin else str(file), () if is_stdin else (file,))
    choose_release(model.program, written_by)
    state_slots(model.program, slots or {})
    return model


def parse_model(data: bytes, source: str, files: tuple[Path, ...] = ()) -> Model:
    try:
        with _collector_paused():
            model = _parse(data)
        if isinstance(model.program, LegacyProgram):
            check_nesting(model.program)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeDecodeError as error:  # from protobuf, where it is pure Python
        raise InputError(f"{source}: the name {error.object[:60]!r} is not UTF-8") from None
    except RecursionError:
        raise InputError(f"{source}: the file is nested too deeply") from None
    model.program.source = source
    return replace(model, files=files)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A long document is millions of dicts that hold no cycle, and are gone by the end of the reading."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _parse(data: bytes) -> Model:
    refuse_stand_ins(data)
    if data.startswith(bytes(12)):
        raise InputError(
            "this looks like a weights file, not a program; name the program, and pass it as --params"
        )
    if len(data) > MAX_PROGRAM_BYTES:
        raise InputError(f"a program file may have at most {MAX_PROGRAM_BYTES >> 20} MiB")
    text = documents.decode(data)
    if text is None:
        from pirtool.translator.formats.proto_reader import read_binary

        return Model(read_binary(data), is_exported=True)
    with documents.naming_paste_slips(text):
        return _parse_text(text)


def _parse_text(text: str) -> Model:
    if PIR_TEXT.match(text):
        from pirtool.translator.formats.pir_text_reader import read_text as read_pir_text

        documents.refuse_lone_surrogates(text)
        return Model(read_pir_text(text))
    if PRINTED_PIR.match(text):
        from pirtool.translator.formats.pir_json_reader import read_json
        from pirtool.translator.formats.pir_printed import as_document

        return Model(read_json(as_document(text)), is_exported=True)
    if PROTO_TEXT.match(text):
        from pirtool.translator.formats.proto_reader import read_text

        return Model(read_text(text), is_exported=True)
    if re.match(r"\s*\{ // block", text):
        raise InputError(
            "this is a printed program, which has lost its attribute types; save it, or use to_string(True)"
        )
    return _from_document(_document(text))


def _document(text: str) -> Any:
    if not re.match(r'\s*(//.*\s*)?\{\s*"', text):
        return documents.parse_yaml(text)
    # Paddle's own files are large, and have no repeated keys to look for.
    return documents.parse_json(text, check_keys='"base_code"' not in text)


def _from_document(document: Any) -> Model:
    if document is None:
        raise InputError("the file is empty")
    if not isinstance(document, dict) or not document.keys() & {"base_code", "blocks", "ops", "vars"}:
        raise InputError("not a Paddle program: expected a mapping with `ops`, `blocks` or `base_code`")
    if "base_code" in document:
        from pirtool.translator.formats.pir_json_reader import read_json as read_pir_json

        return Model(read_pir_json(document), is_exported=True)
    blocks = document.get("blocks")
    if isinstance(blocks, list) and blocks and isinstance(blocks[0], dict) and "idx" in blocks[0]:
        from pirtool.translator.formats.proto_reader import read_json

        return Model(read_json(document), is_exported=True)
    from pirtool.translator.formats.short_form import read_short_form

    return Model(*read_short_form(document))


def find_program(path: Path, must_be_alone: bool = False) -> Path:
    """Return the file that a file name, a folder or a path prefix stands for.

    Of several forms of one model it takes the legacy one, unless `must_be_alone`.
    """
    if path.exists() and not path.is_dir():
        return path
    refuse_broken_link(path)
    beside = listing(path if path.is_dir() else path.parent).files
    named = [file for file in beside if path.is_dir() or file.stem == path.name]
    found = list(filter(is_program, named)) or list(filter(starts_like_program_desc, named))
    if not found and path.is_dir():
        raise InputError(f"{path}: this folder holds no program (.pdmodel, __model__, .json, .yaml or .pir)")
    if not found:
        raise InputError(f"{path}: no such file{suggestion(path.name, (file.name for file in beside))}")
    if len({file.name if must_be_alone else file.stem for file in found}) > 1:
        raise InputError(
            f"{path}: this holds several programs; name one of {', '.join(f.name for f in found)}"
        )
    # After a translation a model is there in both forms. The legacy one is taken for the original.
    first, *others = sorted(found, key=lambda file: file.suffix.lower() != ".pdmodel")
    if others:
        warn(f"{path}: using {first.name}, not {' or '.join(file.name for file in others)}")
    return first
