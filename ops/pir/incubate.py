"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import Any

from pirtool.ops.autodiff.gradients import Cotangents, Tape
from pirtool.ops.core.errors import Invalid, Unsupported, require, warn
from pirtool.ops.core.types import Shape, show_shape
from pirtool.ops.definitions.registry import composite, no_gradient
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    dim,
    dims,
    reshape_like,
    select,
    size_product,
    sum_like,
)
from pirtool.ops.notation.pieces import part, positions
from pirtool.ops.notation.terms import Size, Term, current_emitter, emit, emitting, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import (
    broadcast,
    expect_choice,
    expect_float,
    expect_rank,
    merge_shapes,
    same_dtype,
)

# Where Paddle's kernels for the fused addition and its gradient are missing or wrong.

ADD = "elementwise_add"

_IN_PADDLE = [[name, ADD] for name in ("relu", "scale", "tanh", "gelu")] + [[ADD, "relu"], [ADD, "scale"]]
# The gradient kernel is given the shapes of X and Y but not their data, and these lists read it.
_NEED_INTERMEDIATE = [[ADD, "relu"], ["gelu", ADD]]


def paddle_fault(x: Shape, y: Shape, functors: list[str], axis: int) -> str | None:
    """Return why Paddle's kernel cannot be trusted with this op, if no unknown dimension is 1."""
    if functors not in _IN_PADDLE:
        return f"has no kernel for {functors}"
    if not _kernel_broadcasts(x, y, axis):
        return f"does not broadcast {show_shape(x)} with {show_shape(y)} correctly"
    return None


def gradient_fault(
    x: Shape, y: Shape, functors: list[str], axis: int, *, has_out: bool, is_saved: bool
) -> str | None:
    """Return why the gradient kernel cannot be trusted. `functors` are those of the forward op."""
    if functors in _NEED_INTERMEDIATE and not is_saved:
        return f"gives wrong gradients for {functors} without save_intermediate_out"
    if functors[0] in ("relu", "tanh") and not has_out:
        return f"gives wrong gradients for {functors} without Out"
    return paddle_fault(x, y, functors, axis)


def warn_of_fault(fault: str | None, suffix: str = "") -> None:
    if fault:
        warn(
            f"fused_elemwise_add_activation{suffix}: Paddle {fault}; pirtool computes what the op stands for"
        )


def always_broadcasts(x: Sequence[Hashable], y: Sequence[Hashable], axis: int, is_gradient: bool) -> bool:
    """Return whether the kernel is right whichever unknown sizes are 1. A size is an int or a symbol."""
    symbols = list({size for size in [*x, *y] if not isinstance(size, int)})

    def shape(sizes: Sequence[Hashable], guess: dict[Hashable, int | None]) -> Shape:
        return tuple(size if isinstance(size, int) else guess[size] for size in sizes)

    guesses = (dict(zip(symbols, g, strict=True)) for g in itertools.product((None, 1), repeat=len(symbols)))
    # Paddle 3 frees X before the gradient op, which then takes it for absent and gives it Out's shape.
    return all(
        _kernel_broadcasts(a, b, axis) and not (is_gradient and _is_smaller(a, b))
        for a, b in ((shape(x, guess), shape(y, guess)) for guess in guesses)
    )


def reads_freed_data(shapes_only: Sequence[object], data: Sequence[object]) -> bool:
    """Return whether the gradient op reads the data of its X or Y, which Paddle 3 frees early."""
    return any(a is b is not None for a in shapes_only for b in data)


def may_stay_fused(x: Shape, y: Shape, axis: int, is_gradient: bool = False) -> bool:
    """Return whether a fused op broadcasts correctly, taking two unknown sizes that meet for one."""
    rank = max(len(x), len(y))

    def named(shape: Shape) -> list[Hashable]:
        start = rank - len(shape) if axis == -1 or len(shape) == rank else axis
        return [f"axis {at}" if size is None else size for at, size in enumerate(shape, start)]

    return always_broadcasts(named(x), named(y), axis, is_gradient)


def _kernel_broadcasts(x: Shape, y: Shape, axis: int) -> bool:
    """Return whether the smaller operand, less its trailing 1s, matches a run of the other's sizes."""
    if len(x) < len(y):
        # It picks the larger operand by element count here, and the result's shape by rank.
        same_count = len(x) - x.count(1) == len(y) - y.count(1)
        return not same_count and _is_run(x, y, axis)
    if _is_smaller(x, y):
        return _is_run(x, y, axis)
    return x == y or _is_run(y, x, axis)


