"""Which gradient rules hold for complex numbers, and how.

As in Paddle, the gradient of a real loss L by z is dL/d(re z) + i dL/d(im z). For a holomorphic f that is
g * conj(f'(z)). A rule that was written for real numbers gives g * f'(z), so it serves once its `g` and its
result are conjugated. A composite needs no trait for this: the ops that it is made of have theirs.
"""

from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import COMPLEX
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.notation.terms import Term, leaves, pd


def holds_complex(*operands: object) -> bool:
    return any(getattr(term.type, "dtype", None) in COMPLEX for term in leaves(operands))


def needs_conjugation(op: OpDef) -> bool:
    """Return whether a rule needs conjugation for complex values. Refuse one that is only for real ones."""
    signature = op.signature
    if not (signature.traits.holomorphic or signature.traits.complex_gradient or signature.linear):
        raise Unsupported(f"{signature.pure_name} has no gradient rule for complex numbers")
    return signature.traits.holomorphic


def conjugated(term: Any) -> Any:
    """Return the conjugate of a term, or of each in a list. A real one is left as it is."""
    if isinstance(term, list):
        return list(map(conjugated, term))
    return pd.conj(term) if isinstance(term, Term) and term.dtype in COMPLEX else term
