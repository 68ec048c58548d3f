"""Tests the regions that a proof leaves, and says which ops are in each."""

from collections.abc import Mapping
from contextlib import suppress

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.translator import progress
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.result import Inspection, Region, places_of
from pirtool.verifier.executors.listing import Entry
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.proof.prover import Proof, Traced
from pirtool.verifier.regions.cutting import Regions
from pirtool.verifier.regions.inputs import RegionInputs
from pirtool.verifier.regions.observations import Observations
from pirtool.verifier.regions.search import Finding, Search
from pirtool.verifier.regions.tester import RegionTester
from pirtool.verifier.testing.feeds import checked_feeds
from pirtool.verifier.testing.maker import InputMaker

_GIVEN = ("input", "parameter", "argument", "no draws")


def inspect_unproved(
    proof: Proof, proved: frozenset[str], a: OwnSide, b: OwnSide, options: DiffOptions
) -> Inspection:
    with progress.stage("testing where the proof stops"):
        cases = [case for case in [proof, *proof.other_cases] if not case.failure]
        found = [
            (case, each) for case in cases for each in _search(case, a, options).findings(case.goals.values())
        ]
    gap = next((finding.result.gap for _, finding in found if finding.result.gap), None)
    tops = {finding.span.top for _, finding in found if finding.result.follows_inputs}
    varied = frozenset(name for name, pair in proof.goals.items() if pair in tops)
    return Inspection(proved, False, _regions(found, a, b), gap, varied)


def _search(proof: Proof, a: OwnSide, options: DiffOptions) -> Search:
    regions = Regions(proof)
    if options.prove or (feeds := _first_feeds(a, options)) is None:
        return Search(regions)

    def limits(dtype: str) -> tuple[float, float]:
        return options.tolerance.for_dtype(dtype)[0], options.tolerance.atol or 0.0

    runtime = options.run.runtime()
    seen = Observations(proof, feeds, runtime)
    seen.observe(proof, regions)
    tester = RegionTester(
        RegionInputs(seen, proof.a.refusals | proof.excluded, options.inputs), limits, runtime
    )
    return Search(regions, seen, tester.test)


def _first_feeds(a: OwnSide, options: DiffOptions) -> Mapping[str, Array] | None:
    """None if there are none that A takes, which the run of the whole programs will report."""
    with suppress(PirtoolError):
        if not options.feeds:
            return InputMaker(a.pir, options.inputs).attempt(0, a.run, lambda feeds, outcome: True)[0]
        with checked_feeds(options.feeds[0].arrays, a.model, options.feeds[0].source) as feeds:
            return feeds
    return None


def _regions(found: list[tuple[Proof, Finding]], a: OwnSide, b: OwnSide) -> list[Region]:
    cases = {case: case for case, _ in found}
    makers = {key: (_makers(case.a, a.entries), _makers(case.b, b.entries)) for key, case in cases.items()}
    regions, left = [], set[Entry]()
    for case, finding in found:
        shared = set(finding.span.a) & set(finding.span.b)
        sides = [
            list(dict.fromkeys(made[node] for node in nodes if node in made and node not in shared))
            for nodes, made in zip((finding.span.a, finding.span.b), makers[case], strict=True)
        ]
        left.update(*sides)
        region = Region(finding.result.status, finding.result.reason, *map(places_of, sides))
        regions += [] if region in regions else [region]
    rest = [places_of(entry for entry in side.entries if entry not in left) for side in (a, b)]
    return [*regions, Region("proved", "equal if the other regions are", *rest)] if any(rest) else regions


def _makers(traced: Traced, entries: list[Entry]) -> dict[Node, Entry]:
    """For each node, the first op that needed it."""
    makers: dict[Node, Entry] = {}
    for entry in entries:
        pending = list(traced.results.get(entry.op, ()))
        while pending:
            if (node := pending.pop()) not in makers and node.op not in _GIVEN:
                makers[node] = entry
                pending += node.formula.inputs
    return makers
