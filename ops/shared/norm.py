"""Local response normalization, which Paddle 3 dropped."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_choice, expect_rank


@shared_formula("lrn")
def lrn(op: LegacyView) -> dict[str, Term]:
    """Divide X by a power of MidOut, which sums the squares of neighbouring channels."""
    x, n = op.input("X"), op.attr("n")
    expect_rank(x.tensor_type, 4, "X")
    expect_choice(op.attr("data_format"), ("NCHW", "NHWC", "AnyLayout"), "data_format")
    require(n > 0 and n % 2, f"n must be positive and odd, found {n}")
    axis = 3 if op.attr("data_format") == "NHWC" else 1
    window = [n if at == axis else 1 for at in (1, 2, 3)]
    average = pd.pool3d(
        pd.unsqueeze(x * x, [1]),
        kernel_size=window,
        paddings=[size // 2 for size in window],
        pooling_type="avg",
        exclusive=False,
    )
    middle = pd.scale(pd.squeeze(average, [1]), op.attr("alpha") * n, bias=op.attr("k"))
    return {"MidOut": middle, "Out": x * pd.pow(middle, y=-op.attr("beta"))}
