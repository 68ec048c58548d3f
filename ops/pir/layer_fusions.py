"""Several layers in one op, as Paddle's inference passes write them."""

from functools import reduce
from typing import Any

from pirtool.ops.core.algebra import dim, dims, size_product
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.ops.numerics.pieces import part
from pirtool.ops.pir.fused import FUNCTIONS

_PADDING = 4
_ARITHMETIC = {"elementwise_add": pd.add, "elementwise_mul": pd.multiply}


@composite("fc", "gemm_epilogue")
def fc(
    x: Term,
    w: Term,
    bias: Term | None,
    *,
    in_num_col_dims: int = 1,
    activation_type: str = "relu",
    padding_weights: bool = False,
) -> Term:
    expect_rank(w.tensor_type, 2, "the weight")
    require(
        0 < in_num_col_dims < x.rank,
        f"the rows must take from 1 to {x.rank - 1} axes, found {in_num_col_dims}",
    )
    if activation_type not in ("", "relu", "gelu"):
        raise Unsupported(f"attribute 'activation_type' is not supported as {activation_type!r}")
    for axis in range(2 if padding_weights else 0):
        w = part(w, axis, 0, dim(w, axis) - _PADDING)
    rows = (
        x
        if in_num_col_dims == x.rank - 1
        else pd.flatten(x, start_axis=in_num_col_dims, stop_axis=x.rank - 1)
    )
    out = pd.matmul(rows, w) if bias is None else pd.matmul(rows, w) + pd.flatten(bias)
    return FUNCTIONS[activation_type](out, 1.0) if activation_type else out


@composite("fusion_repeated_fc_relu")
def repeated_fc_relu(x: Term, weights: list[Term], biases: list[Term]) -> tuple[list[Term], Term]:
    require(len(weights) == len(biases) > 0, "each layer needs a weight and a bias")
    layers = [x]
    for weight, bias in zip(weights, biases, strict=True):
        layers.append(fc(layers[-1], weight, bias))
    return layers[1:-1], layers[-1]


@composite("fusion_squared_mat_sub")
def squared_mat_sub(x: Term, y: Term, *, scalar: float) -> tuple[Term, ...]:
    squares = pd.square(x), pd.square(y), pd.square(pd.matmul(x, y))
    return *squares, (squares[2] - pd.matmul(*squares[:2])) * scalar


@composite("fusion_transpose_flatten_concat")
def transpose_flatten_concat(
    xs: list[Term], *, trans_axis: list[int], flatten_axis: int, concat_axis: int
) -> Term:
    def matrix(x: Term) -> Term:
        sizes = dims(x)
        return pd.reshape(x, [size_product(sizes[:flatten_axis]), size_product(sizes[flatten_axis:])])

    return pd.concat([matrix(pd.transpose(x, perm=trans_axis)) for x in xs], concat_axis)


@composite("skip_layernorm")
def skip_layernorm(x: Term, y: Term, scale: Term, bias: Term, *, epsilon: float, **_: Any) -> Term:
    return pd.layer_norm(x + y, scale, bias, epsilon=epsilon, begin_norm_axis=x.rank - 1)


@composite("fused_embedding_eltwise_layernorm")
def embedding_layernorm(
    ids: list[Term], tables: list[Term], bias: Term, scale: Term, *, epsilon: float
) -> Term:
    require(len(ids) == len(tables) > 0, "each list of ids needs a table")
    rows = [pd.embedding(pd.reshape(i, dims(i)[:2]), table) for i, table in zip(ids, tables, strict=True)]
    return pd.layer_norm(reduce(pd.add, rows), scale, bias, epsilon=epsilon, begin_norm_axis=2)


@composite("fused_fc_elementwise_layernorm")
def fc_layernorm(
    x: Term,
    w: Term,
    y: Term,
    bias: Term | None,
    *affine: Term | None,
    x_num_col_dims: int,
    activation_type: str,
    **norm: Any,
) -> Term:
    return pd.layer_norm(
        fc(x, w, bias, in_num_col_dims=x_num_col_dims, activation_type=activation_type) + y, *affine, **norm
    )


@composite("fused_elemwise_activation")
def elemwise_activation(
    x: Term, y: Term, *, functor_list: list[str], axis: int, scale: float, save_intermediate_out: bool
) -> tuple[Term, Term | None]:
    """The list names the outer function first: [f, add] is f(x + y), and [add, f] is x + f(y)."""
    outer, inner = functor_list if len(functor_list) == 2 else ("", "")
    if outer in _ARITHMETIC and inner in FUNCTIONS:
        between = FUNCTIONS[inner](y, scale)
        out = _ARITHMETIC[outer](*aligned(x, between, axis))
    elif inner in _ARITHMETIC and outer in FUNCTIONS:
        between = _ARITHMETIC[inner](*aligned(x, y, axis))
        out = FUNCTIONS[outer](between, scale)
    else:
        raise Invalid(
            f"functor_list must be one of {', '.join(_ARITHMETIC)} and an activation, found {functor_list}"
        )
    return out, between if save_intermediate_out else None
