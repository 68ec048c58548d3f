"""Where `--json`, `--junit` and `--html` go."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pirtool.cli.terminal import say_bytes
from pirtool.ops.core.errors import InputError, PirtoolError
from pirtool.translator.formats.atomic import write_files
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.verifier.reports.folder_pages import html_pages, html_places
from pirtool.verifier.reports.outcome import FolderReport

_PRINTED = Path("-")


class ReportFiles:
    """Making one checks the places, so that a slip is told before any work is done."""

    def __init__(self, chosen: Mapping[str, Any], inputs: Iterable[Path | None], is_folder: bool) -> None:
        self._json, self._junit, self._html = chosen["json"], chosen["junit"], chosen["html"]
        self._is_folder = is_folder
        if self._json == self._junit == _PRINTED:
            raise click.UsageError("only one of --json and --junit can be printed")
        if self._html == _PRINTED:
            raise click.UsageError("--html cannot be printed; name a file")
        self.is_printed = _PRINTED in (self._json, self._junit)
        page, pages = html_places(self._html) if is_folder and self._html else (self._html, None)
        self.paths: list[Path] = [
            path for path in (self._json, self._junit, page) if path not in (None, _PRINTED)
        ]
        self.plan = OutputPlan(inputs)
        self.plan.add_files(*self.paths)
        if pages is not None:
            if pages.is_file():
                raise InputError(f"{pages}: this file is in the way of the models' pages")
            self.plan.reserve(pages)
            self.paths.append(pages)

    def write(self, report: FolderReport, page: str | None = None) -> None:
        """For a single model the report has one outcome, and `page` is its page if that is still due."""
        self.plan.check_inputs()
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
        if _PRINTED in files:
            say_bytes(files.pop(_PRINTED))
        write_files({path: [data] for path, data in files.items()})

    def write_after_failure(self, report: FolderReport, page: str | None = None) -> None:
        # The error to tell is the one that stopped the work, which may be about one of these very files.
        with suppress(PirtoolError):
            self.write(report, page)
