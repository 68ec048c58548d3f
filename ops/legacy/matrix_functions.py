"""Powers, ranks and determinants of matrices, chains of products, and limits on a weight's norm."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("matrix_power", "renorm", "spectral_norm")
def in_the_same_order(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs), **settings(op))


@legacy_kernel("matrix_rank")
def matrix_rank(op: Call) -> Term:
    x, tolerance, attrs = op.input("X"), op.optional("TolTensor"), settings(op)
    tol = attrs.pop("tol")
    rank = pd.matrix_rank_tol(x, tolerance, **attrs) if tolerance else pd.matrix_rank(x, tol=tol, **attrs)
    return pd.cast(rank, dtype="int32")


@legacy_kernel("slogdeterminant")
def slogdeterminant(op: Call) -> Term:
    return pd.slogdet(op.input("Input"))


@legacy_kernel("multi_dot")
def multi_dot(op: Call) -> Term:
    return pd.multi_dot(op.inputs("X"))
