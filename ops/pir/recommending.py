"""The layers of click-through and tree-based recommendation models."""

from pirtool.ops.core.algebra import cast, dim
from pirtool.ops.core.errors import require
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite, no_gradient
from pirtool.ops.core.shapes import expect_choice, expect_rank, merge_shapes
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.pieces import part

_FIRST_CHILD = 3
"""A row of a tree's table holds the node's item, layer and parent, and then its children."""


def _columns(matrices: list[Term], start_index: int, length: int) -> list[Term]:
    require(matrices, "there must be at least one input")
    for x in matrices:
        expect_rank(x.tensor_type, 2)
        width = merge_shapes(x.shape, matrices[0].shape)[1]
        fits = width is None or (-width <= start_index < width and start_index % width + length <= width)
        require(fits, f"start_index {start_index} and length {length} do not fit {x.type}")
    columns = dim(matrices[0], 1)
    start = start_index if start_index >= 0 else columns + start_index
    return [part(x, 1, start, columns if length < 0 else start + length) for x in matrices]


@composite("partial_concat")
def partial_concat(x: list[Term], **span: int) -> Term:
    return pd.concat(_columns(x, **span), 1)


@composite("partial_sum")
def partial_sum(x: list[Term], **span: int) -> Term:
    return pd.add_n(_columns(x, **span))


@composite("cvm")
def cvm(x: Term, counts: Term, *, use_cvm: bool) -> Term:
    """The first two columns count the shows and the clicks."""
    expect_rank(x.tensor_type, 2)
    require((x.shape[1] or 2) >= 2, f"x must have at least 2 columns, found {x.type}")
    rest = part(x, 1, 2, dim(x, 1))
    if not use_cvm:
        return rest
    shows, clicks = (pd.log(part(x, 1, column, column + 1) + 1.0) for column in (0, 1))
    return pd.concat([shows, clicks - shows, rest], 1)


@composite("tdm_child")
def tdm_child(x: Term, tree_info: Term, *, child_nums: int, dtype: str) -> tuple[Term, Term]:
    """Each node's children, and which of them are items. Node 0 is padding."""

    def rows(nodes: Term) -> Term:
        return pd.gather_nd(tree_info, pd.unsqueeze(nodes, [nodes.rank]))

    expect_rank(tree_info.tensor_type, 2, "tree_info")
    expect_choice(dtype, ("int32", "int64"), "dtype")
    end = _FIRST_CHILD + child_nums
    require(
        _FIRST_CHILD < end <= (tree_info.shape[1] or end),
        f"child_nums {child_nums} does not fit {tree_info.type}",
    )
    children = part(rows(x), x.rank, _FIRST_CHILD, end)
    has_children = pd.logical_and(
        cast(pd.unsqueeze(x, [x.rank]), "bool"), cast(part(children, x.rank, 0, 1), "bool")
    )
    is_item = pd.logical_and(cast(item(rows(children), 0, x.rank + 1), "bool"), has_children)
    return cast(children, dtype) * cast(has_children, dtype), cast(is_item, dtype)


no_gradient("tdm_child")
