"""Chooses the layers to fold, and writes each anew. A changed weight gets a new name, so sharing is safe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import Array
from pirtool.ops.notation.terms import pd
from pirtool.ops.running.bfloat16 import numpy_dtype
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, Origin, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.ir.state import STORE, is_frozen
from pirtool.translator.names import Names
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.fold_weights.constants import Constants, quantises
from pirtool.translator.passes.fold_weights.layers import Layer, as_layer
from pirtool.translator.passes.fold_weights.scaling import Changes, dequantiser_after, scaled
from pirtool.translator.passes.fold_weights.steps import Step, steps_after
from pirtool.translator.weights import Weights, weight_type


@dataclass(frozen=True, eq=False)
class _Fold:
    layer: Layer
    back: Operation | None
    """The dequantiser that follows the layer."""
    steps: list[Step]
    changes: Changes
    bias: Array | None


def fold_weights(program: PirProgram, weights: Weights) -> PirProgram:
    """Return a new program, for a pure one. Its new parameters are added to `weights`."""
    constants = Constants(program, weights)
    with np.errstate(all="ignore"):
        layers = filter(None, map(as_layer, program.walk()))
        folds = [fold for layer in layers if (fold := _longest_fold(layer, constants))]
    folded = remove_dead_code(_Folder(program, folds, weights).run())
    if any(not is_frozen(op) for op in folded.ops_where(lambda name: name.rstrip("_") == "pd_op.batch_norm")):
        warn(
            f"{program.source}: a batch norm in training mode is not folded; `edit --for-inference` comes first"
        )
    return folded


def _longest_fold(layer: Layer, constants: Constants) -> _Fold | None:
    back = dequantiser_after(layer)
    steps = list(steps_after((back or layer.op).results[0], layer, constants))
    for count in range(len(steps), 0, -1):
        factors, shifts = np.ones(layer.channels), np.zeros(layer.channels)
        for step in steps[:count]:
            factors, shifts = factors * step.factor, shifts * step.factor + step.shift
        is_scaled = bool((factors != 1).any())
        if count == 1 and not is_scaled and "batch_norm" not in steps[0].op.name:
            return None  # a lone bias is as folded as it can be
        bias = shifts.astype(numpy_dtype(layer.op.results[0].dtype))
        changes = scaled(layer, factors, constants) if is_scaled else {}
        if changes is not None and np.isfinite(bias).all():
            return _Fold(layer, back, steps[:count], changes, bias if shifts.any() else None)
    return None


class _Folder(Rewriter):
    """Writes a fold where its last step was. The old ops before that are left dead."""

    def __init__(self, source: PirProgram, folds: Sequence[_Fold], weights: Weights) -> None:
        super().__init__(source)
        self._folds = {fold.layer.op: fold for fold in folds}
        self._steps = {
            op: fold for fold in folds for op in [fold.back, *(step.op for step in fold.steps)] if op
        }
        self._results: dict[_Fold, Value] = {}
        self._weights = weights
        self._names = Names([*weights, *(x.name for op in source.walk() for x in op.results if x.name)])
        self._declarations = Builder(Block())
        self._stores = {store for fold in folds for store in _stores_outdated_by(fold)}

    def run(self) -> PirProgram:
        program = super().run()
        program.block.ops[:0] = self._declarations.block.ops
        return program

    def replacement(self, op: Operation) -> Sequence[Any]:
        if op in self._stores or op in self._folds:
            return []
        if (fold := self._steps.get(op)) is None:
            return self.copy(op)
        return [self._written(fold)] if op is fold.steps[-1].op else []

    def _written(self, fold: _Fold) -> Value:
        layer, last = fold.layer, fold.steps[-1].op
        copies: dict[Value | None, Value] = {}
        on_the_way = _ops_behind(layer.weight, {op for op, _ in fold.changes})
        for op in [*on_the_way, layer.op, *filter(None, [fold.back])]:
            self.builder.origin = op.origin if op in on_the_way else _with_thresholds(op.origin, last.origin)
            operands = [self._operand(fold, op, position, copies) for position in range(len(op.operands))]
            results = self.builder.create(op.name, operands, op.attrs).results
            copies.update(zip(op.results, results, strict=True))
            self._store_scale(op, results)
        out = results[0]
        if fold.bias is None:
            return out
        self.builder.origin = last.origin
        bias = self._parameter(_stem(layer.weight), "bias", fold.bias)
        # Paddle's own spelling of a bias, which is the one that runtimes fuse.
        sizes = [layer.channels if axis == layer.axis else 1 for axis in range(out.rank)]
        return as_value(pd.add(out, bias if layer.op.name == "pd_op.matmul" else pd.reshape(bias, sizes)))

    def _operand(
        self, fold: _Fold, op: Operation, position: int, copies: dict[Value | None, Value]
    ) -> Value | None:
        old = op.operands[position]
        if old is None or (array := fold.changes.get((op, position))) is None:
            return copies.get(old) or (old and self.values[old])
        if combine := old.made_by("builtin.combine"):
            first = self._parameter(_stem(combine.reads()[0]), "folded", array)
            return self.builder.combine([first, *self.operands(combine)[1:]])
        return self._parameter(_stem(old), "folded", array)

    def _store_scale(self, op: Operation, results: Sequence[Value]) -> None:
        """Runtimes read the scale that a quantiser stores, so its copy stores one too."""
        for store in (user for user, _ in op.results[-1].uses if user.name == STORE and quantises(op)):
            self.builder.origin, stored = None, store.reads()[1]
            scale = np.zeros(results[-1].sizes, numpy_dtype(stored.dtype))
            if weight := results[0].op and results[0].op.reads()[0].name:
                others = tuple(axis for axis in range(results[0].rank) if axis != op.attrs["quant_axis"])
                scale += np.abs(np.asarray(self._weights[weight])).max(others)
            pd.assign_out_(results[-1], self._parameter(_stem(stored), "folded", scale))

    def _parameter(self, stem: str, suffix: str, array: Array) -> Value:
        self._weights[name := self._names.fresh(f"{stem}.{suffix}")] = array
        return self._declarations.parameter(name, weight_type(array))


def _ops_behind(weight: Value, changed: set[Operation]) -> list[Operation]:
    """Return the ops, first to last, between a weight and the farthest one that gets other operands."""
    ops = []
    while weight.op and weight.op.operands and (weight.op in changed or quantises(weight.op)):
        ops.append(weight.op)
        weight = weight.op.reads()[0]
    return ops[::-1] if not changed.isdisjoint(ops) else []


def _stores_outdated_by(fold: _Fold) -> list[Operation]:
    """Return the store of a weight's measured scale, if that is all that would keep the old weight alive."""
    source = fold.layer.weight.op
    if source is None or (source, 0) not in fold.changes or len(fold.layer.weight.uses) != 1:
        return []
    stores = [user for user, _ in source.results[-1].uses if user.name == STORE]
    return [store for store in stores if len(store.reads()[1].uses) == 1]


def _stem(value: Value) -> str:
    while not value.made_by("builtin.parameter") and value.op and value.op.reads():
        value = value.op.reads()[0]
    return value.name or "weight"


def _with_thresholds(origin: Origin | None, last: Origin | None) -> Origin | None:
    """The range that a quantisation tool noted for the layer's result is now that of the last step."""
    if origin is None:
        return None
    threshold = next((note[2] for note in last.notes if note[0] == "out_threshold"), None) if last else None
    notes = [
        (name, kind, threshold if name.lower().startswith("out") and name.endswith("_threshold") else value)
        for name, kind, value in origin.notes
    ]
    return replace(origin, notes=tuple(note for note in notes if note[2] is not None))
