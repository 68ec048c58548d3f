"""A whole run over a folder: finds the models, makes a task of each, and gives their outcomes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pirtool._folders import places, workers
from pirtool._folders.cache import Cache
from pirtool._folders.carrying import Carrier
from pirtool._folders.jobs import Job, TranslateJob
from pirtool._folders.outputs import OutputFolder
from pirtool._folders.settings import Section, read_settings
from pirtool._folders.tasks import DiffChoices, Task
from pirtool._folders.tree import Tree, scan
from pirtool.ops.core.errors import InputError, PirtoolError, warn
from pirtool.ops.core.notices import without_warnings
from pirtool.translator.formats.listings import listings_kept
from pirtool.translator.formats.loading import read_model
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.formats.saving import SUFFIXES
from pirtool.verifier.reports.outcome import Outcome, failure_verdict

DEFAULT_CACHE = ".pirtool-cache"


@dataclass(frozen=True)
class Run:
    defaults: dict[str, Any]
    """What the command line chooses for every model."""
    plan: OutputPlan
    """Has the reports, which no model and no copy may meet."""
    reports: Sequence[Path] = ()
    settings: Path | None = None
    jobs: int = 1
    shard: tuple[int, int] | None = None
    cache: Path | None = None
    redo: bool = False

    def each(self, job: Job, folder: Path) -> Iterator[Outcome]:
        tree = self._scan(folder)
        sections = self._sections(tree)
        return self._outcomes(job, [_task(tree, model, sections) for model in tree.models], self._cache())

    def pairs(self, job: Job, old_folder: Path, new_folder: Path) -> Iterator[Outcome]:
        old, new = self._scan(old_folder, new_folder), scan(new_folder, [old_folder, *self._own_files()])
        sections = self._sections(old, new)
        tasks = [_pair_task(old, a, new, b, sections) for a, b in places.paired(old, new)]
        return self._outcomes(job, tasks, self._cache())

    def output_folder(self, output: Path, force: bool) -> OutputFolder:
        if output.exists() and not output.is_dir():
            raise InputError(f"{output}: with --all, the output is a folder")
        return OutputFolder(output, Cache(self.cache or output / DEFAULT_CACHE, not self.redo), force)

    def translations(self, job: TranslateJob, folder: Path, follows_links: bool) -> Iterator[Outcome]:
        output, cache = job.output.root, job.output.cache
        tree = self._scan(folder, output)
        # In a folder that is translated into itself, what an earlier run wrote is no source.
        sources = set(tree.models)
        tree.models = [m for m in tree.models if (source := cache.source_of(m)) == m or source not in sources]
        sections = self._sections(tree)
        tasks = [_task(tree, model, sections) for model in tree.models]
        outputs = places.output_paths(
            tree, output, {t.model: SUFFIXES[job.destination(t).format] for t in tasks}
        )
        siblings = places.siblings(tree, outputs)
        tasks = [replace(task, other=outputs[task.model], siblings=siblings[task.model]) for task in tasks]
        written = {path for task in tasks for path in job.writes(task)}
        for path in [*written, *(output / tree.place(file) for file in tree.other_files)]:
            self.plan.check_distinct(path)
        translated = []
        for outcome in self._outcomes(job, tasks, cache):
            translated += [Path(outcome.a)] * (outcome.verdict in ("same", "translated"))
            yield outcome
        programs = {task.model: outputs[task.model] for task in tasks if not task.settled}
        with listings_kept({}):
            faults = list(_carried(Carrier(tree, job.output, programs, follows_links), translated, written))
        yield from {fault.reason: fault for fault in faults}.values()

    def _own_files(self) -> list[Path | None]:
        return [*self.reports, self.cache]

    def _scan(self, folder: Path, other: Path | None = None) -> Tree:
        tree = scan(folder, [other, *self._own_files()])
        if not tree.models:
            raise InputError(f"{folder}: there is no program under this folder")
        return tree

    def _cache(self) -> Cache | None:
        return Cache(self.cache, not self.redo) if self.cache else None

    def _sections(self, *trees: Tree) -> list[Section]:
        found = [tree.place(model) for tree in trees for model in tree.models]
        return [Section(self.defaults), *(read_settings(self.settings, found) if self.settings else [])]

    def _outcomes(self, job: Job, tasks: list[Task], cache: Cache | None) -> Iterator[Outcome]:
        self.plan.add_inputs(dict.fromkeys(file for task in tasks for file in task.named_files()))
        other_shards: list[Task] = []
        if self.shard:
            index, count = self.shard
            other_shards = [task for at, task in enumerate(tasks) if at % count != index - 1]
            if index > len(tasks):
                warn(f"shard {index}/{count} is empty: there are only {len(tasks)} models")
            tasks = tasks[index - 1 :: count]
        was_taken: dict[str, bool] = {}
        for outcome in workers.outcomes(job, tasks, self.jobs, cache):
            was_taken |= {
                offer: is_taken or was_taken.get(offer, False) for offer, is_taken in outcome.offers.items()
            }
            yield outcome
        for offer in [offer for offer, is_taken in was_taken.items() if not is_taken]:
            if not any(_takes(task, offer) for task in other_shards):
                yield Outcome("unreadable", "this fits the inputs of no model", offer, is_model=False)


def _task(tree: Tree, model: Path, sections: Sequence[Section], *other_places: str) -> Task:
    found = (tree.place(model), *other_places)
    task = Task(model, [section for section in sections if any(map(section.matches, found))])
    if reason := task.setting("skip"):
        return replace(task, settled=("skipped", reason))
    return replace(task, settled=("unreadable", tree.faults[model])) if model in tree.faults else task


def _pair_task(old: Tree, a: Path | None, new: Tree, b: Path | None, sections: Sequence[Section]) -> Task:
    if a is not None and b is not None:
        task = replace(_task(old, a, sections, new.place(b)), other=b)
        return replace(task, settled=task.settled or _task(new, b, sections).settled)
    tree, other, model = (old, new, a) if a is not None else (new, old, b)
    assert model is not None
    task = _task(tree, model, sections)
    return replace(task, settled=task.settled or ("different", f"{other.root} has no model at this place"))


def _takes(task: Task, offer: str) -> bool:
    """Return whether a model has the inputs that an option names. One that cannot be read is let pass."""
    try:
        with without_warnings():
            inputs = read_model(task.model, task.setting("written_by")).input_types()
        return not task.settled and DiffChoices(task, inputs).offers.get(offer, False)
    except PirtoolError:
        return not task.settled  # its own shard fails


def _carried(carrier: Carrier, translated: Collection[Path], written: Collection[Path]) -> Iterator[Outcome]:
    """Carry the other files and the links over, and yield what goes wrong."""
    tree = carrier.tree
    for path in [*carrier.files(translated), *tree.aliases]:
        try:
            if (copy := carrier.output.root / tree.place(path)) not in written:
                (carrier.link if path in tree.aliases else carrier.carry)(path, copy)
        except PirtoolError as error:
            yield Outcome(failure_verdict(error), f"not carried over: {error}", str(path), is_model=False)
        except OSError as error:
            yield Outcome(
                "unreadable", f"not carried over: {path}: {error.strerror}", str(path), is_model=False
            )
