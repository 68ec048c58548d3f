"""Random ops written in the uniform draw, for their composites and for the IR that lacks them."""

from collections.abc import Sequence

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, reshape_like, select, shape_of
from pirtool.ops.notation.pieces import filled
from pirtool.ops.notation.terms import Scalar, Term, emit, pd
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_float, expect_rank


def uniform_like(x: Term, low: float = 0.0, high: float = 1.0, seed: int = 0) -> Term:
    expect_float(x.tensor_type)
    return pd.uniform(shape_of(x), low, high, dtype=x.dtype, seed=seed)


def with_diagonal(drawn: Term, *, diag_num: int, diag_step: int, diag_val: float) -> Term:
    """With `diag_num` elements, `diag_step` others apart, set to one value."""
    if diag_num <= 0:
        return drawn
    stride, size = diag_step + 1, drawn.tensor_type.size
    fits = stride > 0 and (size is None or (diag_num - 1) * stride < size)
    require(fits, f"the diagonal does not fit into {drawn.type}")
    index = reshape_like(pd.arange(0, pd.numel(drawn), 1, dtype="int64"), drawn)
    on_diagonal = pd.logical_and(
        pd.equal(pd.remainder(index, stride), 0), pd.less_than(index, diag_num * stride)
    )
    return select(on_diagonal, diag_val, drawn)


def exponential(x: Term, lam: float) -> Term:
    require(lam > 0, f"the rate must be positive, found {lam}")
    return pd.log1p(-uniform_like(x)) * (-1 / lam)


def sampled_columns(x: Term, low: float, high: float, seed: int) -> Term:
    """The legacy `sampling_id`: the first column at which a row's running sum passes a uniform number."""
    expect_rank(x.tensor_type, 2)
    require(low < high, f"min must be below max, found {low} and {high}")
    bar = pd.uniform([dim(x, 0), 1], low, high, dtype=x.dtype, seed=seed)
    passed = pd.cumsum(cast(pd.greater_than(pd.cumsum(x, 1), bar), "int64"), 1)
    return pd.minimum(pd.sum(cast(pd.equal(passed, 0), "int64"), [1]), dim(x, 1) - 1)


def dropout_along(
    x: Term,
    seed_tensor: Term | None,
    p: Scalar,
    axes: Sequence[int],
    *,
    is_test: bool,
    mode: str,
    seed: int,
    fix_seed: bool,
) -> tuple[Term, Term | None]:
    """The legacy `dropout_nd`, whose mask varies only along `axes`."""
    expect_choice(mode, ("upscale_in_train", "downgrade_in_infer"), "the implementation")
    if is_test:
        return x if mode == "upscale_in_train" else x * (1 - as_tensor(p, x.dtype)), None
    varying = {axis_index(axis, x.rank) for axis in axes}
    shape = [size if axis in varying else 1 for axis, size in enumerate(dims(x))]
    factor, mask = emit(
        "dropout", filled(shape, 1, x.dtype), seed_tensor, p, mode=mode, seed=seed, fix_seed=fix_seed
    )
    return x * factor, mask
