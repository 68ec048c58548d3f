"""Writes a model in any format, with its weights beside it and no harm to the files it came from."""

from pathlib import Path

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.atomic import Content, is_stream, write_files
from pirtool.translator.formats.frozen_flags import flags_content, flags_path
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.formats.weight_files import refuse_to_leave_weights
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
    plan = OutputPlan(model.files, force)
    plan.add_program(path)
    is_pdmodel = data.startswith(b"\n")  # the tag of a ProgramDesc's first block
    write_files(files_beside_program(model, path, is_pdmodel, plan) | {path: [data]})


def files_beside_program(model: Model, path: Path, is_pdmodel: bool, plan: OutputPlan) -> dict[Path, Content]:
    """What must be written with a new program: its weights and its frozen flags, unless they are there."""
    if is_stream(path):
        return {}
    files: dict[Path, Content] = {}
    weights_path = path.with_suffix(".pdiparams")
    weights = {name: model.weights[name] for name in model.parameter_types() if name in model.weights}
    if missing := model.missing_weights():
        if weights_path.exists():
            reason = f"{model.source} has no weights, and this file would be taken for them"
            plan.refuse(weights_path, f"{reason}; name it with --params if it is theirs")
        refuse_to_leave_weights(model)
        warn(f"{model.source}: no weights were found for {len(missing)} parameters, so none are written")
    elif weights and not _already_holds(weights_path, weights):
        files[weights_path] = pdiparams.encode(weights)
    if files:
        plan.add_weights(weights_path, path)
    else:
        plan.reserve(weights_path)
    if is_pdmodel and (flags := flags_content(model, path)) is not None:
        plan.add_weights(flags_path(path), path)
        files[flags_path(path)] = [flags]
    return files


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
