"""Cuts out the bodies of two loops, to test them with their variables free.

Bodies that agree for any values make loops that agree however long they run.
"""

from pirtool.verifier.proof.graph import Node
from pirtool.verifier.regions.cutting import Pair, Partners, Regions, Span
from pirtool.verifier.regions.observations import Observations


def body_spans(loops: Pair, regions: Regions, seen: Observations) -> list[Span] | None:
    """Return a region for the condition and for each variable, or None if the variables cannot be paired."""
    if any(node.op != "loop" for node in loops):
        return None
    (_, our_condition, *_, ours), (_, their_condition, *_, theirs) = (node.formula.operands for node in loops)
    our_steps, their_steps = dict(map(tuple, ours)), dict(map(tuple, theirs))
    if (paired := _paired(list(our_steps), list(their_steps), seen)) is None:
        return None
    if paired[loops[0].formula.operands[2]] is not loops[1].formula.operands[2]:
        return None
    partners = Partners([*seen.partners.of_a.items(), *paired.items()])
    partners.of_a |= paired  # a variable is a cut even where it is one node on both sides
    partners.of_b |= {b: a for a, b in paired.items()}
    tops = [(our_condition, their_condition), *((our_steps[a], their_steps[b]) for a, b in paired.items())]
    return [
        regions.span(top, partners)
        for top in tops
        if top[0] is not top[1] and paired.get(top[0]) is not top[1]
    ]


def _paired(ours: list[Node], theirs: list[Node], seen: Observations) -> dict[Node, Node] | None:
    """Pair the variables that were seen to start alike and to end alike, in order."""

    def is_twin(a: Node, b: Node) -> bool:
        starts: Pair = a.formula.operands[0], b.formula.operands[0]
        return (starts[0] is starts[1] or bool(seen.agree(starts))) and seen.agree((a, b)) is not False

    paired: dict[Node, Node] = {}
    for a in ours:
        if twin := next((b for b in theirs if b not in paired.values() and is_twin(a, b)), None):
            paired[a] = twin
    return paired if len(paired) == len(ours) == len(theirs) else None
