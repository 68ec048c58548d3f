"""The values that `--fetch` follows from step to step. Each becomes a last output of its model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from pirtool.ops.core.errors import InputError
from pirtool.translator.model import Model
from pirtool.translator.names import Names
from pirtool.translator.translation import as_pir

_OPTION = "--fetch"


def curve_names(model: Model, fetch: Sequence[str]) -> dict[str, str]:
    """Return the value that each new output holds. It has the value's name, unless an output has that."""
    taken = model.output_names()
    pool = Names(taken)
    return {pool.fresh(name + "@STEPS" * (name in taken)): name for name in dict.fromkeys(fetch)}


def with_curves(model: Model, curves: Mapping[str, str]) -> Model:
    if not curves:
        return model
    from pirtool.translator.editing.values import with_outputs

    return with_outputs(model, curves, _OPTION)


def sides_with_curves(
    a: Model, b: Model | None, fetch: Sequence[str]
) -> tuple[Model, Model | None, list[str]]:
    """Return both models with the same curves, and the names of those. `NAME=OTHER` names B's value apart."""
    pairs = {name: other for name, _, other in (each.partition("=") for each in fetch)}
    curves = curve_names(a, list(pairs))
    ours = with_curves(a, curves)
    if b is None or not curves:
        return ours, b, list(curves)
    theirs = [pairs[name] or _counterpart(a, b, name) for name in curves.values()]
    pool = Names(b.output_names())
    # The outputs of two sides are paired by name, and a legacy one has its variable's.
    labels = ours.output_names()[-len(curves) :]
    return ours, with_curves(b, dict(zip(map(pool.fresh, labels), theirs, strict=True))), list(curves)


def _counterpart(a: Model, b: Model, name: str) -> str:
    """Return B's name for a value of A. Paddle 3 names none, but each program has only one loss."""
    from pirtool.translator.editing.values import LOSS, find_value, loss_of

    ours, theirs = as_pir(a), as_pir(b)
    if find_value(ours, name, _OPTION) is loss_of(ours) and loss_of(theirs):
        return LOSS
    with suppress(InputError):
        if not name.startswith("%") and find_value(theirs, name, _OPTION):
            return name
    raise InputError(f"{_OPTION}: {b.source} has no value '{name}'; give its name there too, as {name}=NAME")
