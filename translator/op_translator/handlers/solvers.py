"""Side results that differ between the releases.

- For a single matrix, the status of `lu` has the shape [1] in Paddle 2.6 and [] in Paddle 3. Where only
  reshapes read it, it needs none of its own, so a round trip does not pile them up.
- Paddle 3.3 gives no residuals of `lstsq` for the driver `gelsy`, or for a matrix of deficient rank.
"""

from typing import Any

from pirtool.ops.core.terms import pd
from pirtool.ops.numerics.residuals import newest_residuals, residuals_differ, residuals_if_tall
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("lu")
def lu(op: LegacyOp) -> None:
    status = op.by_table()[2]
    if not status.rank and any(r.type != "reshape2" or 0 in r.attrs["shape"] for r in op.readers("Infos")):
        op.bind("Infos", pd.reshape(status, [1]))


@reverse("lu")
def lu_back(op: PirOp) -> Any:
    factors, pivots, status = op.op.results
    written = status.type if status.rank else status.tensor_type.with_shape([1])
    outputs = {"Out": factors.type, "Pivots": pivots.type, "Infos": written}
    *results, last = op.write("lu", {"X": op.operand("x")}, outputs)
    is_shape_read = any(user.name != "pd_op.reshape" for user, _ in status.uses)
    return *results, pd.reshape(last, []) if is_shape_read and not status.rank else last


@forward("lstsq")
def lstsq(op: LegacyOp) -> None:
    x, solution = op.input("X"), op.by_table()[0]
    if residuals_differ(x, op.attr("driver")) and op.is_used("Residuals"):
        op.bind("Residuals", residuals_if_tall(x, op.input("Y"), solution, None))


@reverse("lstsq")
def lstsq_back(op: PirOp) -> Any:
    x, y, _ = op.operands()
    solution, residuals, rank, values = op.by_table()
    if residuals_differ(x, op.attrs["driver"]) and op.op.results[1].uses:
        residuals = newest_residuals(x, y, solution, rank, op.attrs["driver"])
    return solution, residuals, rank, values
