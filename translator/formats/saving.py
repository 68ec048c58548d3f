"""Writes a model in any format, with its weights beside it and no harm to the files it came from."""

from functools import partial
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
    if model.is_startup:
        return {}
    if model.missing_weights():
        _check_weightless(model, path, plan)
    files = (_checkpoint_files if model.is_checkpoint else _weights_file)(model, path, plan)
    is_pdmodel &= not model.is_checkpoint
    if is_pdmodel and (flags := flags_content(model, path)) is not None:
        plan.add_weights(flags_path(path), path)
        files[flags_path(path)] = [flags]
    return files


def weights_paths(model: Model, program: Path) -> list[Path]:
    """Return the files from which Paddle loads the stored values of a program that is at this path."""
    suffixes = (".pdparams", ".pdopt") if model.is_checkpoint else (".pdiparams",)
    return list(map(program.with_suffix, suffixes)) if model.weights else []


def _check_weightless(model: Model, path: Path, plan: OutputPlan) -> None:
    for weights_path in filter(Path.exists, map(path.with_suffix, (".pdiparams", ".pdparams"))):
        reason = f"{model.source} has no weights, and this file would be taken for them"
        plan.refuse(weights_path, f"{reason}; name it with --params if it is theirs")
    refuse_to_leave_weights(model)
    count = len(model.missing_weights())
    warn(f"{model.source}: no weights were found for {count} parameters, so none are written")


def _weights_file(model: Model, path: Path, plan: OutputPlan) -> dict[Path, Content]:
    weights_path = path.with_suffix(".pdiparams")
    weights = {name: model.weights[name] for name in model.parameter_types() if name in model.weights}
    if not weights or model.missing_weights() or _already_holds(weights_path, weights):
        plan.reserve(weights_path)
        return {}
    plan.add_weights(weights_path, path)
    return {weights_path: pdiparams.encode(weights)}


def _checkpoint_files(model: Model, path: Path, plan: OutputPlan) -> dict[Path, Content]:
    from pirtool.translator.formats import checkpoints, pickled_arrays

    if model.output_names() and (shadowing := path.with_suffix(".pdiparams")).exists():
        plan.refuse(shadowing, f"this would be taken for the weights of {path.name}, which are a checkpoint")
    files: dict[Path, Content] = {}
    for place, weights in checkpoints.checkpoint_contents(model, path).items():
        if model.missing_weights() or checkpoints.holds(place, weights):
            plan.reserve(place)
        else:
            plan.add_weights(place, path)
            files[place] = pickled_arrays.encode(weights)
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


def weights_contents(model: Model, path: Path) -> dict[Path, Content]:
    """Return the files that hold the stored values alone: an `.npz`, a checkpoint, or else a `.pdiparams`."""
    if not model.weights:
        raise InputError(f"{model.source} has no parameters to save")
    if path.suffix.lower() == ".pdparams":
        from pirtool.translator.formats import checkpoints, pickled_arrays

        contents = checkpoints.checkpoint_contents(model, path)
        return {place: pickled_arrays.encode(weights) for place, weights in contents.items()}
    if path.suffix.lower() != ".npz":
        return {path: pdiparams.encode(model.weights)}
    from pirtool.translator.formats.npz import write_npz

    arrays = {name: weight_array(weight) for name, weight in sorted(model.weights.items())}
    return {path: partial(write_npz, arrays=arrays)}
