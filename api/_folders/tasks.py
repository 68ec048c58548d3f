"""One model of a folder, and what the command line and the settings together choose for it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pirtool._folders.settings import MEASURES, TOLERANCES, Section
from pirtool.translator.formats.npz import npz_files, read_npz

_FOR_GENERATED_INPUTS = ("shapes", "ranges", "trials")
_NOT_FOR_DIFF = ("params", "ignore_attrs", "written_by", "slots", "skip")


@dataclass(frozen=True)
class Task:
    model: Path
    sections: list[Section]
    """Those that match. A later one overrules an earlier one."""
    other: Path | None = None
    """The program to compare with, or the one to write."""
    settled: tuple[str, str] | None = None
    """The verdict and its reason, if they are known without any work."""
    siblings: Sequence[Path] = ()
    """Where a run for another format would have written the model."""

    def setting(self, key: str) -> Any:
        return next(
            (section.values[key] for section in reversed(self.sections) if key in section.values), None
        )

    def reading(self) -> dict[str, Any]:
        """The keywords for `pirtool.load`."""
        params = [
            section.path(section.values["params"], self.model)
            for section in self.sections
            if "params" in section.values
        ]
        return {
            "params": params[-1] if params else None,
            "ignore_attrs": [
                name for section in self.sections for name in section.values.get("ignore_attrs", ())
            ],
            "written_by": self.setting("written_by"),
            "slots": {
                op: text for section in self.sections for op, text in section.values.get("slots", {}).items()
            },
        }

    def named_files(self) -> list[Path]:
        feeds = [
            file
            for section in self.sections
            for name in section.values.get("feeds", ())
            for file in npz_files(section.path(name, self.model))
        ]
        return [*feeds, *filter(None, [self.reading()["params"]])]


@dataclass
class DiffChoices:
    """The keywords for one model's diff. What names an input that the model lacks is left to other models."""

    task: Task
    inputs: Collection[str]
    keywords: dict[str, Any] = field(init=False, default_factory=dict)
    offers: dict[str, bool] = field(init=False, default_factory=dict)
    """For each option that names inputs, whether this model has them."""

    def __post_init__(self) -> None:
        for section in self.task.sections:
            self._take(section)

    def _take(self, section: Section) -> None:
        values = {key: value for key, value in section.values.items() if key not in _NOT_FOR_DIFF}
        if section.file and self.task.setting("prove"):  # the rest is for the runs that the same file serves
            values = {key: value for key, value in values.items() if key in ("shapes", "target")}
        for key in values.keys() & {"shapes", "ranges"}:
            values[key] = self._offered(section, key, values[key])
        if feeds := self._feeds(section, values.pop("feeds", ())):
            values = {key: value for key, value in values.items() if key not in _FOR_GENERATED_INPUTS}
            self.keywords = {k: v for k, v in self.keywords.items() if k not in _FOR_GENERATED_INPUTS}
            self.keywords["feeds"] = feeds
        elif any(map(values.get, _FOR_GENERATED_INPUTS)):
            self.keywords.pop("feeds", None)
        for chosen, overruled in ((MEASURES, TOLERANCES), (TOLERANCES, MEASURES)):
            if values.keys() & chosen:
                self.keywords = {key: value for key, value in self.keywords.items() if key not in overruled}
        for key, value in values.items():
            self.keywords[key] = self.keywords.get(key, {}) | value if isinstance(value, dict) else value

    def _offered(self, section: Section, key: str, by_name: Mapping[str, Any]) -> dict[str, Any]:
        option = (
            f"{section.file}: '{section.pattern}': {key}:" if section.file else f"--{key.removesuffix('s')}"
        )
        self.offers |= {f"{option} {name}": name in self.inputs for name in by_name if name}
        return {name: value for name, value in by_name.items() if not name or name in self.inputs}

    def _feeds(self, section: Section, names: Collection[str | Path]) -> list[Path]:
        paths = [section.path(name, self.task.model) for name in names]
        if section.file or not paths:
            return paths  # the settings name them for these very models, so they must fit
        fit = {path: bool(self.inputs) and read_npz(path).keys() >= set(self.inputs) for path in paths}
        self.offers |= {f"--feed {path}": fits for path, fits in fit.items()}
        return [path for path in paths if fit[path]]
