"""A diff as one self-contained page: the verdict, the error along the program, and the ops side by side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from pirtool.ops.core.notices import grouped, logging_warnings
from pirtool.translator.formats.pir_text import text_lines
from pirtool.translator.formats.short_form_writer import op_entry
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.diff.divergence import Finding
from pirtool.verifier.diff.result import DiffReport, Region
from pirtool.verifier.diff.whole import Diff
from pirtool.verifier.executors.listing import Entry
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.reports.charts import BOTTOM, HEIGHT, LEFT, TOP, WIDTH, as_text, line_chart
from pirtool.verifier.reports.similarity import layer_chart, layer_rows
from pirtool.verifier.reports.wording import HEADLINES, report_lines

_FLOOR = -12
"""The power of ten below which an error is drawn as none."""
_EVIDENCE: dict[str | None, str] = {
    "proof": "This rests on a proof: the outputs are equal for every input and every size, "
    "given what pirtool takes each op to mean.",
    "test": "This rests on tests: no input that was tried shows a difference.",
    "metric": "This rests on measures of likeness on the inputs that were tried, not on equality.",
}
_PLOT_TITLE = "<h2>Largest absolute error along the program</h2>\n"
_MARKS = {"proved": "proved", "tested": "tested", "differs": "differs", "untested": "not tested alone"}


@dataclass
class _Row:
    a: list[Entry]
    b: list[Entry]
    finding: Finding | None = None


def html_page(diff: Diff, report: DiffReport) -> str:
    if report.similarity:
        return _page(
            report, layer_chart(report.similarity), "\n".join(layer_rows(report.similarity)), "Cosine"
        )
    rows = list(_rows(diff))
    texts = _op_texts(diff.a) | (_op_texts(diff.b) if isinstance(diff.b, OwnSide) else {})
    marks = _marks(diff, report)
    table = "\n".join(_row_html(at, row, texts, marks, diff.trace.first) for at, row in enumerate(rows))
    return _page(report, _PLOT_TITLE + _plot(rows, diff.trace.first), table)


def failure_page(report: DiffReport) -> str:
    """The page of a diff that stopped before it compared anything."""
    return _page(report, _PLOT_TITLE + _plot([], None), "")


def _page(report: DiffReport, plot: str, rows: str, measure: str = "Error") -> str:
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    with logging_warnings() as log:
        warnings = [f"Warning: {line}" for line in grouped(log)]
    return template.substitute(
        verdict=report.verdict,
        headline=HEADLINES[report.verdict],
        reason=as_text(report.reason),
        evidence=_EVIDENCE.get(report.evidence, ""),
        summary="\n".join(map(as_text, [*list(report_lines(report))[:-1], *warnings])),
        charts="\n".join(
            line_chart(f"{each.name} at each step", "step", {"A": each.a, "B": each.b})
            for each in report.curves
        ),
        plot=plot,
        a=as_text(report.a),
        b=as_text(report.b),
        rows=rows,
        measure=measure,
    )


def _marks(diff: Diff, report: DiffReport) -> dict[Entry, Region]:
    """The region of each op. An op that is in several gets the one of which least is known."""
    sides = [side for side in (diff.a, diff.b) if isinstance(side, OwnSide)]
    entries = [{(entry.block, entry.index): entry for entry in side.entries} for side in sides]
    order = ["proved", "tested", "untested", "differs"]
    return {
        by_place[op.block, op.index]: region
        for region in sorted(report.regions, key=lambda region: order.index(region.status))
        for by_place, ops in zip(entries, (region.a, region.b), strict=False)
        for op in ops
        if (op.block, op.index) in by_place
    }


def _op_texts(side: OwnSide) -> dict[object, str]:
    if isinstance(side.model.program, PirProgram):
        return {op: line.strip().rstrip(" {") for op, line in text_lines(side.model.program) if op}
    return {entry.op: _legacy_text(entry) for entry in side.entries}


def _legacy_text(entry: Entry) -> str:
    parts = op_entry(entry.op)
    outputs, inputs = (
        ", ".join(f"{slot}={' '.join(names)}" for slot, names in parts.get(side, {}).items())
        for side in ("outputs", "inputs")
    )
    attrs = ", ".join(f"{name}: {value}" for name, value in parts.get("attrs", {}).items())
    return f"({outputs}) = {entry.type} ({inputs})" + (f" {{{attrs}}}" if attrs else "")


def _rows(diff: Diff) -> Iterator[_Row]:
    """Each row ends in a pair of ops. An op with no partner joins the row of the next one that has."""
    left, right = diff.a.entries, diff.b.entries if isinstance(diff.b, OwnSide) else []
    position = {entry: index for entries in (left, right) for index, entry in enumerate(entries)}
    findings: dict[tuple[int, int], Finding | None] = {}
    for pair in diff.pairs:
        key, found = (position[pair[0].entry], position[pair[1].entry]), diff.trace.worst.get(pair)
        if findings.get(key) is None or (
            found and found.comparison.verdict == "different" and findings[key] is not diff.trace.first
        ):
            findings[key] = found
    next_a = next_b = 0
    for (a, b), finding in sorted(findings.items(), key=lambda item: item[0]):
        if a >= next_a and b >= next_b:
            yield _Row(left[next_a : a + 1], right[next_b : b + 1], finding)
            next_a, next_b = a + 1, b + 1
        elif finding and finding is diff.trace.first:  # out of order, but too important to leave out
            yield _Row([left[a]], [right[b]], finding)
    yield from (_Row([entry], []) for entry in left[next_a:])
    yield from (_Row([], [entry]) for entry in right[next_b:])


def _error_label(finding: Finding) -> str:
    comparison = finding.comparison
    if comparison.max_abs_error is None:
        return "not checked" if comparison.verdict == "unchecked" else "type differs"
    return f"{comparison.max_abs_error:.2g}"


def _classes(row: _Row, first: Finding | None) -> str:
    return (row.finding.comparison.verdict + " first" * (row.finding is first)) if row.finding else "unpaired"


def _row_html(
    number: int, row: _Row, texts: dict[object, str], marks: dict[Entry, Region], first: Finding | None
) -> str:
    def mark(entry: Entry) -> str:
        if (region := marks.get(entry)) is None:
            return ""
        status = region.status
        return f'<span class="mark {status}" title="{as_text(region.reason)}">{_MARKS[status]}</span> '

    def cell(entries: list[Entry]) -> str:
        lines = (
            f'<div><span class="at">{e.block}:{e.index}</span> {mark(e)}{as_text(texts[e.op][:600])}</div>'
            for e in entries
        )
        return f"<td>{''.join(lines)}</td>"

    label = _error_label(row.finding) if row.finding else ""
    title = as_text(row.finding.comparison.reason) if row.finding else "not compared"
    cells = f'{cell(row.a)}{cell(row.b)}<td title="{title}">{label}</td>'
    return f'<tr id="row{number}" class="{_classes(row, first)}">{cells}</tr>'


def _power(finding: Finding) -> float:
    error = finding.comparison.max_abs_error
    if error is None:
        return math.inf if finding.comparison.verdict == "different" else _FLOOR
    return max(math.log10(error), _FLOOR) if error else _FLOOR


def _plot(rows: list[_Row], first: Finding | None) -> str:
    points = [(number, row, _power(row.finding)) for number, row in enumerate(rows) if row.finding]
    if not points:
        return "<p>No intermediate values were compared.</p>"
    ceiling = 3 * math.ceil(max(0.0, *(power for _, _, power in points if power < math.inf), 0.0) / 3 + 0.01)

    def y(power: float) -> float:
        return TOP + (HEIGHT - TOP - BOTTOM) * (ceiling - min(power, ceiling)) / (ceiling - _FLOOR)

    def x(number: int) -> float:
        return LEFT + (WIDTH - LEFT - 12) * (number + 0.5) / len(rows)

    parts = [
        f'<line x1="{LEFT}" x2="{WIDTH}" y1="{y(p):.0f}" y2="{y(p):.0f}"/>'
        f'<text x="{LEFT - 8}" y="{y(p) + 4:.0f}" text-anchor="end">{f"1e{p}" if p > _FLOOR else "0"}</text>'
        for p in range(_FLOOR, ceiling + 1, 3 * math.ceil((ceiling - _FLOOR) / 24))
    ]
    parts.append(f'<polyline points="{" ".join(f"{x(n):.1f},{y(p):.1f}" for n, _, p in points)}"/>')
    for number, row, power in sorted(points, key=lambda point: point[1].finding is first):
        assert row.finding is not None
        tip = as_text(f"{row.b[-1].type}, {row.finding.comparison.name}: {_error_label(row.finding)}")
        place = f'cx="{x(number):.1f}" cy="{y(power):.1f}" r="{7 if row.finding is first else 3}"'
        dot = f'<circle class="{_classes(row, first)}" {place}>'
        parts.append(f'<a href="#row{number}">{dot}<title>{tip}</title></circle></a>')
    parts.append(f'<text x="{WIDTH // 2}" y="{HEIGHT - 6}" text-anchor="middle">ops, in program order</text>')
    label = "Largest absolute error of each op"
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
