"""What a diff is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pirtool.ops.core.types import Array
from pirtool.verifier.diff.comparison import Tolerance
from pirtool.verifier.own_side import RunSettings
from pirtool.verifier.testing.maker import InputChoices


class Given(NamedTuple):
    """Arrays by name, and what to call them in a message."""

    arrays: Mapping[str, Array]
    source: str


@dataclass(frozen=True, eq=False, repr=False)
class DiffOptions:
    feeds: Sequence[Given] = ()
    """One trial each. Without any, inputs are generated."""
    expected: Given | None = None
    paddle: str | None = None
    runtime: str | None = None
    target: str | None = None
    """What B is written for, or A is to be translated for."""
    tolerance: Tolerance = field(default_factory=Tolerance)
    run: RunSettings = field(default_factory=RunSettings)
    curves: Sequence[str] = ()
    """What to call the last outputs of each side, which are kept at every step."""
    inputs: InputChoices = field(default_factory=InputChoices)
    trials: int | None = None
    random_params: bool = False
    isolate: bool = False
    require_coverage: bool = False
    grad_order: int = 0
    prove: bool = False
    """Run nothing."""
    is_verifying: bool = False
    """B is about to be written, and the check should take little longer than its translation did."""
    keeps_a_run: bool = False
    """Inputs or values of a run are to be written to a file."""

    @property
    def needs_a_run(self) -> bool:
        """Whether something was asked for that a proof does not give."""
        asked = self.feeds, self.trials, self.curves, self.inputs.ranges, self.grad_order
        return any((*asked, self.isolate, self.require_coverage, self.keeps_a_run))
