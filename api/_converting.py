"""Writing a program only after the very bytes to be written were seen to agree with their source."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pirtool._programs import Program
from pirtool.translator import export, progress
from pirtool.translator.formats import loading, saving
from pirtool.translator.formats.atomic import Content, write_files
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.targets import target_named
from pirtool.translator.weights import check_unchanged

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


@dataclass(frozen=True, eq=False, repr=False)
class Destination:
    format: str
    target: str | None = None

    def check(self, runtime: str | None = None) -> None:
        """That the target and the runtime exist, and read the format."""
        export.check_target(self.format, self.target)
        if runtime is not None:
            from pirtool.verifier.runtimes.known import parse_runtime

            parse_runtime(runtime, self.format)


def format_read_by(target: str | None) -> str:
    return "pdmodel" if target and target_named(target).ir == "legacy" else "json"


def encoded(program: Program, destination: Destination) -> Iterable[bytes]:
    """In pieces, for one reading."""
    with progress.stage(f"translating {program._model.source}"):
        return export.encoded_pieces(program._model, destination.format, destination.target)


def verify(
    source: Program, data: bytes, label: str, target: str | None, keywords: Mapping[str, Any]
) -> "DiffReport":
    """Diff a program against a file's contents. A model without weights is verified on random ones."""
    from pirtool._comparing import diff
    from pirtool.verifier.runtimes.scalars import with_scalars_restored

    reread = loading.parse_model(data, label)
    loading.check_structure(reread)
    written = source._model.holding(reread.program)
    restored, notes = with_scalars_restored(source._model, written, target)
    keywords = {**keywords, "random_params": True}
    report = diff(source, Program(restored), **{k: v for k, v in keywords.items() if k != "runtime"})
    if report and "runtime" in keywords:
        # A runtime is tested only by running, so an arm that never ran there is not verified.
        is_generated = not keywords.get("feeds")
        report = diff(source, Program(written), **keywords, require_coverage=is_generated)
    return replace(report, notes=[*notes, *report.notes])


def planned_files(
    program: Program, pieces: Iterable[bytes], format: str, path: Path, plan: OutputPlan
) -> dict[Path, Content]:
    """The program's file and those that go with it. The plan must have the path already."""
    plan.add_inputs(program._model.files)
    return saving.files_beside_program(program._model, path, format == "pdmodel", plan) | {path: pieces}


def weights_file(program: Program, path: Path) -> Content:
    return saving.weights_content(program._model, path)


def write(program: Program, files: Mapping[Path, Content]) -> None:
    with progress.stage(f"writing {', '.join(map(str, files))}"):
        write_files(files, partial(require_unchanged, program))


def require_unchanged(*programs: Program | None) -> None:
    check_unchanged(weight for program in programs if program for weight in program._model.weights.values())
