"""Reads einsum equations."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

from pirtool.ops.core.errors import require

_LABELS = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


@dataclass(frozen=True)
class Equation:
    """An equation with one letter for each axis, and its output spelled out."""

    inputs: tuple[str, ...]
    output: str

    def __str__(self) -> str:
        return f"{','.join(self.inputs)}->{self.output}"


def parse_equation(text: str, ranks: Sequence[int]) -> Equation:
    left, arrow, output = text.replace(" ", "").partition("->")
    inputs = left.split(",")
    require(len(ranks) in (1, 2), f"einsum takes one or two operands, found {len(ranks)}")
    require(len(inputs) == len(ranks), f"'{text}' is for {len(inputs)} operands, found {len(ranks)}")
    for labels in (*inputs, output):
        require(_LABELS.fullmatch(labels), f"labels must be letters and one '...' at most, found '{labels}'")
    if not arrow:
        output = "..." + "".join(
            sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        )

    spans = [rank - len(labels.replace("...", "")) for labels, rank in zip(inputs, ranks, strict=True)]
    for labels, rank, span in zip(inputs, ranks, spans, strict=True):
        require(span >= 0 if "..." in labels else not span, f"labels '{labels}' do not fit rank {rank}")
    spare = "".join(letter for letter in string.ascii_letters if letter not in text)[: max(spans)]
    inputs = [
        labels.replace("...", spare[len(spare) - span :]) for labels, span in zip(inputs, spans, strict=True)
    ]
    output = output.replace("...", spare)
    require(set(output) <= set("".join(inputs)), f"each output label must be in an input, found '{text}'")
    require(len(set(output)) == len(output), f"output labels must not repeat, found '{text}'")
    return Equation(tuple(inputs), output)
