"""A diff's result as lines of plain text, for the terminal, the JUnit file and the HTML page."""

from collections.abc import Iterator

from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.diff.result import Curve, DiffReport, Divergence, OpPlace, Region
from pirtool.verifier.executors.observer import Coverage
from pirtool.verifier.reports.similarity import layer_lines, measure_lines

HEADLINES = {
    "same": "SAME",
    "different": "DIFFERENT",
    "unchecked": "COULD NOT CHECK",
    "unreadable": "UNREADABLE",
}
_MOST_LINES = 12
_MOST_REGIONS = 6
_REGION_TITLES = {
    "differs": "Region that differs",
    "untested": "Region that is neither proved nor tested alone",
}


def report_lines(report: DiffReport) -> Iterator[str]:
    yield f"A: {report.a}"
    yield f"B: {report.b}"
    if report.trials:
        how = (
            f"generated from seed {report.seed}, {_count(report.trials, 'trial')}"
            if report.generated_inputs
            else "as given" + f", {report.trials:,} trials" * (report.trials > 1)
        )
        shapes = ", ".join(f"{name} {shape}" for name, shape in report.inputs.items())
        yield f"Inputs: {shapes}; {how}" if shapes else "Inputs: none"
    worst_first = sorted(report.outputs, key=lambda output: output.verdict == "same")
    shown = report.outputs if len(report.outputs) <= _MOST_LINES else worst_first[:_MOST_LINES]
    for output in shown:
        yield from _output_lines(output)
        yield from measure_lines(report.similarity, output.name) if report.similarity else ()
    if len(shown) < len(report.outputs):
        yield f"... and {len(report.outputs) - len(shown)} more outputs; --json has them all"
    yield from _first_few(
        [f"Parameter {each.name}: {each.reason}" for each in report.parameters], "parameters"
    )
    for curve in report.curves:
        yield from _curve_lines(curve)
    yield from layer_lines(report.similarity) if report.similarity else ()
    yield from _region_lines(report.regions)
    if report.first_divergence:
        yield from _divergence_lines("First divergence", report.first_divergence)
    for divergence in report.isolated_differences[1:_MOST_LINES]:
        yield from _divergence_lines("Also differs", divergence)
    for side, coverage in report.coverage.items():
        yield from _coverage_lines(side.upper(), coverage)
    if report.bounds:
        yield f"Bounds of the proof: {'; '.join(report.bounds)}"
    yield from (f"Note: {note}" for note in report.notes)
    yield f"{HEADLINES[report.verdict]}: {report.reason}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _first_few(lines: list[str], noun: str) -> Iterator[str]:
    yield from lines[:_MOST_LINES]
    if len(lines) > _MOST_LINES:
        yield f"... and {len(lines) - _MOST_LINES} more {noun}; --json has them all"


def _curve_lines(curve: Curve) -> Iterator[str]:
    """A long one is thinned out evenly."""
    rows = list(enumerate(zip(curve.a, curve.b, strict=False), 1))
    stride = -(-len(rows) // _MOST_LINES) or 1
    yield f"Curve of {curve.name}:"
    yield from (
        f"    step {step}: A {a:.7g}, B {b:.7g}" for step, (a, b) in rows[(len(rows) - 1) % stride :: stride]
    )


def _region_lines(regions: list[Region]) -> Iterator[str]:
    """Those that are neither proved nor tested, the ones that differ first."""
    left = [region for status in _REGION_TITLES for region in regions if region.status == status]
    for region in left[:_MOST_REGIONS]:
        yield f"{_REGION_TITLES[region.status]}: {region.reason}"
        yield f"    A: {_places(region.a)}"
        yield f"    B: {_places(region.b)}"
    if len(left) > _MOST_REGIONS:
        yield f"... and {len(left) - _MOST_REGIONS} more regions; --json has them all"


def _places(ops: list[OpPlace]) -> str:
    if len(ops) > 3:
        return f"{len(ops)} ops, from {ops[0]} to {ops[-1]}"
    return "; ".join(map(str, ops)) or "no op"


def _output_lines(output: Comparison) -> Iterator[str]:
    verdict = "could not check" if output.verdict == "unchecked" else output.verdict
    yield f"Output {output.name} ({output.dtype}{output.shape}): {verdict}: {output.reason}"
    if output.max_abs_error:
        yield (
            f"    largest error {output.max_abs_error:.3g} at {output.max_abs_index}, "
            f"largest relative error {output.max_rel_error:.3g} at {output.max_rel_index}"
        )
    if output.verdict == "different" and output.mismatched:
        passing = {"--atol": output.passing_atol, "--rtol": output.passing_rtol}
        options = " or ".join(f"{flag} {value:g}" for flag, value in passing.items() if value is not None)
        remedy = f"it would pass with {options}" if options else "no tolerance would pass"
        yield f"    tolerance: rtol {output.rtol:g}, atol {output.atol:g}; {remedy}"


def _divergence_lines(title: str, divergence: Divergence) -> Iterator[str]:
    iteration = f", on run {divergence.iteration + 1} of the op" if divergence.iteration else ""
    isolated = ", with the same inputs on both sides" if divergence.isolated else ""
    yield f"{title}: variable {divergence.variable}{iteration}{isolated}"
    yield f"    A: {divergence.a}"
    yield f"    B: {divergence.b}"
    yield f"    {divergence.comparison.reason}"


def _coverage_lines(side: str, coverage: Coverage) -> Iterator[str]:
    yield f"Coverage of {side}: {coverage.ops_run:,} of {_count(coverage.ops, 'op')} ran"
    details = [
        f"    {arm.op}, {arm.arm} arm: "
        + (f"taken {_count(arm.taken, 'time')}" if arm.taken else "never taken")
        for arm in sorted(coverage.arms, key=lambda arm: arm.taken > 0)
    ]
    details += [
        f"    {loop.op}: {_count(loop.trips, 'iteration')} in {_count(loop.runs, 'run')}, "
        f"at most {loop.most_trips:,}"
        for loop in coverage.loops
    ]
    yield from details[:_MOST_LINES]
    if len(details) > _MOST_LINES:
        yield f"    ... and {len(details) - _MOST_LINES} more"
