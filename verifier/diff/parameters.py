"""Compares the weights of two models. A few wrong elements may be in a row that no usual input reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.translator.weights import Weight, weight_array, weight_chunks, weight_type
from pirtool.verifier.diff.comparison import Tolerance, compare
from pirtool.verifier.diff.result import ParameterDifference

_MOST_ROWS = 100
_MOST_SPANS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Changed:
    """A parameter of A, and the other values that B has for it."""

    difference: ParameterDifference
    ours: Weight
    theirs: Weight

    @property
    def name(self) -> str:
        return self.difference.name

    @property
    def matters(self) -> bool:
        """Whether B's values could take the place of A's, and are further off than rounding."""
        return self.difference.elements is not None and not self.difference.within_tolerance

    def positions(self, axis: int) -> Array:
        return _positions(_unequal(weight_array(self.ours), weight_array(self.theirs)), axis)


def changed_parameters(a: Model, b: Model, tolerance: Tolerance) -> list[Changed]:
    """Return the stored values that differ, but for those that neither program reads."""
    changed, used = [], cache(lambda: {*_used(a), *_used(b)})
    for name, other in _counterparts(a, b):
        ours, theirs = a.weights[name], b.weights[other]
        if not _same_bytes(ours, theirs) and (found := _difference(name, ours, theirs, tolerance)):
            changed += [Changed(found, ours, theirs)] * (name in used() or other in used())
    return changed


def _used(model: Model) -> set[str]:
    if isinstance(model.program, PirProgram):
        return {name for name, value in model.program.parameters().items() if value.uses}
    return model.program.used_names()


def unfetched_weights_differ(a: Model, b: Model) -> bool:
    """Return whether either has only pointers for weights, and the other has not the same pointers."""
    return all(model.unfetched or model.weights for model in (a, b)) and a.unfetched != b.unfetched


def sharing_equal_weights(a: Model, b: Model) -> Model:
    """B on A's own weights wherever the bytes are the same, so that those are read and kept only once."""
    equal = {
        other: a.weights[name]
        for name, other in _counterparts(a, b)
        if _same_bytes(a.weights[name], b.weights[other])
    }
    return replace(b, weights=b.weights | equal)


def _counterparts(a: Model, b: Model) -> Iterator[tuple[str, str]]:
    """By name. Those that are left are paired in the order of first use, if their types then agree."""
    yield from ((name, name) for name in a.weights if name in b.weights)
    if a.weights.keys() - b.weights.keys() and b.weights.keys() - a.weights.keys():
        ours, theirs = ([n for n in _by_first_use(x) if n not in y.weights] for x, y in ((a, b), (b, a)))
        if [weight_type(a.weights[n]) for n in ours] == [weight_type(b.weights[n]) for n in theirs]:
            yield from zip(ours, theirs, strict=True)


def _by_first_use(model: Model) -> list[str]:
    try:
        program = as_pir(model)
    except PirtoolError:
        return []
    sources = (value.made_by("builtin.parameter") for op in program.walk() for value in op.reads())
    return [name for name in dict.fromkeys(op.attrs["name"] for op in sources if op) if name in model.weights]


def _same_bytes(ours: Weight, theirs: Weight) -> bool:
    """Chunk by chunk, so that two large files need not be in memory."""
    if ours is theirs:
        return True
    if type(ours) is not type(theirs) or weight_type(ours) != weight_type(theirs):
        return False
    return all(bytes(x) == bytes(y) for x, y in zip(weight_chunks(ours), weight_chunks(theirs), strict=True))


def _difference(name: str, ours: Weight, theirs: Weight, tolerance: Tolerance) -> ParameterDifference | None:
    if weight_type(ours) != weight_type(theirs):
        return ParameterDifference(name, f"it is {weight_type(ours)} in A and {weight_type(theirs)} in B")
    a, b = weight_array(ours), weight_array(theirs)
    if not (unequal := _unequal(a, b)).any():
        return None
    found = compare(name, a, b, Tolerance(tolerance.rtol, tolerance.atol, scale=0.0))
    count, first = int(unequal.sum()), np.unravel_index(unequal.argmax(), a.shape)
    index, rows = [int(at) for at in first], _positions(unequal, 0).tolist() if a.ndim else []
    where = f", in {_spans(rows)}" if a.ndim > 1 and count > 1 and len(rows) < len(a) else ""
    close = found.verdict != "different"
    reason = (
        f"{count:,} of {a.size:,} elements differ{' within tolerance' * close}{where}; "
        f"at {index} A has {a[first]!s} and B has {b[first]!s}"
    )
    return ParameterDifference(name, reason, count, index, rows[:_MOST_ROWS], found.max_abs_error, close)


def _unequal(a: Array, b: Array) -> Array:
    return np.asarray((a != b) & ((a == a) | (b == b)))


def _positions(unequal: Array, axis: int) -> Array:
    if not -unequal.ndim <= axis < unequal.ndim:
        return np.zeros(0, np.int64)
    return np.flatnonzero(np.moveaxis(unequal, axis, 0).reshape(unequal.shape[axis], -1).any(axis=1))


def _spans(rows: list[int]) -> str:
    """Such as: rows 3, 17 to 19."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    shown = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_SPANS]]
    return f"row{'s' * (len(rows) > 1)} {', '.join(shown)}{' and others' * (len(runs) > _MOST_SPANS)}"
