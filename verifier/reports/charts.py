"""Line charts for the HTML page, as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from pirtool.ops.core.errors import printable

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 1000, 240, 64, 12, 34
_TICKS = 4


def line_chart(
    title: str, x_label: str, series: Mapping[str, Sequence[float]], tips: Sequence[str] = ()
) -> str:
    """Return a heading and a chart of one or two series over the same points, which `tips` may name."""
    finite = [value for values in series.values() for value in values if math.isfinite(value)]
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    span, count = (high - low) or abs(high) or 1.0, max(map(len, series.values()))

    def y(value: float) -> float:
        return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * (value - low) / span

    parts = [
        f'<line x1="{LEFT}" x2="{WIDTH}" y1="{y(v):.0f}" y2="{y(v):.0f}"/>'
        f'<text x="{LEFT - 8}" y="{y(v) + 4:.0f}" text-anchor="end">{v:.4g}</text>'
        for v in (low + span * tick / _TICKS for tick in range(_TICKS + 1))
    ]
    for number, (name, values) in enumerate(series.items()):
        points = {
            at: (LEFT + (WIDTH - LEFT - 12) * (at + 0.5) / count, y(value))
            for at, value in enumerate(values)
            if math.isfinite(value)
        }
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points.values())
        dots = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{4 - 1.5 * number}"><title>'
            f"{as_text(tips[at] if tips else f'{name}, {x_label} {at + 1}')}: {values[at]:.7g}"
            "</title></circle>"
            for at, (x, y) in points.items()
        )
        legend = f'<text x="{WIDTH - 120 + 60 * number}" y="{HEIGHT - 6}">{as_text(name)}</text>' * (
            len(series) > 1
        )
        parts.append(f'<g class="series{number}"><polyline points="{line}"/>{dots}{legend}</g>')
    parts.append(
        f'<text x="{WIDTH // 2}" y="{HEIGHT - 6}" text-anchor="middle">{x_label}, from 1 to {count}</text>'
    )
    svg = (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{as_text(title)}">{"".join(parts)}</svg>'
    )
    return f"<h2>{as_text(title)}</h2>\n{svg}"


def as_text(text: str) -> str:
    return escape(printable(text))
