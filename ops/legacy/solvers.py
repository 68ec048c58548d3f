"""Solving linear systems, and the LU factors that do it."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit, pd
from pirtool.ops.numerics.legacy_attrs import settings
from pirtool.ops.numerics.residuals import is_tall, residuals_of


@legacy_kernel("triangular_solve", "cholesky_solve", "lu_unpack")
def in_the_same_order(op: Call) -> Outputs:
    results = emit(op.type, *map(op.input, op.schema.inputs), **settings(op))
    return dict(zip(op.schema.outputs, results, strict=True))


@legacy_kernel("lu")
def lu(op: Call) -> Outputs:
    factors, pivots, status = emit("lu", op.input("X"))
    return {"Out": factors, "Pivots": pivots, "Infos": status if status.rank else pd.reshape(status, [1])}


@legacy_kernel("lstsq")
def lstsq(op: Call) -> Outputs:
    """Paddle 2.6 gives the residuals of every tall matrix, whatever its rank."""
    x, y = op.input("X"), op.input("Y")
    results = emit("lstsq", x, y, op.attr("rcond"), driver=op.attr("driver"))
    if op.attr("driver") != "gels" and is_tall(x):
        results[1] = residuals_of(x, y, results[0])
    return dict(zip(op.schema.outputs, results, strict=True))
