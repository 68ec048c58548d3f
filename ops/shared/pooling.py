"""Spatial pyramid pooling, which Paddle 3 dropped."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_rank, known_ints


@shared_formula("spp")
def spp(op: LegacyView) -> Term:
    """Return the image pooled to 1, 4, 16 and so on bins, all in one row."""
    x, pyramid_height, pooling_type = op.input("X"), op.attr("pyramid_height"), op.attr("pooling_type")
    expect_rank(x.tensor_type, 4)
    require(0 < pyramid_height < 16, f"pyramid_height must be from 1 to 15, found {pyramid_height}")
    sizes, levels = known_ints(x.shape[2:], "the height and the width"), []
    for bins in (2**level for level in range(pyramid_height)):
        window = [-(-size // bins) for size in sizes]
        paddings = [(side * bins - size + 1) // 2 for side, size in zip(window, sizes, strict=True)]
        pooled = pd.pool2d(x, window, strides=window, paddings=paddings, pooling_type=pooling_type)
        levels.append(pd.flatten(part(part(pooled, 2, 0, bins), 3, 0, bins), start_axis=1, stop_axis=3))
    return pd.concat(levels, 1)
