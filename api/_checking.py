"""Static checks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from pirtool._programs import PathLike, Program, listed
from pirtool.ops.core.errors import Problems
from pirtool.translator import checking
from pirtool.translator.formats import loading


@dataclass(frozen=True)
class CheckReport:
    source: str
    ops: int
    problems: list[str]
    """One line for each fault, with its place."""
    exit_code: int
    """0, 1 for a program that contradicts itself, or 3 if something in it is not supported."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def check(
    program: Program | PathLike,
    *,
    params: PathLike | None = None,
    target: str | None = None,
    strict: bool = False,
    ignore_attrs: str | Collection[str] = (),
    written_by: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> CheckReport:
    """Check structure, then shapes and dtypes, and report every fault. It needs no weights.

    In a file of Paddle's own a stale declared type is a warning, unless `strict`.
    With `target`, also whether the file as it is runs in that Paddle release or runtime. Only input
    that cannot be read raises an error.
    """
    model = (
        program._model
        if isinstance(program, Program)
        else loading.read_model(Path(program), written_by, slots)
    )
    problems: Problems = loading.structure_problems(model, listed(ignore_attrs))
    if not problems:
        if not isinstance(program, Program):
            model = loading.with_any_weights(model, None if params is None else Path(params))
        problems = checking.type_problems(model, strict)
    if target is not None:
        judge = checking.lacking_in_target if problems else checking.target_problems
        problems.extend(judge(model, target))
    return CheckReport(model.source, len(model.op_types()), problems.lines(), problems.exit_code)
