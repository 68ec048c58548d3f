"""Legacy random ops that are written in other draws, since PIR lacks them or has them only in place."""

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.draws import DOWNGRADE, UPSCALE, exponential
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import filled
from pirtool.ops.notation.terms import Scalar, Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_rank


@shared_formula("exponential")
def exponential_like(op: LegacyView) -> Term:
    return exponential(op.input("X"), op.attr("lambda"))


@shared_formula("sampling_id")
def sampling_id(op: LegacyView) -> Term:
    """Return the first column at which each row's running sum passes a uniform number."""
    x, low, high = op.input("X"), op.attr("min"), op.attr("max")
    expect_rank(x.tensor_type, 2)
    require(low < high, f"min must be below max, found {low} and {high}")
    bar = pd.uniform([dim(x, 0), 1], low, high, dtype=x.dtype, seed=op.attr("seed"))
    passed = pd.cumsum(cast(pd.greater_than(pd.cumsum(x, 1), bar), "int64"), 1)
    return pd.minimum(pd.sum(cast(pd.equal(passed, 0), "int64"), [1]), dim(x, 1) - 1)


def dropout_along(op: LegacyView, p: Scalar) -> tuple[Term, Term | None]:
    """Return the result and the mask of `dropout_nd`, whose mask varies only along the listed axes."""
    x, seed, axes = op.input("X"), op.optional("Seed"), op.attr("axis")
    attrs = attrs_of(op, "seed fix_seed", mode="dropout_implementation")
    expect_choice(attrs["mode"], (UPSCALE, DOWNGRADE), "the implementation")
    if op.attr("is_test"):
        return x if attrs["mode"] == UPSCALE else x * (1 - as_tensor(p, x.dtype)), None
    varying = {axis_index(axis, x.rank) for axis in axes}
    shape = [size if axis in varying else 1 for axis, size in enumerate(dims(x))]
    factor, mask = emit("dropout", filled(shape, 1, x.dtype), seed, p, **attrs)
    return x * factor, mask
