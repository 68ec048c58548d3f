"""The fused layers of language models, as in `paddle.incubate.nn.functional`, and top-p sampling."""

from typing import TypeAlias

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.definitions.registry import composite, op_def
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, select
from pirtool.ops.notation.pieces import looked_up, part, positions
from pirtool.ops.notation.terms import Term, emit, expand, pd
from pirtool.ops.symbols.shapes import expect_float, expect_rank, merge_shapes

Results: TypeAlias = tuple[Term | None, ...]

_MAX_EPSILON = 1e-3  # that Paddle's `layer_norm` takes


def _precise(x: Term) -> Term:
    """As in Paddle's kernels, half precision is computed in float32."""
    expect_float(x.tensor_type)
    return x if x.dtype == "float64" else cast(x, "float32")


def _plus(x: Term, other: Term | None) -> Term:
    return x if other is None else x + cast(other, x.dtype)


def _refuse_quantized(x: Term, quant_scale: float, *scales: Term | None) -> None:
    if quant_scale > 0:
        raise Unsupported(f"attribute 'quant_scale' must not be positive, found {quant_scale:g}")
    if not x.is_float or any(scales):
        raise Unsupported("an input that is quantised, shifted or smoothed is not supported")


def _halves(x: Term) -> tuple[Term, Term]:
    require(not (x.shape[-1] or 0) % 2, f"the last dimension must be even, found {x.type}")
    first, second = emit("split_with_num", x, x.rank - 1, num=2)[0]
    return first, second


# Rotary position embedding.


@composite("fused_rotary_position_embedding")
def rotary_embedding(
    q: Term,
    k: Term | None,
    v: Term | None,
    sin: Term | None,
    cos: Term | None,
    position_ids: Term | None,
    *,
    use_neox_rotary_style: bool,
    time_major: bool,
    rotary_emb_base: float,
) -> Results:
    """Turn pairs of channels by an angle for each step. In Paddle, "neox" pairs the neighbours."""
    expect_rank(q.tensor_type, 4, "q")
    require((sin is None) == (cos is None), "sin and cos must be given together")
    if position_ids is None:
        steps = pd.unsqueeze(positions(dim(q, 0 if time_major else 1)), [0])
    else:
        expect_rank(position_ids.tensor_type, 2, "position_ids")
        steps = position_ids
    steps = pd.transpose(steps, perm=[1, 0]) if time_major else steps
    if sin is None or cos is None:
        angles = _angles(steps, _precise(q), rotary_emb_base)
        tables = [pd.sin(angles), pd.cos(angles)]
    else:
        tables = [looked_up(pd.reshape(_precise(table), [-1, dim(q, 3)]), steps) for table in (sin, cos)]
    sines, cosines = (pd.unsqueeze(table, [2]) for table in tables)

    def turned(x: Term) -> Term:
        expect_rank(x.tensor_type, 4)
        wide = _precise(x)
        return cast(wide * cosines + _partners(wide, use_neox_rotary_style) * sines, x.dtype)

    return tuple(x and turned(x) for x in (q, k, v))


