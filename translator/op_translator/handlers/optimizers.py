"""A step that writes each parameter back to itself becomes Paddle 3's in-place op; any other, plain ops."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import Unsupported, warn
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.terms import Term, as_results, emit, rule_operands
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import find_name_map, forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_POWERS = ("Beta1Pow", "Beta2Pow")
_STATE = ("Param", "Velocity", "Moment1", "Moment2", *_POWERS)


@forward("sgd", "momentum", "adam", "adamw")
def step(op: LegacyOp) -> None:
    names = find_name_map(op.type)
    assert names is not None
    attrs = names.pir.complete({name: op.attr(source) for name, source in names.attrs.items()})
    _check_settings(op, attrs)
    operands = {name: op.operand(name) for name in names.operands}
    operands["learning_rate"] = cast(op.input("LearningRate"), op.input("Param").dtype)
    left_alone = _POWERS if attrs.get("use_global_beta_pow") else ()
    state = [slot for slot in _STATE if slot in op.schema.inputs and slot not in left_alone]

    new: dict[str, Term]
    if all(_is_written_back(op, slot) for slot in state):
        emit(names.pir.name, *operands.values(), **attrs)
        new = {f"{slot}Out": op.input(slot) for slot in state}
    else:
        definition = op_def(names.pir.name)
        assert definition.composite is not None
        returned = definition.composite(*rule_operands(definition, list(operands.values())), **attrs)
        results = zip(names.pir.results, as_results(definition, returned), strict=True)
        new = {names.results[port.name]: result for port, result in results if port.name in names.results}
    for slot in state:
        op.bind(f"{slot}Out", new[f"{slot}Out"])


def _check_settings(op: LegacyOp, attrs: dict[str, Any]) -> None:
    if (factor := attrs.get("rescale_grad", 1)) != 1:
        warn(f"momentum: Paddle ignores the rescale_grad of {factor:g} on the CPU, and so does pirtool")
    declared = op.translator.legacy.find_var(op.block, op.desc.inputs["Grad"][0])
    if attrs.get("lazy_mode") and declared is not None and declared.kind == "selected_rows":
        raise Unsupported("attribute 'lazy_mode' is not supported with a sparse gradient")


def _is_written_back(op: LegacyOp, slot: str) -> bool:
    """Inside a body the update has to be a value, which the `if` or the `while` hands on."""
    value = op.input(slot)
    return (
        op.block.index == 0
        and isinstance(value, Value)
        and value.made_by("builtin.parameter") is not None
        and value.dtype in ("float32", "float64")
        and op.desc.inputs[slot] == op.outputs(f"{slot}Out") == [value.name]
    )


@reverse("adam_", "adamw_")
def adam_back(op: PirOp) -> Any:
    return op.decomposed() if op.operand("moment2_max") is not None else op.by_table()
