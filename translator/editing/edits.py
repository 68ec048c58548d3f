"""Applies what `pirtool edit` is asked for, in order: test mode, the cut, the shapes and the names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.core.types import Shape
from pirtool.translator.backward.marking import named_values
from pirtool.translator.editing import legacy_parts, pir_parts
from pirtool.translator.editing.modes import in_test_mode, ops_in_training_mode, without_masks
from pirtool.translator.editing.renaming import renamed
from pirtool.translator.editing.shapes import with_shapes
from pirtool.translator.editing.training import is_training, outputs_to_serve
from pirtool.translator.editing.values import find_value
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.state import declare_state
from pirtool.translator.model import Model
from pirtool.translator.names import Names


@dataclass(frozen=True)
class Edits:
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    """By the old or the new name of an input. The name "" stands for the only one."""
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    for_inference: bool = False


def edited(model: Model, edits: Edits) -> Model:
    """Return the model in its own IR, with only the inputs and stored values that it still uses."""
    if model.is_startup:
        raise InputError(f"{model.source} is a startup program; edit the program that it starts")
    ends: dict[str, str] = {}
    if edits.inputs or edits.outputs or edits.for_inference:
        model, ends = _cut(model, edits)
    else:
        model = _without_unused(model)
    rename = _checked_names(model, {ends.get(old, old): new for old, new in edits.rename.items()})
    model = with_shapes(model, _by_input(model, edits.shapes, ends | {n: o for o, n in rename.items()}))
    weights = {name: model.weights[name] for name in model.parameter_types() if name in model.weights}
    return renamed(replace(model, weights=weights), rename)


def _without_unused(model: Model) -> Model:
    if isinstance(model.program, PirProgram):
        return model.holding(pir_parts.without_unused(rewrite(model.program)))
    return model.holding(legacy_parts.without_unused(model.program))


def _cut(model: Model, edits: Edits) -> tuple[Model, dict[str, str]]:
    """Return the part, and its name for each value that the user named."""
    outputs = edits.outputs or (outputs_to_serve(model) if edits.for_inference else model.output_names())
    if not outputs:
        raise InputError(f"{model.source} has no outputs; name some with --output, or pass --for-inference")
    trains, program = is_training(model), model.program
    if isinstance(program, PirProgram):
        part, ends = _cut_pir(model, program, edits, outputs, trains)
    else:
        part, ends = _cut_legacy(model, program, edits, outputs, trains)
    if edits.for_inference and trains:
        part = _without_unused(without_masks(part))
    elif trains and (left := ops_in_training_mode(part)):
        warn(f"{model.source}: {', '.join(left)} stays in training mode; --for-inference sets test mode")
    for name in edits.inputs:
        if ends[name] not in part.input_types() and ends[name] not in model.input_types():
            raise InputError(f"--input: no output depends on '{name}'")
    return _as_export(part), ends


def _cut_legacy(
    model: Model, program: LegacyProgram, edits: Edits, outputs: Sequence[str], trains: bool
) -> tuple[Model, dict[str, str]]:
    given = {name: legacy_parts.variable_named(model, program, name, "--input") for name in edits.inputs}
    wanted = {name: legacy_parts.variable_named(model, program, name, "--output") for name in outputs}
    _check_apart(given, wanted, model)
    model = in_test_mode(model) if edits.for_inference else model
    assert isinstance(model.program, LegacyProgram)
    inputs = list(dict.fromkeys(given.values()))
    part = legacy_parts.legacy_part(model, model.program, inputs, list(wanted.values()), not trains)
    return part, given | wanted


def _cut_pir(
    model: Model, program: PirProgram, edits: Edits, outputs: Sequence[str], trains: bool
) -> tuple[Model, dict[str, str]]:
    given = {name: find_value(program, name, "--input") for name in edits.inputs}
    own, known = program.outputs(), named_values(program)
    wanted = {name: own.get(name) or find_value(program, name, "--output") for name in outputs}
    _check_apart(given, wanted, model)
    pool = Names(known)

    def end_name(name: str, value: Value) -> str:
        """A label such as `%12` is no name for a tensor that a runtime is asked for."""
        plain = name.removeprefix("%")
        if name in known or known.get(plain) is value:
            return name if name in known else plain
        return pool.fresh(f"value_{plain}" if plain.isdigit() else value.name or plain)

    ends = {name: end_name(name, value) for name, value in (given | wanted).items()}
    inputs, fetched = ({ends[name]: value for name, value in side.items()} for side in (given, wanted))
    model = model.holding(pir_parts.with_ends(program, inputs, fetched))
    model = in_test_mode(model) if edits.for_inference else model
    assert isinstance(model.program, PirProgram)
    return model.holding(pir_parts.pir_part(model.program, not trains)), ends


def _check_apart(inputs: Mapping[str, object], outputs: Mapping[str, object], model: Model) -> None:
    for name, value in inputs.items():
        if value in outputs.values() and name not in model.input_types():
            raise InputError(f"--input: '{name}' is an output too, so nothing would be left between the two")


def _as_export(part: Model) -> Model:
    """A part is served and not trained, so all that it stores goes into one `.pdiparams`."""
    declare_state(part.program, ())
    for value in part.program.parameters().values() if isinstance(part.program, PirProgram) else ():
        assert value.op is not None
        value.op.set_attrs(state=False)
    return replace(part, is_from_checkpoint=False)


def _checked_names(model: Model, rename: Mapping[str, str]) -> dict[str, str]:
    known = list(dict.fromkeys([*model.input_types(), *model.output_names(), *model.parameter_types()]))
    for old, new in rename.items():
        if old not in known:
            hint = suggestion(old, known)
            raise InputError(f"--rename: '{old}' is no input, output or parameter of the result{hint}")
        if not isinstance(new, str) or not new or not new.isprintable():
            raise InputError(f"--rename: {new!r} cannot be a name")
    owners: dict[str, str] = {}
    for name in known:
        if (other := owners.setdefault(rename.get(name, name), name)) != name:
            raise InputError(
                f"--rename: '{other}' and '{name}' would both be called '{rename.get(name, name)}'"
            )
    return {old: new for old, new in rename.items() if old != new}


def _by_input(model: Model, shapes: Mapping[str, Shape], aliases: Mapping[str, str]) -> dict[str, Shape]:
    inputs, found = list(model.input_types()), dict[str, Shape]()
    for given, shape in shapes.items():
        name = (
            given if given in inputs else inputs[0] if not given and len(inputs) == 1 else aliases.get(given)
        )
        if name is None or name not in inputs:
            fault = f"'{given}' is not an input{suggestion(given, inputs)}" if given else "say of which input"
            raise InputError(f"--shape: {fault}; the result takes {', '.join(inputs) or 'none'}")
        if found.setdefault(name, shape) != shape:
            raise InputError(f"--shape: two different shapes are given for {name}")
    return found