def _angles(steps: Term, q: Term, base: float) -> Term:
    """Neighbouring channels share a frequency, whichever way they are paired."""
    exponents = cast(positions(dim(q, 3)) // 2 * 2, q.dtype) / as_tensor(dim(q, 3), q.dtype)
    return pd.unsqueeze(cast(steps, q.dtype), [2]) / pd.elementwise_pow(base, exponents)


def _partners(x: Term, are_neighbours: bool) -> Term:
    """Return (-b, a) for each pair of channels (a, b)."""
    require(not (x.shape[3] or 0) % 2, f"the last dimension must be even, found {x.type}")
    first, second = _halves(pd.reshape(x, [0, 0, 0, -1, 2]) if are_neighbours else x)
    swapped = pd.concat([-second, first], first.rank - 1)
    return pd.reshape(swapped, dims(x)) if are_neighbours else swapped


# A bias, a dropout or a residual, and then an activation or a normalization.


@composite("fused_bias_act")
def bias_act(
    x: Term, bias: Term | None, *scales: Term | None, act_method: str, quant_scale: float, **_: object
) -> Term:
    _refuse_quantized(x, quant_scale, *scales)
    if act_method not in ("gelu", "geglu", "swiglu"):
        raise Unsupported(f"attribute 'act_method' is not supported as {act_method!r}")
    total = _plus(_precise(x), bias)
    if act_method == "gelu":
        return cast(pd.gelu(total), x.dtype)
    gate, value = _halves(total)
    return cast((pd.gelu(gate) if act_method == "geglu" else pd.silu(gate)) * value, x.dtype)


@composite("fused_dropout_add")
def dropout_add(
    x: Term, y: Term, seeds: Term | None, *, p: float, is_test: bool, mode: str, seed: int, fix_seed: bool
) -> Term:
    merge_shapes(x.shape, y.shape, "the shapes of x and y")
    return pd.dropout(x, seeds, p, is_test=is_test, mode=mode, seed=seed, fix_seed=fix_seed) + y


def _with_residual(x: Term, bias: Term | None, residual: Term | None, alpha: float = 1.0) -> Term:
    if residual is None:
        if bias is not None:
            raise Unsupported("a bias without a residual is not supported")
        return _precise(x)
    merge_shapes(x.shape, residual.shape, "the shapes of x and of the residual")
    return _plus(_precise(x), bias) + (_precise(residual) if alpha == 1 else _precise(residual) * alpha)


def _layer_norm(x: Term, weight: Term | None, bias: Term | None, epsilon: float, first_axis: int) -> Term:
    weight, bias = (each and cast(each, x.dtype) for each in (weight, bias))
    if epsilon > _MAX_EPSILON:
        attrs = {"epsilon": epsilon, "begin_norm_axis": first_axis}
        out: Term = expand(op_def("pd_op.layer_norm"), [x, weight, bias], attrs)[0]
        return out
    return pd.layer_norm(x, weight, bias, epsilon=epsilon, begin_norm_axis=first_axis)


@composite("fused_bias_residual_layernorm")
def residual_layer_norm(
    x: Term,
    bias: Term | None,
    residual: Term | None,
    norm_weight: Term | None,
    norm_bias: Term | None,
    *,
    epsilon: float,
    residual_alpha: float,
    begin_norm_axis: int,
    quant_scale: float,
    **_: object,
) -> Results:
    """Without a weight and a bias for it, nothing is normalised."""
    _refuse_quantized(x, quant_scale)
    total = _with_residual(x, bias, residual, residual_alpha)
    if norm_weight is None and norm_bias is None:
        return (pd.assign(cast(total, x.dtype)),)
    out = _layer_norm(total, norm_weight, norm_bias, epsilon, begin_norm_axis)
    return cast(out, x.dtype), residual and cast(total, x.dtype)


@composite("fused_rms_norm_quant")
def residual_rms_norm(
    x: Term,
    bias: Term | None,
    residual: Term | None,
    norm_weight: Term,
    norm_bias: Term | None,
    *,
    epsilon: float,
    begin_norm_axis: int,
    quant_scale: float,
    **_: object,
) -> Results:
    _refuse_quantized(x, quant_scale)
    require(0 < begin_norm_axis < x.rank, f"begin_norm_axis must be from 1 to {x.rank - 1}")
    total = _with_residual(x, bias, residual)
    rows = (
        total
        if begin_norm_axis == x.rank - 1
        else pd.flatten(total, start_axis=begin_norm_axis, stop_axis=-1)
    )
    inverse = pd.rsqrt(pd.mean(rows * rows, [begin_norm_axis], keepdim=True) + epsilon)
    out = _plus(rows * inverse * cast(norm_weight, rows.dtype), norm_bias)
    out = out if rows is total else pd.reshape(out, dims(x))
    return cast(out, x.dtype), residual and cast(total, x.dtype), pd.squeeze(inverse, [begin_norm_axis])


@composite("fused_bias_dropout_residual_layer_norm")
def dropout_layer_norm(
    x: Term,
    residual: Term,
    bias: Term | None,
    ln_scale: Term | None,
    ln_bias: Term | None,
    *,
    dropout_rate: float,
    is_test: bool,
    dropout_fix_seed: bool,
    dropout_seed: int,
    dropout_implementation: str,
    ln_epsilon: float,
) -> Results:
    settings = {"mode": dropout_implementation, "seed": dropout_seed, "fix_seed": dropout_fix_seed}
    operands = _plus(_precise(x), bias), _precise(residual), None
    total = emit("fused_dropout_add", *operands, p=dropout_rate, is_test=is_test, **settings)[0]
    return cast(_layer_norm(total, ln_scale, ln_bias, ln_epsilon, x.rank - 1), x.dtype), cast(total, x.dtype)


# Top-p sampling.


@composite("top_p_sampling")
def top_p_sampling(
    x: Term, ps: Term, threshold: Term | None, row_seeds: Term | None, *, seed: int, k: int, mode: str
) -> Results:
    """Draw for each row one of the likeliest columns that together hold its share `ps`.

    In the mode `truncated` the last of them counts only as far as it lies within that share.
    """
    expect_rank(x.tensor_type, 2)
    if row_seeds is not None:
        raise Unsupported("operand 'topp_seed' is not supported")
    chances, order = emit("argsort", _precise(x), axis=1, descending=True)
    left = pd.reshape(_precise(ps), [-1, 1]) - (pd.cumsum(chances, 1) - chances)
    is_truncated, seed = mode == "truncated", max(seed + 1, 0)
    weights = (
        pd.minimum(chances, pd.relu(left)) if is_truncated else select(pd.greater_than(left, 0), chances, 0)
    )
    if threshold is not None:
        is_likely = cast(pd.greater_equal(chances, pd.reshape(_precise(threshold), [-1, 1])), chances.dtype)
        # What falls below the threshold is dropped, or else shared evenly among the columns above it.
        spare = pd.sum(weights * (1 - is_likely), [1], keepdim=True) * float(is_truncated)
        weights = (weights + spare / pd.maximum(pd.sum(is_likely, [1], keepdim=True), 1)) * is_likely
    ranks = _drawn(weights, seed)
    chosen = cast(pd.index_sample(chances, ranks), x.dtype), pd.index_sample(order, ranks)
    return (*chosen, cast(part(chances, 1, 0, k), x.dtype), part(order, 1, 0, k)) if k > 0 else chosen


def _drawn(weights: Term, seed: int) -> Term:
    """Return a column of each row, by chances in proportion to the weights, or the first if all are 0."""
    ends = pd.cumsum(weights, 1)
    u = pd.uniform([dim(weights, 0), 1], 0.0, 1.0, dtype=weights.dtype, seed=seed)
    return pd.sum(cast(pd.less_than(ends, u * pd.max(ends, [1], keepdim=True)), "int64"), [1], keepdim=True)
