"""The arithmetic of legacy ops that Paddle 3 dropped, which their kernels and translations share."""

from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim
from pirtool.ops.notation.terms import Term, pd


def local_response_norm(x: Term, n: int, k: float, alpha: float, beta: float, axis: int) -> tuple[Term, Term]:
    """The result, and the sum that it is divided by a power of. The channels are on `axis`."""
    window = [n if at == axis else 1 for at in (1, 2, 3)]
    average = pd.pool3d(
        pd.unsqueeze(x * x, [1]),
        kernel_size=window,
        paddings=[size // 2 for size in window],
        pooling_type="avg",
        exclusive=False,
    )
    middle = pd.scale(pd.squeeze(average, [1]), alpha * n, bias=k)
    return x * pd.pow(middle, y=-beta), middle


def boxes_or_minus_one(found: Term) -> Term:
    """[[-1]] in place of no boxes. It needs no branch, which few runtimes have."""
    rows = as_tensor(dim(found, 0), "int64")
    is_empty = cast(pd.equal(rows, 0), "int64")
    padded = pd.concat([found, constant(-1, found.dtype, [1, 6])], 0)
    return pd.slice(padded, [0, 0], [rows + is_empty, 6 - is_empty * 5], axes=[0, 1], infer_flags=[-1, -1])


def counts_or_one(found: Term, counts: Term) -> Term:
    """The boxes of each image. Where there are none at all, the row that stands in is one sequence."""
    is_empty = cast(pd.equal(as_tensor(dim(found, 0), "int64"), 0), "int64")
    both = pd.concat([constant(1, "int32", [1]), counts], 0)
    end = (1 - is_empty) * as_tensor(dim(counts, 0), "int64") + 1
    return pd.slice(both, [1 - is_empty], [end], axes=[0], infer_flags=[-1])
