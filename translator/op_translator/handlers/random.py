"""Legacy shapes have their own precedence, PIR has no diagonal, and dropout fails on low ranks."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor, reshape_like, select
from pirtool.ops.core.errors import require
from pirtool.ops.core.terms import Ints, Scalar, Term, pd
from pirtool.ops.pir.random import DOWNGRADE
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _kernel_fails(x: Term, is_test: bool, mode: str) -> bool:
    """To scale at inference, Paddle views the input as a matrix, which needs rank 2."""
    return is_test and mode == DOWNGRADE and x.rank < 2


def _downgraded(x: Term, p: Scalar) -> Term:
    return x * (1.0 - (as_tensor(p, x.dtype) if isinstance(p, Term) else p))


@forward("dropout")
def dropout(op: LegacyOp) -> None:
    x = op.input("X")
    if _kernel_fails(x, op.attr("is_test"), op.attr("dropout_implementation")):
        op.bind("Out", _downgraded(x, op.operand("p")))
    else:
        op.by_table()


@reverse("dropout")
def dropout_back(op: PirOp) -> Any:
    x, _, p = op.operands()
    return _downgraded(x, p) if _kernel_fails(x, op.attrs["is_test"], op.attrs["mode"]) else op.by_table()


def _shape(op: LegacyOp) -> Ints:
    """ShapeTensor loses even to the attribute, unless that is empty."""
    whole = op.optional("ShapeTensor")
    shape: Ints = op.first_given("ShapeTensorList", "shape") or whole or []
    return shape


@forward("gaussian_random", "randint")
def draw(op: LegacyOp) -> None:
    op.by_table(shape=_shape(op))


@reverse("uniform", "gaussian", "randint")
def draw_back(op: PirOp) -> Any:
    results = op.by_table()
    if (written := op.writer.block.ops[-1]).inputs.get("ShapeTensor"):
        written.attrs["shape"] = []
    return results


@forward("uniform_random")
def uniform_random(op: LegacyOp) -> None:
    (drawn,) = op.by_table(shape=_shape(op))
    if (count := op.attr("diag_num")) <= 0:
        return
    stride, size = op.attr("diag_step") + 1, drawn.tensor_type.size
    fits = stride > 0 and (size is None or (count - 1) * stride < size)
    require(fits, f"the diagonal does not fit into {drawn.type}")
    index = reshape_like(pd.arange(0, pd.numel(drawn), 1, dtype="int64"), drawn)
    on_diagonal = pd.logical_and(
        pd.equal(pd.remainder(index, stride), 0), pd.less_than(index, count * stride)
    )
    op.bind("Out", select(on_diagonal, op.attr("diag_val"), drawn))
