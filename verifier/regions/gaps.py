"""Differences in a region that its trials would hardly show. Agreement in those is then no pass."""

import math

from pirtool.ops.definitions.signatures import Signature, find_signature
from pirtool.ops.symbols.symbolic import LARGEST_SIZE
from pirtool.verifier.proof.graph import Formula, Node
from pirtool.verifier.regions.cutting import Span
from pirtool.verifier.regions.numbers import Numbers
from pirtool.verifier.testing import limits


def unreached_limit(span: Span, runs_loops_whole: bool) -> str | None:
    """Return a limit that only one side has, and that no trial is sure to have reached."""
    if setting := _other_setting(span):
        return f"{setting}, and no input that was tried shows it"
    own = Numbers(span).constants.own if runs_loops_whole else ()
    late = (n for n in own if n.is_integer() and limits.MOST_REGION_ITERATIONS <= n < LARGEST_SIZE // 2)
    if number := next(late, None):
        return f"only one side has the number {number:.0f}, and no loop was run for that many iterations"
    return None


def _other_setting(span: Span) -> str | None:
    """Keeping 40 or 41 boxes, or knowing 3 or 4 kinds of label, shows only where many values fit together."""
    ours, theirs = (_selecting(side, other) for side, other in ((span.a, span.b), (span.b, span.a)))
    for a, b in zip(ours, theirs, strict=False):
        for name, value in a.attrs.items() if a.op == b.op else ():
            other = b.attrs[name]
            if isinstance(value, int | float) and not math.isclose(value, other, rel_tol=1e-6):
                return f"{a.op} has {name} {value:g} in A and {other:g} in B"
    return None


def _selecting(nodes: list[Node], others: list[Node]) -> list[Formula]:
    shared = set(others)
    formulas = dict.fromkeys(node.formula for node in nodes if node not in shared)
    return [formula for formula in formulas if _has_rare_cases(find_signature(formula.op))]


def _has_rare_cases(signature: Signature | None) -> bool:
    return signature is not None and (signature.traits.may_select_nothing or signature.family == "metric")
