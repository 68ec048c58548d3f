"""Looks inside two programs before they are run whole: proves what can be proved, and tests the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from pirtool.ops.core.types import TensorType, show_shape
from pirtool.ops.running.ragged import flattened, rows_name
from pirtool.translator import progress
from pirtool.verifier.diff.matching import narrower_shapes
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.result import Inspection, Region, places_of
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.proof.prover import prove
from pirtool.verifier.testing.first_sizes import declared_shapes


def inspect(a: OwnSide, b: OwnSide, options: DiffOptions) -> Inspection:
    options = replace(
        options,
        inputs=replace(options.inputs, shapes={**narrower_shapes(a.model, b), **options.inputs.shapes}),
    )
    with progress.stage("proving"):
        types = _input_types(a, options)
        proof = prove(a.model, b.model, types, b.input_names)
    proved = frozenset(filter(proof.proves, proof.goals))
    if proof.holds or proof.failure:
        status, reason = (
            ("proved", "equal for all inputs") if proof.holds else ("untested", str(proof.failure))
        )
        whole = Region(status, reason, places_of(a.entries), places_of(b.entries))
        return Inspection(proved, proof.holds, [whole], scope=_scope(a.model.input_types(), types))
    from pirtool.verifier.diff.unproved import inspect_unproved  # which most diffs do without

    return inspect_unproved(proof, proved, a, b, options)


def _input_types(a: OwnSide, options: DiffOptions) -> dict[str, TensorType]:
    """A size that a feed takes beyond its declaration is unknown, so that the proof covers it too.

    Many files declare no LoD for an input that takes one, so a feed's levels count instead.
    """
    types = dict(a.model.input_types())
    shapes = declared_shapes(types, options.inputs.shapes)
    for given in options.feeds:
        levels = Counter(map(rows_name, flattened(given.arrays)))
        for name, array in given.arrays.items():
            if name in shapes and array.ndim == len(shapes[name]):
                types[name] = types[name].with_lod(levels[name])
                shapes[name] = tuple(
                    n if n == m else None for n, m in zip(shapes[name], array.shape, strict=True)
                )
    return {name: replace(type, shape=shapes[name]) for name, type in types.items()}


def _scope(declared: Mapping[str, TensorType], covered: Mapping[str, TensorType]) -> str:
    narrowed = [
        f"{name} {show_shape(type.shape)}"
        for name, type in covered.items()
        if type.rank != declared[name].rank
        or any(size not in (None, own) for size, own in zip(type.shape, declared[name].shape, strict=True))
    ]
    return f"all inputs of the shapes {', '.join(narrowed)}" if narrowed else Inspection.scope
