"""Looks inside two programs before they are run whole: proves what can be proved, and tests the rest."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.notices import without_warnings
from pirtool.ops.core.types import TensorType, show_shape
from pirtool.ops.running.ragged import flattened, rows_name
from pirtool.translator import progress
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.passes.manager import apply_passes
from pirtool.translator.targets.lod_passes import WITHOUT_LOD
from pirtool.verifier.diff.matching import input_choices
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.result import Inspection, Region, places_of
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.proof.prover import prove
from pirtool.verifier.testing.first_sizes import declared_shapes


def inspect(a: OwnSide, b: OwnSide, options: DiffOptions) -> Inspection:
    options = replace(options, inputs=input_choices(a, b, options))
    with progress.stage("proving"):
        types = _input_types(a, options)
        proof = prove(a.model, b.model, types, b.input_names)
    proved = frozenset(filter(proof.proves, proof.goals))
    if proof.holds or proof.failure:
        status, reason = (
            ("proved", "equal for all inputs") if proof.holds else ("untested", str(proof.failure))
        )
        whole = Region(status, reason, places_of(a.entries), places_of(b.entries))
        gap = None if proof.holds or options.prove else _with_explicit_sequences(a, b, options)
        return Inspection(proved, proof.holds, [whole], gap, scope=_scope(a.model.input_types(), types))
    from pirtool.verifier.diff.unproved import inspect_unproved  # which most diffs do without

    return inspect_unproved(proof, proved, a, b, options)


def _with_explicit_sequences(a: OwnSide, b: OwnSide, options: DiffOptions) -> str | None:
    """Test the regions of programs with a LoD in the forms that take offsets as inputs, and say what differs.

    The translator makes those forms, so that they are proved equal proves nothing.
    """
    with suppress(PirtoolError), without_warnings():
        if not (uses_lod(a.pir) and uses_lod(b.pir)):
            return None
        forms = (apply_passes(side.pir, [WITHOUT_LOD]) for side in (a, b))
        ours, theirs = (
            OwnSide(s.model.holding(form), s.label, s.settings) for s, form in zip((a, b), forms, strict=True)
        )
        theirs.input_names = b.input_names
        inputs = replace(options.inputs, keeps_integers=True)
        for region in inspect(ours, theirs, replace(options, feeds=(), inputs=inputs)).with_status("differs"):
            ops = " and ".join(dict.fromkeys(ops[-1].op for ops in (region.a, region.b) if ops))
            return f"the programs differ at {ops}, but no input that was tried shows it at an output"
    return None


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
