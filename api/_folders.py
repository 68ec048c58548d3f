"""Doing one job for every model under a folder, so that one bad model does not stop the others."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pirtool._programs import load
from pirtool.ops.core.errors import InputError, PirtoolError, PirtoolWarning, warn
from pirtool.translator import progress
from pirtool.translator.formats.loading import is_program
from pirtool.translator.formats.weight_files import PointerError, refuse_pointers
from pirtool.verifier.diff.result import DiffReport

Job = Callable[[Path], DiffReport]


def find_models(folder: Path, leave_out: Path | None = None) -> list[Path]:
    """Every program under the folder, in a fixed order."""
    if not folder.is_dir():
        raise InputError(f"{folder}: --all needs a folder")
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and Path(parent, name).resolve() != (leave_out and leave_out.resolve())
        ]
        found += [Path(parent, name) for name in files if _may_be_program(Path(parent, name))]
    if not found:
        raise InputError(f"{folder}: there is no program under this folder")
    return sorted(found)


def shard_of(models: list[Path], shard: tuple[int, int] | None) -> list[Path]:
    """Shard (i, n) is every n-th model, from the i-th."""
    if shard and shard[0] > len(models):
        warn(f"shard {shard[0]}/{shard[1]} is empty: there are only {len(models)} models")
    return models[shard[0] - 1 :: shard[1]] if shard else models


def _may_be_program(file: Path) -> bool:
    """A damaged model must be reported, not passed over, so a telling name or weights file counts too."""
    is_model_json = file.suffix.lower() == ".json" and (
        file.stem in ("model", "inference") or file.with_suffix(".pdiparams").exists()
    )
    try:
        return is_model_json or is_program(file) or (file.suffix.lower() == ".json" and _is_pointer(file))
    except OSError:
        return True


def _is_pointer(file: Path) -> bool:
    try:
        refuse_pointers(file.read_bytes() if file.is_file() and file.stat().st_size < 400 else b"")
    except PointerError:
        return True
    return False


def diff_one(path: Path, reading: dict[str, Any], keywords: dict[str, Any]) -> DiffReport:
    from pirtool._comparing import diff

    return diff(load(path, **reading), **keywords)


def failure_report(a: str, b: str, error: PirtoolError) -> DiffReport:
    verdict = "unchecked" if error.exit_code == 3 else "unreadable"
    return DiffReport(verdict, " ".join(str(error).split()), a, b)


def for_each(models: Sequence[Path], job: Job, jobs: int) -> Iterator[DiffReport]:
    """The job's report on each model, in order."""
    guarded = partial(_guarded, job)
    with progress.stage("models", len(models)) as stage:
        for report in map(guarded, models) if jobs == 1 else _in_processes(models, guarded, jobs):
            stage.done += 1
            yield report


def _in_processes(models: Sequence[Path], job: Job, jobs: int) -> Iterator[DiffReport]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    done = 0
    while done < len(models):
        # A process that is killed takes its pool with it.
        # The next model then runs alone, to see if it was the cause.
        for batch, workers in ((models[done:], jobs), (None, 1)):
            pool = ProcessPoolExecutor(workers)
            try:
                for report in pool.map(job, batch or models[done : done + 1]):
                    done += 1
                    yield report
            except BrokenProcessPool:
                if batch is None:
                    yield DiffReport(
                        "unchecked",
                        "its process was killed, perhaps for lack of memory",
                        str(models[done]),
                        "",
                    )
                    done += 1
            finally:
                pool.shutdown(cancel_futures=True)


def _guarded(job: Job, path: Path) -> DiffReport:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PirtoolWarning)
        try:
            report = job(path)
        except PirtoolError as error:
            report = failure_report(str(path), "", error)
        except Exception as error:
            report = DiffReport("unchecked", f"internal error: {error!r}", str(path), "")
    notes = dict.fromkeys(str(warning.message) for warning in caught if warning.category is PirtoolWarning)
    return replace(report, notes=[*report.notes, *notes])


def overall(reports: Sequence[DiffReport]) -> str:
    """The verdict on a folder: the gravest of its models'."""
    verdicts = {report.verdict for report in reports}
    return next(
        (verdict for verdict in ("different", "unreadable", "unchecked") if verdict in verdicts), "same"
    )
