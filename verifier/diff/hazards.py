"""Ops at which Paddle may overwrite a value that is still needed. pirtool gives each value its own buffer."""

from pirtool.translator.aliasing import legacy, pir
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model


def _hazards(model: Model) -> list[tuple[str, str]]:
    program = model.program
    return pir.hazards(program) if isinstance(program, PirProgram) else legacy.hazards(program)


def unmatched_hazard(a: Model, b: Model) -> str | None:
    """Return where Paddle may overwrite a value on one side, and not at the same ops of the other."""
    ours, theirs = _hazards(a), _hazards(b)
    if [type for type, _ in ours] == [type for type, _ in theirs]:
        return None
    side, (_, place) = ("A", ours[0]) if len(ours) >= len(theirs) else ("B", theirs[0])
    return f"at {side}'s {place}, Paddle may overwrite a value that is still needed"
