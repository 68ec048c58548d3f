"""Copies between devices."""

from pirtool.ops.core.registry import composite
from pirtool.ops.core.terms import Term, pd


@composite("memcpy", "memcpy_d2h", "memcpy_h2d")
def memcpy(x: Term, *, dst_place_type: int) -> Term:
    return pd.assign(x)
