"""Writes a model in any format, with its weights beside it and no harm to the files it came from."""

from pathlib import Path

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.atomic import Content, is_among, write_files
from pirtool.translator.formats.loading import is_program
from pirtool.translator.model import Model
from pirtool.translator.weights import StoredTensor, Weights, weight_array

FORMATS = ("json", "pdmodel", "yaml", "legacy-json", "pir")
_BY_SUFFIX = {".json": "json", ".pdmodel": "pdmodel", ".yaml": "yaml", ".yml": "yaml", ".pir": "pir"}
SUFFIXES = {"json": ".json", "pdmodel": ".pdmodel", "yaml": ".yaml", "legacy-json": ".json", "pir": ".pir"}


def format_for(path: Path, format: str | None) -> str:
    if format is not None and format not in FORMATS:
        raise InputError(
            f"unknown format '{format}'{suggestion(format, FORMATS)}; expected {', '.join(FORMATS)}"
        )
    if chosen := format or _BY_SUFFIX.get(path.suffix.lower()):
        return chosen
    raise InputError(
        f"{path}: the name must end in .json, .pdmodel, .yaml or .pir, or give the format with --to"
    )


def write_model(model: Model, data: bytes, path: Path, force: bool) -> None:
    """Write an encoded program, and the model's weights under the same stem."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; name a file in it")
    weights_path = path.with_suffix(".pdiparams")
    if weights_path == path:
        raise InputError(f"{path}: this name is for the weights; choose another for the program")
    if is_among(path, model.files) and not force:
        raise InputError(f"{path}: this is one of the inputs; choose another name, or pass --force")
    if not force and _is_configuration(path):
        raise InputError(f"{path}: this is a model's configuration; choose another name, or pass --force")
    files: dict[Path, Content] = {}
    weights = {name: model.weights[name] for name in model.parameter_types() if name in model.weights}
    if model.missing_weights():
        _without_weights(model, weights_path, force)
    elif weights and not _already_holds(weights_path, weights):
        if not force:
            _check_replaceable(weights_path, path, model)
        files[weights_path] = pdiparams.encode(weights)
    write_files(files | {path: [data]})


def _is_configuration(path: Path) -> bool:
    """Such as the inference.yml that is published beside a program."""
    if path.suffix.lower() not in (".yml", ".yaml") or not path.is_file() or is_program(path):
        return False
    return b":" in path.read_bytes() and any(map(is_program, path.parent.iterdir()))


def _without_weights(model: Model, weights_path: Path, force: bool) -> None:
    if weights_path.exists() and not force:
        raise InputError(
            f"{weights_path}: {model.source} has no weights, and this file would be taken for them; "
            "name it with --params if it is, or choose another output, or pass --force"
        )
    count = len(model.missing_weights())
    warn(f"{model.source}: no weights were found for {count} parameters, so none are written")


def _check_replaceable(weights_path: Path, program_path: Path, model: Model) -> None:
    if not weights_path.exists():
        return
    others = [
        file.name
        for file in weights_path.parent.iterdir()
        if file.stem == weights_path.stem
        and file.name != program_path.name
        and is_program(file)
        # The source did not read its weights from there, or the file would be among its own.
        and not is_among(file, model.files)
    ]
    if others or is_among(weights_path, model.files):
        raise InputError(
            f"{weights_path}: this holds the weights of {others[0] if others else model.source}, and the new "
            "program needs different ones; choose an output with another stem, or pass --force"
        )


def _already_holds(path: Path, weights: Weights) -> bool:
    if not path.is_file():
        return False
    stored = [weights[name] for name in sorted(weights)]
    if all(isinstance(weight, StoredTensor) and weight.file.is_at(path) for weight in stored):
        offsets = [weight.offset for weight in stored if isinstance(weight, StoredTensor)]
        return offsets == [record.offset for record in pdiparams.read_records(path)]
    with path.open("rb") as file:
        return all(
            file.read(len(chunk)) == bytes(chunk) for chunk in pdiparams.encode(weights)
        ) and not file.read(1)


def weights_content(model: Model, path: Path) -> Content:
    """The weights alone, as an `.npz` if the name says so and otherwise as `.pdiparams`."""
    if not model.weights:
        raise InputError(f"{model.source} has no parameters to save")
    if path.suffix.lower() != ".npz":
        return pdiparams.encode(model.weights)
    from pirtool.translator.formats.npz import write_npz

    return lambda stream: write_npz(
        stream, {name: weight_array(w) for name, w in sorted(model.weights.items())}
    )
