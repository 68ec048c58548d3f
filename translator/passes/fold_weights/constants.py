"""The values that follow from the weights alone."""

from typing import Any

import numpy as np

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import quantises
from pirtool.ops.running.eager import evaluate
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import has_effect, overwritten_values
from pirtool.translator.ir.state import updated_names
from pirtool.translator.weights import Weights, weight_array

_DEEPEST = 16
"""A weight is seldom more than a few ops away from its parameter."""


class Constants:
    def __init__(self, program: PirProgram, weights: Weights) -> None:
        stored, updated = program.parameters(), set(updated_names(program))
        self._weights = {x: weights[name] for name, x in stored.items() if name not in updated}
        self._depths = dict.fromkeys(self._weights, 0)
        overwritten = overwritten_values(program)
        for op in program.walk():
            depths = [self._depths.get(x, _DEEPEST) for x in op.reads()]
            if max(depths, default=0) < _DEEPEST and _is_plain(op):
                self._depths |= {x: max(depths, default=0) + 1 for x in op.results if x not in overwritten}

    def of(self, value: Value | None) -> Array | None:
        """Return a tensor's contents, if they are the same in every run. Nothing quantised counts."""
        if value is None or value not in self._depths or not isinstance(value.type, TensorType):
            return None
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self._computed(value, {}))
        except RULE_ERRORS:
            return None

    def _computed(self, value: Value | None, known: dict[Value, Any]) -> Any:
        if value is None or (op := value.op) is None:
            return None
        if value in self._weights:
            return weight_array(self._weights[value])
        if value not in known:
            operands = [self._computed(x, known) for x in op.operands]
            is_list = op.name == "builtin.combine"
            results = [operands] if is_list else evaluate(op_def(op.name), operands, op.attrs)
            known.update(zip(op.results, results, strict=False))
        return known[value]


def _is_plain(op: Operation) -> bool:
    if op.name == "builtin.combine":
        return True
    definition = op_def(op.name)
    can_run = op.name.startswith("pd_op.") and (definition.kernel or definition.composite) and not op.regions
    return bool(can_run) and not (has_effect(op) or definition.signature.traits.random or quantises(op.name))
