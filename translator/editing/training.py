"""Tells the forward pass of a training program from the rest, and finds what a trained model predicts."""

from collections.abc import Iterable

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.backward.marking import named_values
from pirtool.translator.editing.values import loss_of
from pirtool.translator.formats.pir_text import numbered_values
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_operands
from pirtool.translator.ir.state import untrained, updated_names
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir


def is_training(model: Model) -> bool:
    """Return whether the program has a backward pass or an optimiser."""
    program = model.program
    if isinstance(program, PirProgram):
        return any(map(_trains, program.walk()))
    return any(op.type.endswith("_grad") or "Param" in op.inputs for _, op in program.all_ops())


def _trains(op: Operation) -> bool:
    signature = find_signature(op.name)
    if signature and (signature.gradient_of or "param" in signature.positions_by_name):
        return True
    return op.origin is not None and op.origin.type.endswith("_grad")


def outputs_to_serve(model: Model) -> list[str]:
    """Return the outputs that the forward pass gives or, if it gives none, the names of its predictions."""
    if not is_training(model) and model.output_names():
        return model.output_names()
    program = as_pir(model)
    loss = loss_of(program)
    forward = _ops_behind(program, [loss] if loss else [])
    later = _made_by_training(program, set(forward))
    if kept := [name for name, value in program.outputs().items() if value not in later]:
        return kept
    names = [_name_of(value, program, model.is_pir) for value in _predictions(program, forward)]
    if not names or None in names:
        raise InputError(
            f"--for-inference: {model.source} does not tell which values to serve; name them with --output. "
            "`pirtool show --values` lists them"
        )
    return list(dict.fromkeys(filter(None, names)))


def _ops_behind(program: PirProgram, values: Iterable[Value]) -> list[Operation]:
    needed, found = set(values), []
    for op in reversed(program.block.ops):
        if not needed.isdisjoint([*op.results, *_arrays_written(op)]):
            found.append(op)
            needed.update(op.reads())
    return found[::-1]


def _arrays_written(op: Operation) -> list[Value]:
    inside = [op, *(inner for block in op.blocks for inner in block.walk())]
    return [x for each in inside for x in overwritten_operands(each) if not isinstance(x.type, TensorType)]


def _made_by_training(program: PirProgram, forward: set[Operation]) -> set[Value]:
    """Return gradients, all that follows from them, and the stored values that a step updates."""
    stored = program.parameters()
    found: set[Value] = set()
    for op in program.block.ops:
        inside = [op, *(inner for block in op.blocks for inner in block.walk())]
        if op not in forward and (any(map(_trains, inside)) or not found.isdisjoint(op.reads())):
            found.update(op.results)
    updated = set(updated_names(program))
    return found | {x for name, x in program.outputs().items() if name in updated or x in stored.values()}


def _predictions(program: PirProgram, forward: list[Operation]) -> list[Value]:
    """Return the values that the loss holds against the labels, which are the inputs that no layer sees."""
    state = untrained(program)
    weights = {value for name, value in program.parameters().items() if name not in state}
    sources = {value: frozenset([value]) for value in program.inputs().values()}
    learnt, features = set(weights), set[Value]()
    for op in forward:
        reads, results = op.reads(), [*op.results, *_arrays_written(op)]
        seen = frozenset[Value]().union(*(sources.get(x, ()) for x in reads))
        sources |= {result: seen for result in results if seen}
        if not learnt.isdisjoint(reads):
            learnt.update(results)
        # A penalty on the weights is added to the loss, which does not make that a layer.
        if any(x in learnt and x not in sources for x in reads) and not all(map(_is_number, op.results)):
            features |= seen

    def is_prediction(value: Value) -> bool:
        is_computed = value in learnt and value in sources and sources[value] <= features
        return is_computed and isinstance(value.type, TensorType) and value.is_float and not _is_number(value)

    judging = (op for op in forward if any(sources.get(x, frozenset()) - features for x in op.reads()))
    return [value for op in judging for value in op.reads() if is_prediction(value)]


def _is_number(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.type.size == 1


def _name_of(value: Value, program: PirProgram, has_labels: bool) -> str | None:
    """A value that only the translation of a legacy op made stands for the variable that it came from."""
    while not has_labels and value.name is None and value.op and (reads := value.op.reads()):
        value = reads[0]
    names = named_values(program) | (numbered_values(program) if has_labels else {})
    return next((name for name, each in names.items() if each is value), None)
