"""The result of a diff. `to_json` is a stored format: fields may be added, never changed or removed."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.executors.listing import Entry
from pirtool.verifier.executors.observer import Coverage

REPORT_VERSION = 1
EXIT_CODES = {"same": 0, "different": 1, "unreadable": 2, "unchecked": 3}


@dataclass(frozen=True)
class OpPlace:
    op: str
    block: int
    index: int
    variable: str | None

    def __str__(self) -> str:
        return f"block {self.block}, op {self.index} ({self.op})"


@dataclass(frozen=True)
class Divergence:
    """An op whose result differs. `op` and `variable` repeat the most telling of `a` and `b`."""

    op: str
    variable: str
    a: OpPlace
    b: OpPlace
    iteration: int
    isolated: bool
    """Whether both sides had the very same inputs at this op."""
    comparison: Comparison


@dataclass(frozen=True)
class Region:
    """Ops of A and of B that stand for each other, and what is known of the two."""

    status: str
    """proved, tested, differs or untested."""
    reason: str
    a: list[OpPlace]
    b: list[OpPlace]


@dataclass(frozen=True)
class Inspection:
    """What is known of two programs before they are run whole."""

    proved: frozenset[str] = frozenset()
    """The outputs, as a report names them, that are equal for all inputs and sizes."""
    is_complete: bool = False
    """Whether that is every output, and every parameter that a run updates."""
    regions: list[Region] = field(default_factory=list)
    gap: str | None = None
    """Why outputs that agree would not be enough."""
    varied: frozenset[str] = frozenset()
    """The outputs that end a tested region, in which they were seen to follow the inputs."""
    scope: str = "all inputs and sizes"
    """What a proof covers. It is less where B or the user fixes a size that A leaves open."""

    def with_status(self, status: str) -> list[Region]:
        return [region for region in self.regions if region.status == status]


@dataclass(frozen=True)
class ParameterDifference:
    """A parameter that both sides have, with other values or another type."""

    name: str
    reason: str
    elements: int | None = None
    """How many elements are not equal. None if the shapes or dtypes differ."""
    first_index: list[int] | None = None
    rows: list[int] = field(default_factory=list)
    """The first hundred positions along axis 0 that hold such an element."""
    max_abs_error: float | None = None
    within_tolerance: bool = False
    """Whether rounding alone could explain it."""


@dataclass(frozen=True)
class Curve:
    """A value at each step, on both sides. Of one with several elements it has the mean."""

    name: str
    a: list[float]
    b: list[float]


@dataclass(frozen=True)
class InputMeasures:
    """How alike one output is in one trial."""

    input: str
    cosine: float
    top1: float | None


@dataclass(frozen=True)
class OutputMeasures:
    """How alike one output is over all trials."""

    name: str
    lowest_cosine: float
    mean_cosine: float
    top1: float | None
    """The share of `rows` whose largest element is in the same place. None without a last axis of classes."""
    rows: int
    worst_by_cosine: list[InputMeasures]
    worst_by_top1: list[InputMeasures]


@dataclass(frozen=True)
class LayerSimilarity:
    a: OpPlace
    b: OpPlace
    cosine: float
    fall: float
    """How much lower that is than the lowest cosine among what the layer reads."""


@dataclass(frozen=True)
class Similarity:
    """What a diff by `--min-cosine` or `--min-top1` measured."""

    min_cosine: float | None
    min_top1: float | None
    outputs: list[OutputMeasures]
    worst_input: str | None
    layers: list[LayerSimilarity]
    """On the worst input."""
    first_drop: LayerSimilarity | None
    largest_drop: LayerSimilarity | None


@dataclass(frozen=True)
class DiffReport:
    verdict: str
    """same, different or unchecked. In a folder's report, also unreadable."""
    reason: str
    a: str
    b: str
    outputs: list[Comparison] = field(default_factory=list)
    """Each output at its worst trial, then derivatives and updated parameters if there are any."""
    coverage: dict[str, Coverage] = field(default_factory=dict)
    """For `a`, and for `b` if pirtool ran it."""
    first_divergence: Divergence | None = None
    isolated_differences: list[Divergence] = field(default_factory=list)
    seed: int = 0
    trials: int = 0
    generated_inputs: bool = False
    inputs: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    evidence: str | None = None
    """What a verdict of same rests on: proof, test or metric. None for any other verdict."""
    regions: list[Region] = field(default_factory=list)
    parameters: list[ParameterDifference] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    similarity: Similarity | None = None
    bounds: list[str] = field(default_factory=list)
    """What the proof assumes of floats, if the verdict rests on one."""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def __bool__(self) -> bool:
        """So that `assert pirtool.diff(...)` is a check."""
        return self.verdict == "same"

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = _strict({"version": REPORT_VERSION, **asdict(self)})
        for side, coverage in self.coverage.items():
            document["coverage"][side]["complete"] = coverage.complete
        return document


def _strict(node: Any) -> Any:
    """JSON has no infinity, so an error that is not finite becomes the string "inf"."""
    if isinstance(node, dict):
        return {key: _strict(value) for key, value in node.items()}
    if isinstance(node, list):
        return list(map(_strict, node))
    return str(node) if isinstance(node, float) and not math.isfinite(node) else node


def places_of(entries: Iterable[Entry]) -> list[OpPlace]:
    def variable(results: dict[Any, str | None]) -> str | None:
        return next(iter(results.values()), None)

    return [OpPlace(entry.type, entry.block, entry.index, variable(entry.results)) for entry in entries]
