"""Division that rounds towards zero, as C's does, in the ops that round down."""

from pirtool.ops.notation.terms import Term, pd


def truncated_remainder(x: Term, y: Term) -> Term:
    """For integers it has the sign of x. For floats it always had that of y."""
    if x.is_float:
        return pd.remainder(x, y)
    return pd.remainder(pd.abs(x), pd.abs(y)) * _sign(x)


def truncated_quotient(x: Term, y: Term) -> Term:
    return pd.floor_divide(pd.abs(x), pd.abs(y)) * _sign(x) * _sign(y)


def _sign(x: Term) -> Term:
    """1 at zero. Not every runtime has `sign` for integers."""
    return 1 - pd.cast(pd.less_than(x, 0), dtype=x.dtype) * 2
