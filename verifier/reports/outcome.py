"""What came of one model, as every report on a folder tells it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pirtool.ops.core.errors import PirtoolError

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport

FOLDER_REPORT_VERSION = 1
_FAULTS = {"different": 1, "failed": 1, "unreadable": 2, "unchecked": 3}  # the gravest first


@dataclass(frozen=True)
class Outcome:
    verdict: str
    """same, translated, ok or skipped; or different, failed, unreadable or unchecked."""
    reason: str
    a: str
    b: str = ""
    notes: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """The whole account, where there is more to say than the reason."""
    fields: dict[str, Any] = field(default_factory=dict)
    """What else goes into the JSON report."""
    page: str | None = None
    seconds: float = 0.0
    reused: bool = False
    is_model: bool = True
    """False for a fault of the run itself, such as an option that no model took."""
    offers: dict[str, bool] = field(default_factory=dict)
    """For each option that names inputs, whether this model took it."""

    @property
    def exit_code(self) -> int:
        return _FAULTS.get(self.verdict, 0)

    def account(self) -> list[str]:
        lines = self.lines or [self.reason]
        return [*(line for note in self.notes if (line := f"Note: {note}") not in lines), *lines]

    def to_json(self) -> dict[str, Any]:
        own = ("verdict", "reason", "a", "b", "notes", "seconds", "reused")
        return self.fields | {name: getattr(self, name) for name in own}


def outcome_of(report: "DiffReport") -> Outcome:
    from pirtool.verifier.reports.wording import report_lines

    lines = list(report_lines(report))
    return Outcome(report.verdict, report.reason, report.a, report.b, report.notes, lines, report.to_json())


def failure_verdict(error: PirtoolError) -> str:
    return "unchecked" if error.exit_code == 3 else "unreadable"


@dataclass(frozen=True)
class FolderReport:
    command: str
    good: str
    """The verdict of a model with which all is well."""
    outcomes: Sequence[Outcome]
    seconds: float = 0.0

    @property
    def verdict(self) -> str:
        """The gravest of the outcomes'. A run that had nothing to do counts as good."""
        verdicts = {outcome.verdict for outcome in self.outcomes}
        return next((verdict for verdict in _FAULTS if verdict in verdicts), self.good)

    @property
    def exit_code(self) -> int:
        return _FAULTS.get(self.verdict, 0)

    def counts(self) -> dict[str, int]:
        counts = Counter(outcome.verdict for outcome in self.outcomes if outcome.is_model)
        bad = "failed" if self.command == "check" else "different"
        return {
            verdict: counts[verdict] for verdict in (self.good, bad, "unchecked", "unreadable", "skipped")
        }

    def summary(self) -> str:
        counts = self.counts()
        told = [f"{count} {verdict}" for verdict, count in counts.items() if count or verdict != "skipped"]
        reused = sum(outcome.reused for outcome in self.outcomes)
        faults = sum(not outcome.is_model for outcome in self.outcomes)
        more = f"; {reused} unchanged since the last run" * bool(reused)
        more += f"; {faults} other problem{'s' * (faults > 1)}" * bool(faults)
        return f"{sum(counts.values())} models: {', '.join(told)}{more}"

    def to_json(self) -> dict[str, Any]:
        return {
            "version": FOLDER_REPORT_VERSION,
            "verdict": self.verdict,
            "command": self.command,
            "seconds": self.seconds,
            "summary": self.counts(),
            "problems": [
                f"{outcome.a}: {outcome.reason}" for outcome in self.outcomes if not outcome.is_model
            ],
            "models": [self._entry(outcome) for outcome in self.outcomes if outcome.is_model],
        }

    def _entry(self, outcome: Outcome) -> dict[str, Any]:
        if self.good != "same" or outcome.fields:
            return outcome.to_json()
        from pirtool.verifier.diff.result import DiffReport

        # Among diffs every entry has every field, also that of a model that was never compared.
        return DiffReport(outcome.verdict, outcome.reason, outcome.a, outcome.b).to_json() | outcome.to_json()


def report_on_one(report: "DiffReport", seconds: float) -> FolderReport:
    return FolderReport("diff", "same", [replace(outcome_of(report), seconds=seconds)], seconds)
