"""Weighs what a diff found. Nothing that is known to differ, and nothing that was not seen, is a pass."""

from collections import Counter
from dataclasses import dataclass

from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.diff.result import Inspection
from pirtool.verifier.diff.trials import Trials

BOUNDS = (
    "sums may round in another order, and one op may work in float64",
    "every NaN counts as one value",
    "0 and -0 count as one value, unless an op would tell a scale's zeros apart",
)
"""What a proof assumes of floats. Any other cast stays in it, with its rounding."""


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    verdict: str
    reason: str
    evidence: str | None = None


def verdict_of(
    trials: Trials, outputs: list[Comparison], inspection: Inspection, isolated: int, gaps: list[str]
) -> Verdict:
    """`isolated` counts the ops that are wrong by themselves. `gaps` are other reasons not to pass."""
    different = [output.name for output in outputs if output.verdict == "different"]
    if trials.failure or different:
        return Verdict("different", trials.failure or f"{len(different)} of {len(outputs)} outputs differ")
    if isolated:
        return Verdict("different", f"the outputs agree, but {isolated} values inside differ on equal inputs")
    for reason in filter(None, [_hidden_difference(inspection), _nothing_checked(outputs), *gaps]):
        return Verdict("unchecked", reason)
    agree = f"{len(outputs)} of {len(outputs)} outputs agree"
    if inspection.is_complete and all(output.name in inspection.proved for output in outputs):
        return Verdict("same", f"{agree}, by proof for {inspection.scope}", "proof")
    return Verdict("same", f"{agree}, by test: {_tests(trials, inspection)}", "test")


def verdict_of_proof(mismatch: str | None, inspection: Inspection) -> Verdict:
    """Where nothing was run. What is not proved may still be equal, so it is never `different`."""
    if inspection.is_complete and inspection.gap:
        return Verdict("unchecked", inspection.gap)
    if inspection.is_complete:
        return Verdict("same", f"every output is equal, by proof for {inspection.scope}", "proof")
    left = len(inspection.with_status("untested"))
    remaining = f"{left} {'region is' if left == 1 else 'regions are'} left"
    return Verdict("unchecked", f"not proved: {mismatch or remaining}")


def _hidden_difference(inspection: Inspection) -> str | None:
    for region in inspection.with_status("differs"):
        sides = (("A", region.a), ("B", region.b))
        places = " and ".join(f"{side}'s {ops[-1]}" for side, ops in sides if ops)
        return f"the programs differ at {places}, but no input that was tried shows it at an output"
    return None


def _nothing_checked(outputs: list[Comparison]) -> str | None:
    """An empty output beside others, such as the shape that a reshape keeps, is a result like any other."""
    unchecked = [output for output in outputs if output.verdict == "unchecked"]
    if not outputs:
        return "the program has no outputs, and updates nothing"
    blamed = unchecked if len(unchecked) == len(outputs) else [o for o in unchecked if not o.is_empty]
    return f"output '{blamed[0].name}' could not be checked: {blamed[0].reason}" if blamed else None


def _tests(trials: Trials, inspection: Inspection) -> str:
    runs = f"{trials.count:,} run{'s' * (trials.count != 1)} of the whole programs"
    # An op with several results is in several regions, and counts by the weakest of them.
    ranked = sorted(inspection.regions, key=lambda region: region.status == "untested")
    ops = Counter({(bool(r.a), op.block, op.index): r.status for r in ranked for op in r.a or r.b}.values())
    words = {"proved": "proved", "tested": "tested alone", "untested": "tested only in those"}
    parts = [f"{ops[status]:,} {word}" for status, word in words.items() if ops[status]]
    return f"{runs}; of the ops, {', '.join(parts)}" if parts else runs
