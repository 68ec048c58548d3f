"""Matches the inputs of the two sides of a diff."""

import math
from collections.abc import Iterator
from dataclasses import replace

from pirtool.ops.core.errors import InputError, warn
from pirtool.ops.core.types import TensorType, compatible, to_paddle_dims
from pirtool.ops.running.ragged import rows_name
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.model import Model
from pirtool.translator.names import paired_names
from pirtool.translator.targets import target_named
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.sides import RecordedSide, Side
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing.maker import InputChoices


def matched_inputs(a: Model, b: Model) -> dict[str, str]:
    """B's name for each input of A: of those that it lacks by name, the one in the same position."""
    ours, theirs = _data_inputs(a), _data_inputs(b)
    if set(theirs) <= set(ours):
        return {}
    if len(ours) != len(theirs):
        raise InputError(
            f"{b.source} takes inputs {', '.join(theirs)}, but {a.source} takes {', '.join(ours) or 'none'}"
        )
    renamed = {name: other for name, other in paired_names(ours, theirs).items() if name != other}
    shown = ", ".join(f"{name} is {other}" for name, other in renamed.items())
    warn(f"inputs of {a.source} and {b.source} have different names, and are matched in order: {shown}")
    return renamed


def _data_inputs(model: Model) -> list[str]:
    """A program for a runtime without LoD takes offsets as inputs too, which the executors fill in."""
    inputs = model.input_types()
    return [name for name in inputs if rows_name(name) not in inputs]


def _declarations(a: Model, b: Side) -> Iterator[tuple[str, TensorType, TensorType]]:
    if isinstance(b, RecordedSide):
        return
    theirs = b.model.input_types()
    for name, type in a.input_types().items():
        if other := theirs.get(b.input_names.get(name, name)):
            yield name, type, other


def input_mismatch(a: Model, b: Side) -> str | None:
    """Both sides get the very same arrays, so a wrong declaration in B would not show in any output."""
    for name, ours, theirs in _declarations(a, b):
        is_scalar = ours.size == theirs.size == 1 and ours.rank + theirs.rank == 1
        if ours.dtype != theirs.dtype or not (compatible(ours, theirs) or is_scalar):
            return f"input '{name}' is {ours} in A and {theirs} in B"
        if ours.lod_level != theirs.lod_level and not isinstance(b, RecordedSide):
            fewer, own = (
                (a, name) if ours.lod_level < theirs.lod_level else (b.model, b.input_names.get(name, name))
            )
            if f"{own}.lod0" not in fewer.input_types():
                mismatch = (
                    f"input '{name}' has {ours.lod_level} levels of LoD in A and {theirs.lod_level} in B"
                )
                if uses_lod(a.program) and uses_lod(b.model.program):
                    return mismatch
                warn(mismatch)
    return None


def narrower_shapes(a: Model, b: Side) -> dict[str, list[int]]:
    """The shapes of inputs for which B fixes a size that A leaves open."""
    return {
        name: to_paddle_dims(theirs.shape)
        for name, ours, theirs in _declarations(a, b)
        if ours != theirs and compatible(ours, theirs)
    }


def input_choices(a: OwnSide, b: Side, options: DiffOptions) -> InputChoices:
    """Return the user's choices, within what B declares. Runtimes hold some integers in 32 bits."""
    shapes = {**narrower_shapes(a.model, b), **options.inputs.shapes}
    is_for_runtime = options.runtime or (options.target and target_named(options.target).table)
    return replace(options.inputs, shapes=shapes, largest_integer=2**24 if is_for_runtime else math.inf)
