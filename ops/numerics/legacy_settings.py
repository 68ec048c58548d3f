"""For legacy kernels whose attributes go to `pd` under their own names."""

from typing import Any

from pirtool.ops.core.legacy_call import Call


def settings(op: Call) -> dict[str, Any]:
    """Every attribute that has an effect."""
    without_effect = op.schema.ignored | op.schema.refused
    return {name: op.attr(name) for name in op.schema.attrs if name not in without_effect}
