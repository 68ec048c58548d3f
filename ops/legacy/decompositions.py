"""Singular values, eigenvalues and QR."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("svd", "qr", "eig", "eigh", "eigvals")
def same_names(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, emit(op.type, op.input("X"), **settings(op)), strict=True))


@legacy_kernel("eigvalsh")
def eigvalsh(op: Call) -> Outputs:
    values, vectors = emit("eigvalsh", op.input("X"), uplo=op.attr("UPLO"), is_test=op.attr("is_test"))
    return {"Eigenvalues": values, "Eigenvectors": vectors}
