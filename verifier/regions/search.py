"""Goes down from the outputs, cuts out each region where the proof stops, and has it tested."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from pirtool.ops.definitions.signatures import find_signature
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.regions.cutting import Pair, Partners, Regions, Span
from pirtool.verifier.regions.loops import body_spans
from pirtool.verifier.regions.observations import Observations
from pirtool.verifier.regions.tester import Result

# Two sides may reach one result by other steps, as softmax(x + 1) and softmax(x) do. A region that differs
# grows by so many ops at most, since a larger one could hide a fault again.
_MOST_GROWTH = 3
# Once a region differs the verdict is settled, and only so many small ones more are worth their time.
_ENOUGH_DIFFERING, _SMALL = 12, 40

_NOT_RUN = Result("untested", "the two sides compute this in other ways")


@dataclass
class Finding:
    span: Span
    result: Result


def _stays_whole(node: Node) -> bool:
    """A legacy op that cannot be traced, or one of Paddle's gradient ops."""
    signature = find_signature(node.op)
    return node.op == "legacy" or (signature is not None and signature.gradient_of is not None)


class Search:
    """Without `seen` and `test` it only lists the regions. `test` is told if a few loop trips will do."""

    def __init__(
        self,
        regions: Regions,
        seen: Observations | None = None,
        test: Callable[[Span, bool], Result] = lambda *_: _NOT_RUN,
    ) -> None:
        self._regions = regions
        self._seen = seen
        self._tester = test
        self._differing = 0
        self._bodies: dict[Pair, Result] = {}
        self._readers: dict[Pair, list[Pair | None]] = defaultdict(list)
        """What rests on each pair. None stands for an output."""
        self._pending: list[tuple[int, int, Pair]] = []
        self._order = itertools.count()

    def findings(self, goals: Iterable[Pair]) -> list[Finding]:
        """In the order of the program."""
        found: list[Finding] = []
        self._push(goals, None)
        while self._pending:
            pair = heapq.heappop(self._pending)[2]
            if operands := self._regions.operands_to_match(pair):
                self._push(operands, pair)
                continue
            for finding in self._settled(pair):
                found.append(finding)
                self._differing += finding.result.status == "differs"
                self._push(finding.span.cuts, finding.span.top)
        return found[::-1]

    def _push(self, pairs: Iterable[Pair], reader: Pair | None) -> None:
        """A pair is taken up only after all that read it."""
        for pair in (pair for pair in pairs if pair[0] is not pair[1]):
            if not self._readers[pair]:
                heapq.heappush(self._pending, (-pair[0].serial - pair[1].serial, next(self._order), pair))
            self._readers[pair].append(reader)

    def _test(self, span: Span, is_short: bool = False) -> Result:
        is_small = len(span.a) + len(span.b) <= _SMALL
        is_worth_it = not self._differing or (is_small and self._differing < _ENOUGH_DIFFERING)
        return self._tester(span, is_short) if is_worth_it else _NOT_RUN

    def _settled(self, pair: Pair) -> list[Finding]:
        # What differs already makes all values after it differ, so there the cuts can only be guessed.
        is_guess = self._seen is None or self._seen.agree(pair) is False
        if not is_guess and (found := self._by_its_body(pair) or self._with_idle_inputs(pair)):
            return [found]
        span = (is_guess and self._regions.shallow(pair)) or self._span(pair, ())
        result = self._test(span)
        wider = self._regions.without_guesses(pair) if result.status == "differs" else None
        if wider and wider != span and (again := self._test(wider)).follows_inputs:
            return [Finding(wider, again)]
        grown = self._grown(pair, {*pair}, _MOST_GROWTH) if result.status == "differs" else None
        return grown or [Finding(span, result)]

    def _by_its_body(self, loops: Pair) -> Finding | None:
        spans = body_spans(loops, self._regions, self._seen) if self._seen else None
        for span in spans or ():
            if span.top not in self._bodies:
                self._bodies[span.top] = self._test(span)
            if (result := self._bodies[span.top]).status == "differs":
                reason = f"in the body of a loop, {result.reason}"
                return Finding(
                    replace(span, top=loops, cuts=self._span(loops, ()).cuts), Result("differs", reason)
                )
        if spans is None or any(self._bodies[span.top].status != "tested" for span in spans):
            return None
        return Finding(whole := self._span(loops, ()), self._test(whole, is_short=True))

    def _with_idle_inputs(self, pair: Pair) -> Finding | None:
        """An op that stays whole seems to need every input, though Adam's powers need no gradient."""
        idle = {each for node in pair if _stays_whole(node) for each in node.formula.inputs}
        if not idle or self._seen is None:
            return None
        span = self._regions.span(pair, self._seen.partners, idle=idle)
        return Finding(span, result) if (result := self._test(span)).status == "tested" else None

    def _span(self, pair: Pair, banned: Iterable[Node]) -> Span:
        return self._regions.span(
            pair, self._seen.partners if self._seen else Partners(), set(banned) - self._regions.common
        )

    def _grown(self, pair: Pair, banned: set[Node], steps: int) -> list[Finding] | None:
        """Larger regions that are equal and take the place of this one for each of its readers."""
        found: list[Finding] = []
        for reader in dict.fromkeys(self._readers[pair]):
            if reader is None or self._seen is None or not steps:
                return None
            span = self._span(reader, banned) if self._seen.agree(reader) is not False else None
            if span and (result := self._test(span)).follows_inputs:
                found.append(Finding(span, result))
            elif further := self._grown(reader, banned | {*reader}, steps - 1):
                found += further
            else:
                return None
        return found
