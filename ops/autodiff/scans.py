"""Differentiates an expression that holds a `scan`. The gradient of a scan is a scan the other way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pirtool.ops.autodiff.gradients import Application, Contribution, Cotangents, Tape
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.inference.infermeta import TYPES_ONLY
from pirtool.ops.notation.algebra import zeros_like
from pirtool.ops.notation.terms import Term, current_emitter, emitting, leaves
from pirtool.ops.running.loops import ScanBody, item, scan


@dataclass(frozen=True)
class _Scan:
    body: ScanBody
    history: list[Term]
    """The state with which each step began."""


class ScanningTape(Tape):
    """A tape on which a scan is one step, from its state, its sequences and what its body reads."""

    def scan(
        self, step: ScanBody, state: Sequence[Term], sequences: Sequence[Term]
    ) -> tuple[list[Term], list[Term]]:
        def remembering(before: list[Term], items: list[Term]) -> tuple[Sequence[Term], list[Term]]:
            following, row = step(before, items)
            return following, [*before, *row]

        operands = [list(state), list(sequences), _read_from_outside(step, state, sequences)]
        with emitting(self._inner):
            last, stacked = scan(remembering, state, sequences)
        attrs, outputs = {"scan": _Scan(step, stacked[: len(state)])}, stacked[len(state) :]
        self.steps.append(Application(op_def("pd_op.while"), operands, attrs, [last, outputs]))
        return last, outputs

    def _pull_back(
        self, step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool], named_ops: bool
    ) -> list[Contribution]:
        if step.op.signature.name != "pd_op.while":
            return super()._pull_back(step, cotangents, is_wanted, named_ops)
        return [pair for pair in _scan_back(step, cotangents, is_wanted) if is_wanted(pair[0])]


def _read_from_outside(step: ScanBody, state: Sequence[Term], sequences: Sequence[Term]) -> list[Term]:
    with emitting(trace := Tape(TYPES_ONLY)):
        step(list(state), [item(x, 0) for x in sequences])
    own = {*state, *sequences, *leaves([each.results for each in trace.steps])}
    read = dict.fromkeys(leaves([each.operands for each in trace.steps]))
    return [term for term in read if term.is_differentiable and term not in own]


def _scan_back(
    step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool]
) -> list[Contribution]:
    (first, sequences, outside), (last, outputs), forward = step.operands, step.results, step.attrs["scan"]
    shared, count = list(filter(is_wanted, outside)), len(first)
    varying = [at for at, sequence in enumerate(sequences) if is_wanted(sequence)]

    def back(carried: list[Term], given: list[Term]) -> tuple[list[Term], list[Term]]:
        state, items, incoming = (
            given[:count],
            given[count:][: len(sequences)],
            given[count:][len(sequences) :],
        )
        with emitting(tape := Tape(current_emitter())):
            following, row = forward.body(state, items)
        seeds, sources = Cotangents(), [*state, *shared, *(items[at] for at in varying)]
        for result, cotangent in zip([*following, *row], [*carried[:count], *incoming], strict=True):
            seeds.add(result, cotangent)
        for term, so_far in zip(shared, carried[count:], strict=True):
            seeds.add(term, so_far)
        tape.sweep(seeds, sources)
        found = [seeds.get(term) or zeros_like(term) for term in sources]
        return found[: len(carried)], found[len(carried) :]

    ends, rows = ([cotangents.get(term) or zeros_like(term) for term in side] for side in (last, outputs))
    start = [*ends, *map(zeros_like, shared)]
    totals, stacked = scan(back, start, [*forward.history, *sequences, *rows], reverse=True)
    return list(zip([*first, *shared, *(sequences[at] for at in varying)], [*totals, *stacked], strict=True))
