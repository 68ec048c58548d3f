"""Ops that draw random numbers."""

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


def _shape(op: Call) -> list[int]:
    """Unlike in `fill_constant`, ShapeTensor counts only when nothing else gives a shape."""
    return op.ints("ShapeTensorList", "shape") or op.ints("ShapeTensor")


@legacy_kernel("dropout")
def dropout(op: Call) -> Outputs:
    settings = {name: op.attr(name) for name in ("is_test", "seed", "fix_seed")}
    mode, p = op.attr("dropout_implementation"), op.attr("dropout_prob")
    out, mask = emit("dropout", op.input("X"), op.optional("Seed"), p, mode=mode, **settings)
    return {"Out": out, "Mask": mask}


@legacy_kernel("uniform_random")
def uniform_random(op: Call) -> Term:
    drawn = pd.uniform(
        _shape(op), op.attr("min"), op.attr("max"), dtype=op.attr("dtype"), seed=op.attr("seed")
    )
    if (count := op.attr("diag_num")) <= 0:
        return drawn
    data, stride = unwrap(drawn).copy(), op.attr("diag_step") + 1
    require(stride > 0 and (count - 1) * stride < data.size, f"the diagonal does not fit into {drawn.type}")
    data.flat[: count * stride : stride] = op.attr("diag_val")
    result: Term = wrap(data)
    return result


@legacy_kernel("gaussian_random")
def gaussian_random(op: Call) -> Term:
    return pd.gaussian(_shape(op), **{name: op.attr(name) for name in ("mean", "std", "seed", "dtype")})


@legacy_kernel("randint")
def randint(op: Call) -> Term:
    return pd.randint(_shape(op), low=op.attr("low"), high=op.attr("high"), dtype=op.attr("dtype"))