def _is_smaller(x: Shape, y: Shape) -> bool:
    return len(x) < len(y) or (len(x) == len(y) and any(m == 1 != n for m, n in zip(x, y, strict=True)))


def _is_run(small: Shape, large: Shape, axis: int) -> bool:
    start = len(large) - len(small) if axis == -1 else axis
    while small and small[-1] == 1:
        small = small[:-1]
    run = large[start : start + len(small)]
    return len(run) == len(small) and all((m == 1) == (n == 1) for m, n in zip(small, run, strict=True))


# An addition and an activation in one op, and its gradient op.
#
# `functor_list` names the outer function first: [f, add] is f(x + y), and [add, f] is x + f(y).


_FUNCTIONS: dict[str, Callable[[Term, float], Term]] = {
    "relu": lambda x, _: pd.relu(x),
    "scale": lambda x, scale: pd.scale(x, scale),
    "tanh": lambda x, _: pd.tanh(x),
    "sigmoid": lambda x, _: pd.sigmoid(x),
    "gelu": lambda x, _: pd.gelu(x, approximate=True),
}
_SLOPES_FROM_OUT: dict[str, Callable[[Term, Term], Term]] = {
    "relu": lambda g, out: select(pd.greater_than(out, 0), g, 0),
    "tanh": lambda g, out: g * (1 - out * out),
    "sigmoid": lambda g, out: g * (out * (1 - out)),
}


def check_functors(functor_list: list[str]) -> None:
    if len(functor_list) != 2 or not any({*functor_list} == {ADD, name} for name in _FUNCTIONS):
        raise Invalid(f"functor_list must be {ADD} and one of {', '.join(_FUNCTIONS)}, found {functor_list}")


def forward_functors(functor_list: list[str]) -> list[str]:
    """Return a gradient op's list without its suffixes, which Paddle 3 does not insist on."""
    functors = [name.removesuffix("_grad") for name in functor_list]
    check_functors(functors)
    return functors


