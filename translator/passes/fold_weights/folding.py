"""Chooses the layers to fold, and writes each anew. A changed weight gets a new name, so sharing is safe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.signatures import quantises
from pirtool.ops.notation.terms import pd
from pirtool.ops.running.bfloat16 import numpy_dtype
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, Origin, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.ir.state import STORE, is_frozen
from pirtool.translator.names import Names
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.fold_weights.constants import Constants
from pirtool.translator.passes.fold_weights.layers import Layer, as_layer
from pirtool.translator.passes.fold_weights.scaling import Changes, dequantiser_after, scaled
from pirtool.translator.passes.fold_weights.steps import Step, norms_of_parts, steps_after
from pirtool.translator.weights import Weights, weight_type


@dataclass(frozen=True, eq=False)
class _Fold:
    layer: Layer
    head: list[Operation]
    """The layer's op, and its dequantiser if one follows it. These are written anew."""
    chain: list[Operation]
    """Those, and the steps after them that are folded."""
    norms: list[Operation]
    """The batch norms that are folded although each takes only a part of the chain's result."""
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
        warn(f"{program.source}: batch norms in training mode are left; see `edit --for-inference`")
    return folded


def _longest_fold(layer: Layer, constants: Constants) -> _Fold | None:
    head = [layer.op, *filter(None, [dequantiser_after(layer)])]
    steps = list(steps_after(head[-1].results[0], layer, constants))
    chain = [*head, *(step.op for step in steps)]
    norms = norms_of_parts(chain[-1].results[0], layer, constants)
    if norms and (fold := _fold(layer, head, steps, norms, constants)):
        return fold
    folds = (_fold(layer, head, steps[:count], [], constants) for count in range(len(steps), 0, -1))
    return next(filter(None, folds), None)


def _fold(
    layer: Layer, head: list[Operation], steps: list[Step], norms: list[Step], constants: Constants
) -> _Fold | None:
    factors, shifts, absorbed = np.ones(layer.channels), np.zeros(layer.channels), [*steps, *norms]
    for step in absorbed:
        factors, shifts = factors * step.factor, shifts * step.factor + step.shift
    is_scaled = bool((factors != 1).any())
    if len(absorbed) == 1 and not is_scaled and "batch_norm" not in absorbed[0].op.name:
        return None  # a lone bias is as folded as it can be
    bias = shifts.astype(numpy_dtype(layer.op.results[0].dtype))
    changes = scaled(layer, factors, constants) if is_scaled else {}
    if changes is None or not np.isfinite(bias).all():
        return None
    chain, later = [*head, *(step.op for step in steps)], [step.op for step in norms]
    return _Fold(layer, head, chain, later, changes, bias if shifts.any() else None)


class _Folder(Rewriter):
    """Writes each fold where the last op of its chain was."""

    def __init__(self, source: PirProgram, folds: Sequence[_Fold], weights: Weights) -> None:
        super().__init__(source)
        self._folds = {fold.chain[-1]: fold for fold in folds}
        self._dropped = {op for fold in folds for op in [*fold.chain[:-1], *_stores_outdated_by(fold)]}
        self._idle = {op for fold in folds for op in fold.norms}
        self._weights = weights
        self._names = Names([*weights, *(x.name for op in source.walk() for x in op.results if x.name)])
        self._declarations = Builder(Block())

    def run(self) -> PirProgram:
        program = super().run()
        program.block.ops[:0] = self._declarations.block.ops
        return program

    def replacement(self, op: Operation) -> Sequence[Any]:
        if op in self._folds:
            return [self._written(self._folds[op])]
        if op in self._idle:
            return self.operands(op)[:1]
        return [] if op in self._dropped else self.copy(op)

    def _written(self, fold: _Fold) -> Value:
        layer, last = fold.layer, fold.chain[-1]
        copies: dict[Value | None, Value] = {}
        on_the_way = _ops_behind(layer.weight, {op for op, _ in fold.changes})
        for op in [*on_the_way, *fold.head]:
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
        sizes = [-1 if axis == layer.axis else 1 for axis in range(out.rank)]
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
        for store in (user for user, _ in op.results[-1].uses if user.name == STORE and quantises(op.name)):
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
    while weight.op and weight.op.operands and (weight.op in changed or quantises(weight.op.name)):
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
