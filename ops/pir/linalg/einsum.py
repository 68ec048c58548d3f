"""Einstein summation, as diagonals, sums and one matrix product."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import Dim, TensorType
from pirtool.ops.definitions.registry import composite, infer
from pirtool.ops.notation.algebra import constant, dim, size_product
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.symbols.shapes import (
    broadcast,
    merge_dims,
    same_dtype,
)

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


@infer("einsum")
def infer_einsum(
    x: list[TensorType], *, equation: str
) -> tuple[TensorType, list[TensorType], list[TensorType]]:
    parsed = parse_equation(equation, [operand.rank for operand in x])
    sizes: dict[str, Dim] = {}
    for labels, operand in zip(parsed.inputs, x, strict=True):
        own: dict[str, Dim] = {}
        for label, size in zip(labels, operand.shape, strict=True):
            own[label] = merge_dims(own.get(label), size, f"the sizes of '{label}'")
        for label, size in own.items():
            other = sizes.get(label, 1)
            fits = size == other or {size, other} & {1, None}
            require(fits, f"the sizes of '{label}' differ: {other} and {size}")
            (sizes[label],) = broadcast([other], [size])
    out = TensorType(same_dtype(*x), tuple(sizes[label] for label in parsed.output))
    return out, [out.with_shape(())] * len(x), list(x)


@dataclass(frozen=True)
class Labelled:
    """A term with a letter for each axis."""

    term: Term
    labels: str

    def size(self, label: str) -> Size:
        return dim(self.term, self.labels.index(label))

    def without_repeats(self) -> "Labelled":
        for first, label in enumerate(self.labels):
            if (second := self.labels.find(label, first + 1)) > 0:
                taken = pd.diagonal(self.term, axis1=first, axis2=second)
                return Labelled(taken, self.labels.replace(label, "", 2) + label).without_repeats()
        return self

    def summed_to(self, kept: str) -> "Labelled":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        summed = pd.sum(self.term, axes, dtype=self.term.dtype) if axes else self.term
        return Labelled(summed, "".join(label for label in self.labels if label in kept))

    def ordered(self, labels: str) -> Term:
        if labels == self.labels:
            return self.term
        return pd.transpose(self.term, perm=list(map(self.labels.index, labels)))

    def stretched_to(self, other: "Labelled", labels: str) -> "Labelled":
        """Broadcast those of `labels` that may have size 1 here and another size there."""
        sizes = {}
        for label in labels:
            own, wanted = (side.term.shape[side.labels.index(label)] for side in (self, other))
            if own in (1, None) and wanted != 1:
                size = other.size(label)
                sizes[label] = pd.maximum(self.size(label), size) if own is wanted is None else size
        if not sizes:
            return self
        shape = [sizes[label] if label in sizes else self.size(label) for label in self.labels]
        return Labelled(pd.expand(self.term, shape), self.labels)

    def as_matrices(self, batch: str, rows: str, columns: str) -> Term:
        ordered = self.ordered(batch + rows + columns)
        if len(rows) == len(columns) == 1:
            return ordered
        sides = (size_product(map(self.size, side)) for side in (rows, columns))
        return pd.reshape(ordered, [*map(self.size, batch), *sides])


def _product(x: Labelled, y: Labelled, output: str) -> Labelled:
    x, y = x.summed_to(y.labels + output), y.summed_to(x.labels + output)
    batch = "".join(label for label in output if label in x.labels and label in y.labels)
    rows, columns = ("".join(k for k in side.labels if k in output and k not in batch) for side in (x, y))
    inner = "".join(label for label in x.labels if label not in output)
    x, y = x.stretched_to(y, inner), y.stretched_to(x, inner)  # matmul broadcasts only the batch
    out = pd.matmul(x.as_matrices(batch, rows, inner), y.as_matrices(batch, inner, columns))
    if not len(rows) == len(columns) == 1:
        outer = [dim(out, axis) for axis in range(len(batch))]
        out = pd.reshape(out, [*outer, *map(x.size, rows), *map(y.size, columns)])
    return Labelled(out, batch + rows + columns)


@composite("einsum")
def einsum(x: list[Term], *, equation: str) -> tuple[Term, list[Term], list[Term]]:
    parsed = parse_equation(equation, [operand.rank for operand in x])
    first, *others = (Labelled(*pair).without_repeats() for pair in zip(x, parsed.inputs, strict=True))
    result = _product(first, others[0], parsed.output) if others else first.summed_to(parsed.output)
    return result.ordered(parsed.output), [constant(0, operand.dtype) for operand in x], x
