"""What a model holds."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pirtool._programs import Program
from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.schemas import find_schema
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.formats import loading
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.translator.weights import byte_size


def summary(
    path: Path,
    params: Path | None,
    ignore_attrs: Collection[str],
    written_by: str | None,
    slots: Mapping[str, str],
    with_values: bool = False,
) -> dict[str, Any]:
    """It describes even a program that cannot be translated, which is when it is most needed."""
    model = loading.with_any_weights(loading.read_model(path, written_by, slots), params)
    problems = loading.structure_problems(model, ignore_attrs)
    is_pir = isinstance(model.program, PirProgram)
    counts = Counter(model.op_types())
    is_sound = not (problems and is_pir)
    stored = {name: type for name, type in (model.parameter_types() | model.stored_types()).items() if type}
    state = model.state_names() if is_sound else set()
    return {
        "source": model.source,
        "ir": "PIR" if is_pir else "legacy",
        "inputs": {name: str(type) for name, type in model.input_types().items()} if is_sound else {},
        "outputs": _output_types(model, can_infer=not problems) if is_sound else {},
        "parameters": _amount([type for name, type in stored.items() if name not in state]),
        "state": _amount([type for name, type in stored.items() if name in state]),
        "values": _values(model) if with_values and is_sound else [],
        "has_weights": not model.missing_weights(),
        "ops": dict(counts.most_common()),
        "unsupported": [
            name for name in counts if not (find_signature(name) if is_pir else find_schema(name))
        ],
        "problems": problems.lines(),
    }


def _amount(types: list[TensorType]) -> tuple[int, int, int]:
    """Return the numbers of tensors, of values and of bytes."""
    return len(types), sum(type.size or 0 for type in types), sum(map(byte_size, types))


def _values(model: Model) -> list[tuple[str, str, str]]:
    from pirtool.translator.editing.values import listed_values

    return [
        (each.name, each.type, f"{each.op}({', '.join(each.reads)})" if each.reads else each.op)
        for each in listed_values(model)
    ]


def ends_of(program: Program) -> dict[str, dict[str, str]]:
    """Return the types of the inputs and of the outputs, by name."""
    inputs = {name: str(type) for name, type in program._model.input_types().items()}
    return {"inputs": inputs, "outputs": _output_types(program._model, can_infer=True)}


def _output_types(model: Model, can_infer: bool) -> dict[str, str]:
    try:
        if can_infer:
            return {name: str(value.type) for name, value in as_pir(model).outputs().items()}
    except PirtoolError:
        pass  # `pirtool check` says why
    declared = {} if isinstance(model.program, PirProgram) else model.program.blocks[0].vars
    return {
        name: str((name in declared and declared[name].tensor_type) or "unknown type")
        for name in model.output_names()
    }
