"""Does a job for each model, so that one bad model does not stop the others."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from pirtool._folders.cache import Cache, digests, fingerprint
from pirtool._folders.jobs import Job
from pirtool._folders.pool import in_processes
from pirtool._folders.tasks import Task
from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.notices import grouped, logging_warnings, without_warnings
from pirtool.ops.definitions import plugins
from pirtool.translator import progress
from pirtool.translator.formats.listings import Listing, listings_kept
from pirtool.verifier.reports.outcome import Outcome, failure_verdict


def outcomes(job: Job, tasks: Sequence[Task], workers: int, cache: Cache | None) -> Iterator[Outcome]:
    """In the order of the tasks."""
    work = partial(_attempt, job, cache, {})
    killed = partial(_plain, verdict="unchecked", reason="its process was killed, perhaps for lack of memory")
    with progress.stage("models", len(tasks)) as stage:
        for outcome in map(work, tasks) if workers == 1 else in_processes(work, tasks, workers, killed):
            stage.done += 1
            yield outcome


def _plain(task: Task, verdict: str, reason: str) -> Outcome:
    return Outcome(verdict, " ".join(reason.split()), str(task.model), str(task.other or ""))


def _attempt(job: Job, cache: Cache | None, listings: dict[Path, Listing], task: Task) -> Outcome:
    if task.settled:
        return _plain(task, *task.settled)
    start = time.perf_counter()
    # An outside runtime can change without a trace in any file that is known here.
    is_outside = task.setting("runtime") or task.setting("paddle")
    with listings_kept(listings):
        outcome = _guarded(job, task) if cache is None or is_outside else _cached(job, task, cache)
    return replace(outcome, seconds=round(time.perf_counter() - start, 3))


def _cached(job: Job, task: Task, cache: Cache) -> Outcome:
    # Taken before the work, so that a file that changes meanwhile is found changed next time.
    key = fingerprint(cache.code, job, task, digests(job.reads(task)))
    kind = f"{type(job).__name__} {task.other}"
    record = cache.recall(kind, task.model) if cache.reuse else {}
    if record.get("key") == key and record.get("written") == digests(job.writes(task)):
        with suppress(KeyError, TypeError):
            if record["modules"] == cache.module_digests(record["modules"]):
                return replace(Outcome(**record["outcome"]), reused=True)
    outcome = _guarded(job, task)
    if not outcome.exit_code:
        record = {
            "key": key,
            "written": digests(job.writes(task)),
            "modules": cache.module_digests(plugins.imported_files()),
            "outcome": asdict(outcome),
        }
        cache.remember(kind, task.model, record)
    return outcome


def _guarded(job: Job, task: Task) -> Outcome:
    with without_warnings(), logging_warnings() as caught:
        try:
            outcome = job.run(task)
        except PirtoolError as error:
            outcome = _plain(task, failure_verdict(error), str(error))
        except OSError as error:
            outcome = _plain(task, "unreadable", f"{error.filename or task.model}: {error.strerror}")
        except MemoryError:
            outcome = _plain(task, "unchecked", "there is not enough memory")
        except Exception as error:
            outcome = _plain(task, "unchecked", f"internal error: {error!r}")
    notes = grouped(caught)
    if outcome.exit_code and (old := [path for path in job.writes(task)[:1] if path.is_file()]):
        notes.append(f"{old[0]} is left as it was before this run")
    return replace(outcome, notes=list(dict.fromkeys([*outcome.notes, *notes])))
