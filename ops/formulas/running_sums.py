"""`data_norm`, which normalises by sums over all the data seen, and the updates that pass for gradients."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import as_tensor, cast, dim, ones_like
from pirtool.ops.notation.pieces import part, positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_rank, merge_dims

_NEVER_SHOWN = 1e-7


def normalized_by_sums(
    x: Term, size: Term, total: Term, squares: Term, affine: tuple[Term, Term] | None, slot_dim: int
) -> dict[str, Term]:
    """With `slot_dim`, each slot of that many columns starts with its shows, and is zeros if it has none."""
    expect_rank(x.tensor_type, 2, "X")
    means, scales = total / size, pd.sqrt(size / squares)
    y = (x - means) * scales
    if affine is not None:
        y = y * affine[0] + affine[1]
    if slot_dim > 0:
        require(not (x.shape[1] or 0) % slot_dim, f"slot_dim {slot_dim} must divide the columns of {x.type}")
        shows = pd.index_select(x, positions(dim(x, 1)) // slot_dim * slot_dim, axis=1)
        y = y * cast(pd.greater_equal(pd.abs(shows), _NEVER_SHOWN), x.dtype)
    return {"Y": y, "Means": means, "Scales": scales}


def batch_sums(
    x: Term, g: Term, means: Term, scales: Term, gain: Term | None, epsilon: float
) -> dict[str, Term]:
    """The outputs of `data_norm_grad`."""
    count, centred = as_tensor(dim(x, 0), x.dtype), x - means
    return {
        "X@GRAD": g * scales if gain is None else g * scales * gain,
        "BatchSize@GRAD": ones_like(means) * count,
        "BatchSum@GRAD": pd.sum(x, [0]),
        "BatchSquareSum@GRAD": pd.sum(pd.square(centred), [0]) + count * epsilon,
        "scale_w@GRAD": pd.sum(g * centred, [0]) * scales,
        "bias@GRAD": pd.sum(g, [0]),
    }


def with_counts(counts: Term, g: Term, use_cvm: bool) -> Term:
    """The output of `cvm_grad`."""
    merge_dims(counts.shape[0], g.shape[0], "the rows of CVM and of X")
    return pd.concat([counts, part(g, 1, 2, dim(g, 1)) if use_cvm else g], 1)
