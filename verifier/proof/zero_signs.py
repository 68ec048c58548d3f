"""The prover's rules take 0 and -0 for one number. This finds where a later op would tell them apart."""

from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

from pirtool.ops.definitions.signatures import find_signature
from pirtool.verifier.proof.graph import Node, cone, nodes_in

LooseZero: TypeAlias = tuple[Node, str]
"""The normal form of a call, and how the call was spelt."""


def loose_spelling(name: str, operands: list[Any], attrs: dict[str, Any]) -> str | None:
    """Return how a call is spelt, if it has the normal form of a spelling whose zeros differ.

    `scale` adds its bias of 0, which makes -0 into 0. So it is no copy, and it matters when that is done.
    """
    if name != "pd_op.scale" or attrs["bias"] or operands[0].type is None or not operands[0].is_float:
        return None
    factor = operands[1]
    if isinstance(factor, int | float) and factor > 0:
        return "copied" if factor == 1 else None
    return "0 added last" if attrs["bias_after_scale"] else "0 added first"


def sign_reader(
    roots: Iterable[Node], ours: Collection[LooseZero], theirs: Collection[LooseZero]
) -> str | None:
    """Return an op that reads the sign of a zero which only one side gives that way."""
    if not (loose := {node for node, _ in set(ours) ^ set(theirs)}):
        return None
    for node in cone(roots)[0]:
        signature, operands = find_signature(node.op), node.formula.operands
        if signature and any(not loose.isdisjoint(nodes_in(operands[at])) for at in signature.signed_zeros):
            return node.op
        hands_on = signature is None or signature.traits.pointwise or signature.traits.moves_elements
        if hands_on and not loose.isdisjoint(node.formula.inputs) and not _is_shifted(node):
            loose.add(node)
    return None


def _is_shifted(node: Node) -> bool:
    return node.op == "pd_op.scale" and bool(node.formula.attrs["bias"])
