"""Where `--json`, `--junit` and `--html` go."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pirtool.cli.terminal import say_bytes
from pirtool.ops.core.errors import InputError, PirtoolError
from pirtool.translator.formats.atomic import real_path, write_files
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.verifier.reports.folder_pages import html_pages, html_places
from pirtool.verifier.reports.outcome import FolderReport

UNFINISHED = "the run did not finish"

_PRINTED = Path("-")
_REPORT_START = re.compile(
    rb'\{\s*"version": \d+,\s*"verdict"'
    rb'|<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite name="pirtool '
    rb"|<!doctype html>.*default-src 'none'; style-src 'unsafe-inline'[^>]*>\s*<title>(pirtool |[A-Z]+: )",
    re.DOTALL,
)


def _is_report(path: Path) -> bool:
    """Return whether a file is a report or a page that pirtool wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return bool(_REPORT_START.match(stream.read(512)))


class ReportFiles:
    """The reports of one command. Making one checks the places, so that a slip is told before any work."""

    def __init__(
        self, chosen: Mapping[str, Any], inputs: Iterable[Path | None], folders: Sequence[Path] = ()
    ) -> None:
        """`folders` are those that `--all` takes."""
        self._json, self._junit, self._html = chosen["json"], chosen["junit"], chosen["html"]
        self._is_folder = bool(folders)
        if self._json == self._junit == _PRINTED:
            raise click.UsageError("only one of --json and --junit can be printed")
        if self._html == _PRINTED:
            raise click.UsageError("--html cannot be printed; name a file")
        self.is_printed = _PRINTED in (self._json, self._junit)
        page, pages = html_places(self._html) if folders and self._html else (self._html, None)
        self._pages: Path | None = pages
        self.paths: list[Path] = [
            path for path in (self._json, self._junit, page) if path not in (None, _PRINTED)
        ]
        self.plan = OutputPlan(inputs, chosen["force"])
        self.plan.add_files(*self.paths)
        for path in self.paths:
            is_named = path in (self._json, self._junit, self._html)
            if not is_named or any(real_path(path).is_relative_to(real_path(each)) for each in folders):
                self._spare(path)
        if self._pages is not None:
            self._add_pages(self._pages)

    def _add_pages(self, pages: Path) -> None:
        if pages.is_file():
            raise InputError(f"{pages}: this file is in the way of the models' pages")
        for path in [pages] if pages.is_symlink() else pages.glob("*"):
            self._spare(path)
        self.plan.reserve(pages)
        # Otherwise the folder has files of the user's, which must not be passed over.
        self.paths += [pages] if all(map(_is_report, pages.glob("*"))) else self._older_pages()

    def _spare(self, path: Path) -> None:
        if path.is_symlink() or (path.exists() and not _is_report(path)):
            self.plan.refuse(path, "this is no report of pirtool's")

    def _older_pages(self) -> list[Path]:
        return list(filter(_is_report, self._pages.glob("*.html"))) if self._pages else []

    def replace_older(self, unfinished: FolderReport, page: Callable[[], str] | None = None) -> None:
        """Overwrite the reports of an earlier run at once, since this one may be killed before it ends."""
        if older := list(filter(_is_report, self.paths)):
            files = self._contents(unfinished, page() if page and self._html in older else None)
            self._write(
                {path: data for path, data in files.items() if path in older or path.parent == self._pages}
            )

    def write(self, report: FolderReport, page: str | None = None) -> None:
        """For a single model the report has one outcome, and `page` is its page if that is still due."""
        self.plan.check_inputs()
        files = self._contents(report, page)
        if _PRINTED in files:
            say_bytes(files.pop(_PRINTED))
        self._write(files)

    def write_after_failure(self, report: FolderReport, page: str | None = None) -> None:
        # The error to tell is the one that stopped the work, which may be about one of these very files.
        with suppress(PirtoolError):
            self.write(report, page)

    def _contents(self, report: FolderReport, page: str | None) -> dict[Path, bytes]:
        files = {}
        if self._json is not None:
            document = report.to_json() if self._is_folder else report.outcomes[0].fields
            files[self._json] = (json.dumps(document, indent=2) + "\n").encode()
        if self._junit is not None:
            from pirtool.verifier.reports.junit import junit_xml

            files[self._junit] = junit_xml(report)
        if self._html is not None:
            pages = html_pages(report, self._html) if self._is_folder else {self._html: page} if page else {}
            files |= {path: text.encode(errors="replace") for path, text in pages.items()}
        return files

    def _write(self, files: Mapping[Path, bytes]) -> None:
        write_files({path: [data] for path, data in files.items()})
        for path in self._older_pages():
            if path not in files:
                path.unlink()
