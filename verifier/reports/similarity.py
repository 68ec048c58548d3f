"""The part of a report that gives cosine similarity and top-1 agreement."""

from collections.abc import Iterator

from pirtool.verifier.diff.result import InputMeasures, LayerSimilarity, OpPlace, OutputMeasures, Similarity
from pirtool.verifier.reports.charts import as_text, line_chart

_WORST_SHOWN = 3


def measure_lines(similarity: Similarity, output: str) -> Iterator[str]:
    """Yield the lines that go under one output's verdict."""
    for found in (each for each in similarity.outputs if each.name == output):
        yield f"    cosine: lowest {found.lowest_cosine:.6f}, mean {found.mean_cosine:.6f}; {_top1(found)}"
        yield f"    worst inputs: {_listed(found.worst_by_cosine, 'cosine')}"
        if found.worst_by_top1:
            yield f"    another top-1 on: {_listed(found.worst_by_top1, 'top1')}"


def _top1(found: OutputMeasures) -> str:
    if found.top1 is None:
        return "no top-1"
    return f"top-1: {found.top1:.4f}, the same in {round(found.top1 * found.rows):,} of {found.rows:,} rows"


def _listed(trials: list[InputMeasures], measure: str) -> str:
    return ", ".join(f"{each.input} ({getattr(each, measure):.6g})" for each in trials[:_WORST_SHOWN])


def layer_lines(similarity: Similarity) -> Iterator[str]:
    if not similarity.layers:
        return
    count, lowest = len(similarity.layers), min(layer.cosine for layer in similarity.layers)
    yield f"Layers: {count:,} compared on {similarity.worst_input}; the lowest cosine is {lowest:.6f}"
    for title, layer in (("First drop", similarity.first_drop), ("Largest drop", similarity.largest_drop)):
        if layer and f"{layer.cosine + layer.fall:.6f}" != f"{layer.cosine:.6f}":
            yield f"{title}: {_name(layer)}, from {layer.cosine + layer.fall:.6f} to {layer.cosine:.6f}"
            yield f"    A: {layer.a}"
            yield f"    B: {layer.b}"


def _name(layer: LayerSimilarity) -> str:
    variable = layer.a.variable or layer.b.variable
    return f"variable {variable}" if variable else f"the result of {layer.a.op}"


def layer_chart(similarity: Similarity) -> str:
    if not similarity.layers:
        return ""
    title = f"Cosine similarity at each layer, on {similarity.worst_input}"
    tips = [f"{layer.a}, {_name(layer)}" for layer in similarity.layers]
    return line_chart(title, "layer", {"cosine": [layer.cosine for layer in similarity.layers]}, tips)


def layer_rows(similarity: Similarity) -> Iterator[str]:
    """Yield the rows of the page's table. Those that the report points out count as differing."""
    for layer in similarity.layers:
        cells = _cell(layer.a) + _cell(layer.b)
        is_named = layer in (similarity.first_drop, similarity.largest_drop)
        yield f'<tr class="{"different" if is_named else "same"}">{cells}<td>{layer.cosine:.6f}</td></tr>'


def _cell(op: OpPlace) -> str:
    text = f"{op.variable} = {op.op}" if op.variable else op.op
    return f'<td><span class="at">{op.block}:{op.index}</span> {as_text(text)}</td>'