def _lined_up(x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    if x.rank == y.rank > axis > 0 and x.shape != y.shape and set(y.shape[-axis:]) == {1}:
        y = pd.squeeze(y, list(range(y.rank - axis, y.rank)))  # which elementwise_add would refuse
    return aligned(x, y, axis)


@composite("fused_elemwise_add_activation")
def fused_elemwise_add_activation(
    x: Term, y: Term, *, functor_list: list[str], axis: int, scale: float, save_intermediate_out: bool
) -> tuple[Term, Term | None]:
    expect_float(x.tensor_type)
    check_functors(functor_list)
    outer, inner = functor_list
    if outer == ADD:
        intermediate = _FUNCTIONS[inner](y, scale)
        out = pd.add(*_lined_up(x, intermediate, axis))
    else:
        intermediate = pd.add(*_lined_up(x, y, axis))
        out = _FUNCTIONS[outer](intermediate, scale)
    warn_of_fault(paddle_fault(x.shape, y.shape, functor_list, axis))
    return out, intermediate if save_intermediate_out else None


@composite("fused_elemwise_add_activation_grad")
def fused_elemwise_add_activation_grad(
    x: Term | None, y: Term, out: Term | None, intermediate: Term | None, g: Term, **attrs: Any
) -> tuple[Term, Term]:
    return all_gradients(x, y, out, intermediate, g, **attrs)[:2]


def all_gradients(
    x: Term | None,
    y: Term,
    out: Term | None,
    intermediate: Term | None,
    g: Term,
    *,
    functor_list: list[str],
    axis: int,
    scale: float,
    save_intermediate_out: bool,
) -> tuple[Term, Term, Term]:
    """Return the gradients of x, of y and of the value in between. An absent x has the shape of `g`."""
    outer, inner = functors = forward_functors(functor_list)
    expect_float(g.tensor_type, "out_grad")
    same_dtype(*(term.tensor_type for term in (x, y, g) if term is not None))
    require(intermediate or not save_intermediate_out, "save_intermediate_out needs 'intermediate_out'")
    saved = intermediate if save_intermediate_out else None
    left, right = _lined_up(x or g, y, axis)
    merge_shapes(broadcast(left.shape, right.shape), g.shape, "the shapes of the sum and of its gradient")

    def summed(gradient: Term, placed: Term, operand: Term) -> Term:
        total = sum_like(gradient, placed)
        return total if placed is operand else reshape_like(total, operand)

    def the_sum() -> Term:
        require(saved or x, f"the gradient of {outer} needs X, or a saved IntermediateOut")
        return saved or pd.add(left, right)

    if outer == ADD:
        between, to_x = summed(g, right, y), g
        dy = _through(inner, between, lambda: y, saved, scale)
    else:
        between = to_x = _through(outer, g, the_sum, out, scale)
        dy = summed(between, right, y)
    has = {"has_out": out is not None, "is_saved": save_intermediate_out}
    warn_of_fault(gradient_fault((x or g).shape, y.shape, functors, axis, **has), "_grad")
    return to_x if x is None else summed(to_x, left, x), dy, between


def _through(name: str, g: Term, argument: Callable[[], Term], result: Term | None, scale: float) -> Term:
    """Return the gradient of an activation's argument, from its result where that is given and is enough."""
    if name == "scale":
        return pd.scale(g, scale)
    if name in _SLOPES_FROM_OUT:
        return _SLOPES_FROM_OUT[name](g, result or _FUNCTIONS[name](argument(), scale))
    return pulled_back(g, lambda x: _FUNCTIONS[name](x, scale), argument())


def pulled_back(g: Term, function: Callable[[Term], Term], x: Term) -> Term:
    """Return the gradient of `x`, given that of `function(x)`."""
    tape, cotangents = Tape(current_emitter()), Cotangents()
    with emitting(tape):
        result = function(x)
    cotangents.add(result, g)
    tape.sweep(cotangents, [x])
    return cotangents.sums[x]


# Several layers in one op, as Paddle's inference passes write them.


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
    return _FUNCTIONS[activation_type](out, 1.0) if activation_type else out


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
def skip_layernorm(x: Term, y: Term, scale: Term, bias: Term, *, epsilon: float, **_: object) -> Term:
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
    """Return f(x + y) for the functors [f, add], and x + f(y) for [add, f]. A product works alike."""
    outer, inner = functor_list if len(functor_list) == 2 else ("", "")
    if outer in _ARITHMETIC and inner in _FUNCTIONS:
        between = _FUNCTIONS[inner](y, scale)
        out = _ARITHMETIC[outer](*aligned(x, between, axis))
    elif inner in _ARITHMETIC and outer in _FUNCTIONS:
        between = _ARITHMETIC[inner](*aligned(x, y, axis))
        out = _FUNCTIONS[outer](between, scale)
    else:
        raise Invalid(
            f"functor_list must be one of {', '.join(_ARITHMETIC)} and an activation, found {functor_list}"
        )
    return out, between if save_intermediate_out else None


# Attention and gated activations in one op. Queries, keys and values are [batch, length, heads, depth].


_HEADS_FIRST = [0, 2, 1, 3]


@composite("swiglu")
def swiglu(x: Term, y: Term | None) -> Term:
    gate, value = (x, y) if y else emit("split_with_num", x, x.rank - 1, num=2)[0]
    return pd.silu(gate) * value


def _causal(scores: Term, lead: Size = 0) -> Term:
    """Mask the scores, so that row i sees the columns up to i + lead."""
    rows, columns = (positions(dim(scores, axis)) for axis in (-2, -1))
    is_seen = pd.less_equal(columns, pd.unsqueeze(rows + lead, [1]))
    return scores + select(is_seen, pd.full_like(is_seen, 0.0, dtype=scores.dtype), -math.inf)


def _by_head(x: Term, heads: Size) -> Term:
    """Move the heads first. Where there are too few, each serves a group of neighbours."""
    expect_rank(x.tensor_type, 4, "the queries, keys and values")
    x = pd.transpose(x, perm=_HEADS_FIRST)
    if isinstance(heads, int) and x.shape[1] == heads:
        return x
    return pd.gather(x, positions(heads) // (heads // dim(x, 1)), 1)


def _attend(
    q: Term,
    k: Term,
    v: Term,
    scale: float | None,
    mask: Term | None = None,
    lead: Size | None = None,
    dropout: float = 0.0,
) -> Term:
    """Return dot-product attention, by default scaled by the depth's root. With a lead, it is causal."""
    expect_rank(q.tensor_type, 4, "the queries")
    dtype, heads = q.dtype, dim(q, 2)
    wide = "float64" if dtype == "float64" else "float32"  # as the fused kernels add up
    q, k, v = (
        pd.transpose(cast(q, wide), perm=_HEADS_FIRST),
        *(_by_head(cast(x, wide), heads) for x in (k, v)),
    )
    scores = pd.matmul(q, k, transpose_y=True) * (
        pd.rsqrt(as_tensor(dim(q, 3), wide)) if scale is None else scale
    )
    scores = scores if mask is None else scores + cast(mask, wide)
    weights = pd.softmax(scores if lead is None else _causal(scores, lead))
    if dropout:
        weights = pd.dropout(weights, None, dropout, mode="upscale_in_train")
    return cast(pd.transpose(pd.matmul(weights, v), perm=_HEADS_FIRST), dtype)


@composite("flash_attn")
def flash_attn(
    q: Term, k: Term, v: Term, seed: Term | None, mask: Term | None, *, causal: bool, **attrs: float
) -> Term:
    """Return attention. If it is causal, the last query lines up with the last key."""
    lead = dim(k, 1) - dim(q, 1) if causal else None
    return _attend(q, k, v, None, mask, lead, 0.0 if attrs["is_test"] else attrs["dropout"])


@composite("memory_efficient_attention")
def memory_efficient_attention(
    q: Term, k: Term, v: Term, bias: Term | None, *packing: object, scale: float, **attrs: float
) -> Term:
    """Return attention. If it is causal, the first query lines up with the first key."""
    if any(packing[:4]):
        raise Unsupported(
            "operands 'cu_seqlens_q', 'cu_seqlens_k', 'causal_diagonal' and 'seqlen_k' are refused"
        )
    dropout = 0.0 if attrs["is_test"] else attrs["dropout_p"]
    return _attend(q, k, v, None if scale < 0 else scale, bias, 0 if attrs["causal"] else None, dropout)


@composite("self_dp_attention")
def self_attention(x: Term, mask: Term | None = None, *, alpha: float, head_number: int) -> Term:
    expect_rank(x.tensor_type, 5)
    fits = x.shape[2] in (3, None) and x.shape[3] in (head_number, None)
    require(fits, f"x must be [batch, length, 3, {head_number}, depth], found {x.type}")
    return _attend(item(x, 0, 2), item(x, 1, 2), item(x, 2, 2), alpha, mask)


@composite("multihead_matmul")
def multihead_matmul(
    x: Term, w: Term, bias: Term, mask: Term | None, *, alpha: float, head_number: int, **_: object
) -> Term:
    expect_rank(x.tensor_type, 3, "the input")
    batch, length, width = dims(x)
    projected = pd.matmul(x, pd.reshape(w, [width, -1])) + pd.flatten(bias)
    stacked = pd.reshape(projected, [batch, length, 3, head_number, -1])
    return pd.flatten(
        self_attention(stacked, mask, alpha=alpha, head_number=head_number), start_axis=2, stop_axis=3
    )


@composite("fused_softmax_mask")
def masked_softmax(x: Term, mask: Term) -> Term:
    return pd.softmax(x + cast(mask, x.dtype))


@composite("fused_softmax_mask_upper_triangle")
def causal_softmax(x: Term) -> Term:
    expect_rank(x.tensor_type, 4)
    return pd.softmax(_causal(x))


# The layers of click-through and tree-based recommendation models.


_FIRST_CHILD = 3
"""The column of a tree's table where a node's children start, after its item, layer and parent."""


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
    """Drop the first two columns, which count shows and clicks, or with `use_cvm` take their logarithms."""
    expect_rank(x.tensor_type, 2)
    require((x.shape[1] or 2) >= 2, f"x must have at least 2 columns, found {x.type}")
    rest = part(x, 1, 2, dim(x, 1))
    if not use_cvm:
        return rest
    shows, clicks = (pd.log(part(x, 1, column, column + 1) + 1.0) for column in (0, 1))
    return pd.concat([shows, clicks - shows, rest], 1)


@composite("tdm_child")
def tdm_child(x: Term, tree_info: Term, *, child_nums: int, dtype: str) -> tuple[Term, Term]:
    """Return each node's children, and which of them are items. Node 0 is padding."""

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
