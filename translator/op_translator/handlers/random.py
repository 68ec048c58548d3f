"""Legacy shapes have their own precedence, PIR has no diagonal, and dropout fails on low ranks."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor
from pirtool.ops.core.terms import Ints, Scalar, Term
from pirtool.ops.numerics.draws import with_diagonal
from pirtool.ops.numerics.legacy_attrs import attrs_of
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
    op.bind("Out", with_diagonal(drawn, **attrs_of(op, "diag_num diag_step diag_val")))
