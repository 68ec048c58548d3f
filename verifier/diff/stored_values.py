"""Pairs the parameters and the state of two training programs, which each Paddle numbers as it makes them."""

from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.shared_buffers import without_flat_copies
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir


def stored_names(a: Model, b: Model) -> dict[str, str]:
    """Return A's name for each of B's stored values that has another. Empty unless all of them fit."""
    ours, theirs = _by_first_use(a), _by_first_use(b)
    if set(ours) <= set(theirs) or set(theirs) <= set(ours):
        return {}
    states = a.state_names(), b.state_names()
    parameters = [
        [n for n in names if n not in state] for names, state in zip((ours, theirs), states, strict=True)
    ]
    paired = dict(zip(parameters[1], parameters[0], strict=False))
    # Paddle names a parameter's state after it.
    for name in (name for name in theirs if name not in paired):
        owner = max((each for each in parameters[1] if name.startswith(f"{each}_")), key=len, default=None)
        if (guess := paired.get(owner or "", "") + name.removeprefix(owner or "")) in ours:
            paired[name] = guess
    left = (
        [name for name in theirs if name not in paired],
        [name for name in ours if name not in paired.values()],
    )
    paired |= dict(zip(*left, strict=False))
    types = a.parameter_types(), b.parameter_types()
    fit = all(_outline(types[1][old]) == _outline(types[0][new]) for old, new in paired.items())
    is_whole = fit and len(paired) == len(ours) == len(theirs) == len(set(paired.values()))
    return {old: new for old, new in paired.items() if old != new} if is_whole else {}


def _outline(type: object) -> object:
    return getattr(type, "dtype", None), [size for size in getattr(type, "shape", ()) if size != 1]


def _by_first_use(model: Model) -> list[str]:
    """Return the stored values that have elements and are used, in the order in which that happens."""
    sources = (value.made_by("builtin.parameter") for op in as_pir(model).walk() for value in op.reads())
    return list(dict.fromkeys(op.attrs["name"] for op in sources if op and op.results[0].tensor_type.size))


def without_lone_copies(model: Model, other: Model) -> Model:
    """Return the model without the upkeep of an RNN's flat weight, if the other has none, as in Paddle 3."""
    if not isinstance(model.program, LegacyProgram) or "coalesce_tensor" not in model.program.op_types():
        return model
    return model.holding(without_flat_copies(model.program, _by_first_use(other)))
