"""A 0 in a new shape copies a dimension in Paddle 2.6, but in Paddle 3 it is a size if the input is empty."""

from typing import Any

from pirtool.ops.core.algebra import dim, dims, size_product
from pirtool.ops.core.errors import require
from pirtool.ops.core.terms import Term, pd, simplest
from pirtool.ops.core.types import TensorType, product, to_paddle_dims
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _may_be_empty_elsewhere(op: LegacyOp, x: Term) -> bool:
    """Whether x can be empty while a size that only the run will tell is not 0."""
    return 0 in x.shape or (x.shape.count(None) > 1 and op.translator.emptiness.reaches(x))


@forward("reshape", "reshape2")
def reshape(op: LegacyOp) -> None:
    x, shape = op.input("X"), op.operand("shape")
    sizes = simplest(shape, "ints")
    if not x.tensor_type.size and not isinstance(sizes, Term) and 0 in sizes:
        copies = {axis: size for axis, size in enumerate(x.shape) if size}
        shape = [copies.get(axis, 0) if size == 0 else size for axis, size in enumerate(sizes)]
        if _may_be_empty_elsewhere(op, x):
            shape = [dim(x, at) if size == 0 and at < x.rank else size for at, size in enumerate(shape)]
    op.by_table(shape=shape)


@reverse("reshape")
def reshape_back(op: PirOp) -> Any:
    result = op.result_type()
    if isinstance(result, TensorType) and 0 in result.shape and None not in result.shape:
        return pd.full(shape=list(result.shape), value=0, dtype=result.dtype)
    return op.by_table()


@forward("flatten", "flatten2")
def flatten(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.attr("axis")
    require(0 <= axis <= x.rank, f"axis must be from 0 to {x.rank}, found {axis}")
    rows, columns = product(x.shape[:axis]), product(x.shape[axis:])
    if not x.rank:
        op.bind("Out", pd.reshape(x, [1]))
    elif rows or columns:
        op.bind("Out", pd.reshape(x, to_paddle_dims([rows, columns])))
    else:
        sizes = dims(x)
        op.bind("Out", pd.reshape(x, [size_product(sizes[:axis]), size_product(sizes[axis:])]))
