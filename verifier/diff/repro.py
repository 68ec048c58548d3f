"""Cuts the op at which two programs diverge out of each, with its actual inputs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.names import Names
from pirtool.translator.weights import weight_array
from pirtool.verifier.diff.divergence import Finding
from pirtool.verifier.diff.pairing import Definition, Pair
from pirtool.verifier.executors.observer import Observer


@dataclass(frozen=True)
class Repro:
    a: Model
    b: Model
    feeds: dict[str, Array]


@dataclass
class _Cut:
    """The ops to keep, in order, and the keys of the values that they need from the rest."""

    ops: list[Any]
    inputs: list[Any]


class _Reached(Exception):
    pass


class _Capturing(Observer):
    """Keeps the latest data of the cut's inputs, up to the visit at which the op went wrong."""

    def __init__(self, cut: _Cut, visit: int) -> None:
        self.data: dict[Any, Any] = {}
        self._cut = cut
        self._visits_left = visit

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        self._keep(inputs)
        if op is self._cut.ops[-1]:
            if not self._visits_left:
                raise _Reached
            self._visits_left -= 1

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        self._keep(results)

    def _keep(self, values: dict[Any, Any]) -> None:
        self.data.update((key, data) for key, data in values.items() if key in self._cut.inputs)


def extract(
    models: tuple[Model, Model],
    runs: tuple[Callable[[Observer], object], ...],
    pairs: list[Pair],
    finding: Finding,
) -> Repro:
    shared = _SharedInputs({pair[1].key: pair[0].key for pair in pairs})
    cuts = [
        _cut(model, finding.pair[side], {pair[side].key for pair in pairs})
        for side, model in enumerate(models)
    ]
    names = []
    for model, run, cut in zip(models, runs, cuts, strict=True):
        data = _captured(model, run, cut, finding.visit)
        names.append({key: shared.name(key, data[key]) for key in cut.inputs})
    types = {name: TensorType(array.dtype.name, array.shape) for name, array in shared.feeds.items()}
    output = Names(types).fresh(finding.pair[0].name or "out")
    a, b = (
        Model(_build(model, cut, side_names, types, definition, output))
        for model, cut, side_names, definition in zip(models, cuts, names, finding.pair, strict=True)
    )
    return Repro(a, b, shared.feeds)


class _SharedInputs:
    """Gives one name, and A's data, to values that stand for the same thing on both sides."""

    def __init__(self, twin_in_a: dict[Any, Any]) -> None:
        self.feeds: dict[str, Array] = {}
        self._twin_in_a = twin_in_a
        self._by_key: dict[Any, str] = {}
        self._names = Names()

    def name(self, key: Any, data: Array) -> str:
        twin = self._by_key.get(self._twin_in_a.get(key))
        if twin is not None and (self.feeds[twin].shape, self.feeds[twin].dtype) == (data.shape, data.dtype):
            return twin
        label = key if isinstance(key, str) else key.name or "input"
        equal = [
            name for name, fed in self.feeds.items() if fed.dtype == data.dtype and np.array_equal(fed, data)
        ]
        name = label if label in equal else equal[0] if equal else self._names.fresh(label)
        self.feeds.setdefault(name, data)
        self._by_key.setdefault(key, name)
        return name


def _captured(model: Model, run: Callable[[Observer], object], cut: _Cut, visit: int) -> dict[Any, Array]:
    capturing = _Capturing(cut, visit)
    with suppress(_Reached, PirtoolError):
        run(capturing)
    for key in cut.inputs:
        if (name := key if isinstance(key, str) else key.name) in model.weights:
            capturing.data.setdefault(key, weight_array(model.weights[name]))
        if not isinstance(capturing.data.get(key), np.ndarray):
            raise UnsupportedError("the op cannot be cut out: it reads something that is no plain tensor")
    return capturing.data


def _cut(model: Model, definition: Definition, paired: set[Any]) -> _Cut:
    """The op, with the constants and the unpaired helper ops that feed it."""
    if isinstance(model.program, LegacyProgram):
        block_ops: list[Any] = model.program.blocks[definition.entry.block].ops
    else:
        block_ops = [op for op in model.program.walk() if op.name not in ("pd_op.data", "builtin.parameter")]
    target = definition.entry.op
    earlier = block_ops[: next(index for index, op in enumerate(block_ops) if op is target)]
    cut, needed = _Cut([target], []), dict.fromkeys(target.reads())
    for op in reversed(earlier):
        written = [key for key in (op.results if isinstance(op, Operation) else op.writes()) if key in needed]
        is_helper = (
            not paired.intersection(written)
            or not any(True for _ in op.reads())
            or getattr(op, "sub_block", None)
        )
        if written and not is_helper:
            cut.inputs += written
        for key in written:
            del needed[key]
        if written and is_helper:
            cut.ops.insert(0, op)
            needed.update(dict.fromkeys(key for key in op.reads() if key not in cut.inputs))
    cut.inputs = list(dict.fromkeys([*needed, *cut.inputs]))
    return cut


def _build(
    model: Model,
    cut: _Cut,
    names: dict[Any, str],
    types: dict[str, TensorType],
    result: Definition,
    output: str,
) -> LegacyProgram | PirProgram:
    if isinstance(model.program, LegacyProgram):
        return _build_legacy(model.program, cut, names, types, result.key, output)
    rewriter = Rewriter(model.program)
    with rewriter.builder.at(rewriter.target.block):
        inputs: dict[str, Value] = {name: rewriter.builder.input(name, type) for name, type in types.items()}
        rewriter.values.update((key, inputs[name]) for key, name in names.items())
        for op in cut.ops:
            for old, new in zip(op.results, rewriter.copy(op), strict=True):
                rewriter.values[old], new.name = new, old.name
        rewriter.builder.fetch(rewriter.values[result.key], output, 0)
    return rewriter.target


def _build_legacy(
    program: LegacyProgram,
    cut: _Cut,
    names: dict[Any, str],
    types: dict[str, TensorType],
    result: str,
    output: str,
) -> LegacyProgram:
    def copying(source: str, target: str) -> list[OpDesc]:
        return [OpDesc("assign", {"X": [source]}, {"Out": [target]})] if source != target else []

    ops = [
        *(op for key, name in names.items() for op in copying(name, key)),
        *cut.ops,
        *copying(result, output),
    ]
    blocks = [
        Block(vars={name: Variable(name, "tensor", type.dtype, type.shape) for name, type in types.items()})
    ]
    _adopt(program, blocks, blocks[0], ops)
    return LegacyProgram(blocks, list(types), [output], program.source)


def _adopt(program: LegacyProgram, blocks: list[Block], block: Block, ops: list[OpDesc]) -> None:
    """Copy ops into a block, and their bodies into new blocks."""
    for index, op in enumerate(ops):
        block.ops.append(copy := replace(op, attrs=dict(op.attrs), index=index))
        if op.sub_block is not None:
            old = program.blocks[op.sub_block]
            blocks.append(body := Block(len(blocks), block.index, dict(old.vars)))
            copy.attrs["sub_block"] = body.index
            _adopt(program, blocks, body, old.ops)
