"""Random numbers and dropout, as in `paddle.tensor.random`."""

from pirtool.ops.core.types import to_float32
from pirtool.ops.formulas.draws import DOWNGRADE, with_diagonal
from pirtool.ops.notation.algebra import as_tensor
from pirtool.ops.notation.terms import Ints, Scalar, Term
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.shared.random import dropout_along
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Legacy shapes have their own precedence, PIR has no diagonal, and dropout fails on low ranks.


def _kernel_fails(x: Term, is_test: bool, mode: str) -> bool:
    """Return whether Paddle's dropout fails on `x`.

    To scale at inference, Paddle views the input as a matrix, which needs rank 2.
    """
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
def dropout_back(op: PirOp) -> Term | tuple[Term, ...]:
    x, _, p = op.operands()
    return _downgraded(x, p) if _kernel_fails(x, op.attrs["is_test"], op.attrs["mode"]) else op.by_table()


@forward("dropout_nd")
def dropout_nd(op: LegacyOp) -> None:
    out, mask = dropout_along(op, op.first_given("dropout_prob"))
    op.bind("Out", out)
    op.bind("Mask", mask)


def _shape(op: LegacyOp) -> Ints:
    """Return the shape to draw.

    Unlike in `fill_constant`, ShapeTensor counts only if nothing else is given.
    """
    whole = op.optional("ShapeTensor")
    shape: Ints = op.first_given("ShapeTensorList", "shape") or whole or []
    return shape


@forward("gaussian_random", "randint")
def draw(op: LegacyOp) -> None:
    op.by_table(shape=_shape(op))


@reverse("uniform", "gaussian", "randint")
def draw_back(op: PirOp) -> tuple[Term, ...]:
    results = op.by_table()
    if (written := op.writer.block.ops[-1]).inputs.get("ShapeTensor"):
        written.attrs["shape"] = []
    return results


@forward("uniform_random")
def uniform_random(op: LegacyOp) -> None:
    (drawn,) = op.by_table(shape=_shape(op))
    op.bind("Out", with_diagonal(drawn, **attrs_of(op, "diag_num diag_step diag_val")))


# Paddle 2.6 always truncates a Gaussian at two deviations.


def _legacy_bounds(mean: float, std: float) -> dict[str, float]:
    return {"a": to_float32(mean - 2 * std), "b": to_float32(mean + 2 * std)}


@forward("truncated_gaussian_random")
def truncated_gaussian(op: LegacyOp) -> None:
    op.by_table(**_legacy_bounds(op.attr("mean"), op.attr("std")))


@reverse("truncated_gaussian_random")
def truncated_gaussian_back(op: PirOp) -> tuple[Term, ...]:
    is_usual = _legacy_bounds(op.attrs["mean"], op.attrs["std"]).items() <= op.attrs.items()
    return op.by_table(a=None, b=None) if is_usual else op.decomposed()
