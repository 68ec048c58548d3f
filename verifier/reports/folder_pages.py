"""A folder's report in HTML: an index, with what went wrong first, and a page for each model."""

import re
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

from pirtool.ops.core.errors import printable
from pirtool.verifier.reports.outcome import FolderReport, Outcome

_COLOURS = {0: "good", 1: "bad", 2: "bad", 3: "unsure"}


def html_places(html: Path) -> tuple[Path, Path]:
    """The index, and the folder of the models' pages, for the name of a file or of a folder."""
    if html.suffix.lower() in (".html", ".htm"):
        return html, html.with_name(f"{html.stem}_files")
    return html / "index.html", html / "pages"


def html_pages(report: FolderReport, html: Path) -> dict[Path, str]:
    index, folder = html_places(html)
    back = f'<p><a href="../{quote(index.name, errors="surrogateescape")}">All models</a></p>'
    pages, rows = {}, []
    for number, outcome in enumerate(report.outcomes, 1):
        name = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', outcome.a)[-80:].strip('-')}.html"
        pages[folder / name] = (outcome.page or _model_page(outcome)).replace("<body>", f"<body>\n{back}", 1)
        rows.append((outcome, quote(f"{folder.name}/{name}", errors="surrogateescape")))
    rows.sort(key=lambda row: (not row[0].exit_code, row[0].verdict != "skipped"))
    head = "<tr><th>Verdict</th><th>Model</th><th>Reason</th><th>Seconds</th></tr>"
    body = "\n".join(_row(*row) for row in rows)
    table = f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    heading = f"pirtool {report.command}: {report.summary()}"
    return pages | {index: _page(report.verdict, _COLOURS[report.exit_code], heading, table)}


def _text(text: str) -> str:
    return escape(printable(text))


def _colour(outcome: Outcome) -> str:
    return "faint" if outcome.verdict == "skipped" else _COLOURS[outcome.exit_code]


def _row(outcome: Outcome, link: str) -> str:
    reason = _text(outcome.reason.removeprefix(f"{outcome.a}: "))
    notes = "".join(f'<div class="faint">{_text(note)}</div>' for note in outcome.notes)
    return (
        f'<tr><td><b class="{_colour(outcome)}">{_text(outcome.verdict)}</b></td>'
        f'<td><a href="{link}">{_text(outcome.a)}</a></td><td>{reason}{notes}</td>'
        f"<td>{'unchanged' if outcome.reused else f'{outcome.seconds:.2f}'}</td></tr>"
    )


def _model_page(outcome: Outcome) -> str:
    account = "\n".join(map(_text, outcome.account()))
    return _page(outcome.verdict, _colour(outcome), outcome.a, f"<pre>{account}</pre>")


def _page(verdict: str, colour: str, heading: str, body: str) -> str:
    template = Template(Path(__file__).with_name("folder.html").read_text(encoding="utf-8"))
    return template.substitute(
        verdict=_text(verdict.upper()), colour=colour, heading=_text(heading), body=body
    )
