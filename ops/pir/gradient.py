"""Paddle 3's named gradient ops. Each is a composite, and nearly all are derived from their layouts.

Code is needed only where an op is not given something that its parent needs, and no layout can find it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.autodiff.derivation import stand_in
from pirtool.ops.autodiff.named import NamedOp
from pirtool.ops.autodiff.pruning import pruned
from pirtool.ops.autodiff.recovery import matrix_with_eigenvectors, parent_attrs
from pirtool.ops.autodiff.scans import ScanningTape
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import COMPLEX, Array, TensorType, compatible
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.layouts import forward_op_of
from pirtool.ops.definitions.registry import composite, infer, kernel, op_def
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.formulas.matrix_stacks import adjoint
from pirtool.ops.formulas.special_values import count_of_extremes
from pirtool.ops.inference.infermeta import TYPES_ONLY
from pirtool.ops.lod.offsets import part
from pirtool.ops.notation.algebra import cast, constant, dim, dims, reshape_like, sum_like, zeros_like
from pirtool.ops.notation.terms import Term, current_emitter, emit, pd
from pirtool.ops.symbols.shapes import expect_float, expect_rank

Rule: TypeAlias = Callable[[NamedOp], Any]
"""Returns the op's results, or else None once it has given the op what its layout cannot find."""

_RULES: dict[str, Rule] = {}


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update({f"pd_op.{name}_grad": rule for name in names})
        return rule

    return register


def _composite(name: str, *operands: Any, **attrs: Any) -> tuple[Any, ...]:
    """Return a named op's results, without the ops of its parent that they do not need."""

    def results() -> tuple[Any, ...]:
        op = NamedOp(name, operands, attrs)
        found = _RULES[name](op) if name in _RULES else None
        return op.results() if found is None else found if isinstance(found, tuple) else (found,)

    if name == "pd_op.rnn_grad":  # its loops cannot be pruned
        return NamedOp(name, operands, attrs).results(ScanningTape)
    return results() if current_emitter() is TYPES_ONLY else pruned(results)


for _name in tables.family_table("gradient"):
    if "." in _name:
        composite(_name)(partial(_composite, _name))


# Movements that are simply undone


@_rule("reshape", "flatten", "squeeze", "unsqueeze")
def _reshaped(op: NamedOp) -> Term:
    return reshape_like(op["out_grad"], op["x"])


@_rule("reshape_double")
def _reshaped_again(op: NamedOp) -> Term:
    return reshape_like(op["grad_x_grad"], op["grad_out"])


@_rule("transpose")
def _transposed(op: NamedOp) -> Term:
    rank, perm = op["out_grad"].rank, op.attrs["perm"]
    axes = [axis + rank if axis < 0 else axis for axis in perm]
    if sorted(axes) != list(range(rank)):
        raise Invalid(f"perm must name each of {rank} axes once, found {perm}")
    return pd.transpose(op["out_grad"], perm=[axes.index(axis) for axis in range(rank)])


@_rule("split")
def _joined(op: NamedOp) -> Term:
    return pd.concat(op["out_grad"], op["axis"])


@_rule("unstack")
def _stacked(op: NamedOp) -> Term:
    return pd.stack(op["out_grad"], axis=op.attrs["axis"])


@_rule("pixel_shuffle")
def _unshuffled(op: NamedOp) -> Term:
    factor, layout = op.attrs["upscale_factor"], op.attrs["data_format"]
    return pd.pixel_unshuffle(op["out_grad"], downscale_factor=factor, data_format=layout)


@_rule("pixel_unshuffle")
def _shuffled(op: NamedOp) -> Term:
    factor, layout = op.attrs["downscale_factor"], op.attrs["data_format"]
    return pd.pixel_shuffle(op["out_grad"], upscale_factor=factor, data_format=layout)


@_rule("set_value")
def _copied(op: NamedOp) -> Term:
    return pd.assign(op["out_grad"])


# Ops that do not follow from the gradient rule of their parent


@_rule("gumbel_softmax", "fused_softmax_mask")
def _of_a_softmax(op: NamedOp) -> Term:
    return pd.softmax_grad(op["out"], op["out_grad"], axis=op.attrs.get("axis", -1))


@_rule("fused_softmax_mask_upper_triangle")
def _of_a_causal_softmax(op: NamedOp) -> Term:
    return pd.softmax_grad(op["Out"], op["Out_grad"], axis=-1)


@_rule("p_norm", "dist")
def _to_each_extreme(op: NamedOp) -> None:
    is_distance = "y" in op.operands
    if math.isinf(order := op.attrs["p" if is_distance else "porder"]):
        x = op["x"] - op["y"] if is_distance else op["x"]
        axes = [] if is_distance or op.attrs["asvector"] else [op.attrs["axis"]]
        op.operands["out_grad"] *= count_of_extremes(x, order, axes, op["out_grad"])


@_rule("cvm")
def _counts(op: NamedOp) -> Term:
    """As in Paddle, the two columns of counts take the place of a gradient."""
    g = op["out_grad"]
    return pd.concat([op["cvm"], part(g, 2, axis=1) if op.attrs["use_cvm"] else g], 1)


# From the cotangent, x and y. As in the forward op, each quotient is cut towards zero.
_ON_INTEGERS: dict[str, Callable[[Term, Term, Term], tuple[Term, Term]]] = {
    "pd_op.add_grad": lambda g, x, y: (g, g),
    "pd_op.subtract_grad": lambda g, x, y: (g, -g),
    "pd_op.multiply_grad": lambda g, x, y: (g * y, g * x),
    "pd_op.divide_grad": lambda g, x, y: (g / y, -(g * (x / y)) / y),
}


@_rule("add", "subtract", "multiply", "divide")
def _of_integers(op: NamedOp) -> tuple[Term, ...] | None:
    """There is no slope on integers, but Paddle applies the usual formulas."""
    if "int" not in op["out_grad"].dtype:
        return None
    pair = aligned(op["x"], op["y"], op.attrs["axis"])
    parts = zip(_ON_INTEGERS[op.own.name](op["out_grad"], *pair), pair, (op["x"], op["y"]), strict=True)
    return tuple(reshape_like(sum_like(gradient, placed), own) for gradient, placed, own in parts)


@_rule("warpctc")
def _saved_ctc_slopes(op: NamedOp) -> Term:
    if op["logits_length"] is None:
        raise Unsupported("the logits must be padded, and have their lengths")
    expect_rank(op["warpctcgrad"].tensor_type, 3, "warpctcgrad")
    factor = pd.reshape(op["loss_grad"], [1, -1, 1])
    if op.attrs["norm_by_times"]:
        factor = factor / pd.reshape(cast(op["logits_length"], factor.dtype), [1, -1, 1])
    return reshape_like(op["warpctcgrad"] * factor, op["logits"])


@_rule("warprnnt")
def _saved_transducer_slopes(op: NamedOp) -> Term:
    return reshape_like(op["warprnntgrad"] * pd.reshape(op["loss_grad"], [-1, 1, 1, 1]), op["input"])


@_rule("eigh")
def _of_both_triangles(op: NamedOp) -> Term:
    """The op is not told which triangle was read. As in Paddle, the two share the gradient."""
    op.recovered["x"] = matrix_with_eigenvectors(op["out_v"])
    lower: Term = op.results()[0]
    return (lower + adjoint(lower)) * 0.5


# Operands of the parent that follow from the op's own


@_rule("sum", "mean", "max", "min")
def _all_axes(op: NamedOp) -> None:
    if op.attrs["reduce_all"]:
        op.recovered["axis"] = []


@_rule("amax", "amin")
def _all_axes_by_attribute(op: NamedOp) -> None:
    if op.attrs["reduce_all"]:
        op.attrs["axis"] = []


@_rule("crop")
def _cropped_shape(op: NamedOp) -> None:
    op.recovered["shape"] = dims(op["out_grad"])


@_rule("send_u_recv", "send_ue_recv")
def _receivers(op: NamedOp) -> None:
    op.recovered["out_size"] = [dim(op["out_grad"], 0)]


@_rule("dropout")
def _mask(op: NamedOp) -> None:
    require(op.attrs["is_test"] or op["mask"] is not None, "operand 'mask' is missing")


@_rule("flash_attn", "memory_efficient_attention")
def _without_dropout(op: NamedOp) -> None:
    if rate := op.attrs.get("dropout") or op.attrs.get("dropout_p"):
        raise Unsupported(f"the dropout must be 0, found {rate:g}: the op is not given the mask")
    op.attrs["is_test"] = True


@_rule("shuffle_batch")
def _any_seed(op: NamedOp) -> None:
    op.recovered |= {"seed": constant(1, "int64", [1]), "x": stand_in(op["out_grad"])}


@_rule("fused_elemwise_activation")
def _forward_functors(op: NamedOp) -> None:
    op.attrs = parent_attrs("fused_elemwise_activation", op.attrs)


@_rule("selu")
def _side_of_zero(op: NamedOp) -> None:
    if op.attrs["alpha"] < 0 or op.attrs["scale"] <= 0:
        raise Unsupported("scale must be positive and alpha not negative, or out hides the sign of x")


@_rule("bilinear")
def _row_bias(op: NamedOp) -> None:
    op.recovered["bias"] = stand_in(pd.sum(op["out_grad"], [0], keepdim=True))


@_rule("instance_norm")
def _channel_bias(op: NamedOp) -> None:
    """Paddle 3.0 does not hand the bias on, and gives its gradient all the same."""
    if op["bias"] is None:
        op.recovered["bias"] = pd.expand(constant(0, (op["scale"] or op["x"]).dtype), [dim(op["x"], 1)])


@_rule("fill_diagonal_tensor")
def _diagonal(op: NamedOp) -> None:
    plane = {"offset": op.attrs["offset"], "axis1": op.attrs["dim1"], "axis2": op.attrs["dim2"]}
    op.recovered["y"] = stand_in(pd.diagonal(op["out_grad"], **plane))


@_rule("real", "imag")
def _complex_whole(op: NamedOp) -> None:
    op.recovered["x"] = stand_in(pd.complex(op["out_grad"], op["out_grad"]))


@_rule("fft_c2r")
def _half_spectrum(op: NamedOp) -> None:
    how = {"axes": op.attrs["axes"], "normalization": "backward", "forward": True, "onesided": True}
    op.recovered["x"] = stand_in(pd.fft_r2c(op["out_grad"], **how))
    op.attrs["last_dim_size"] = op["out_grad"].shape[op.attrs["axes"][-1]] or op.attrs["last_dim_size"]


@_rule("eigvalsh")
def _same_eigenvectors(op: NamedOp) -> None:
    op.recovered["x"] = matrix_with_eigenvectors(op["eigenvectors"])


@_rule("eig")
def _complex_matrix(op: NamedOp) -> None:
    """The op is not told whether x was real. As in Paddle, its result is complex."""
    op.recovered["x"] = stand_in(op["out_v"])


# Higher orders


@_rule("abs_double")
def _magnitude(op: NamedOp) -> None:
    op.recovered["out_grad"] = stand_in(pd.abs(op["x"]))


@_rule("sqrt_double")
def _before_sqrt(op: NamedOp) -> None:
    op.recovered["out_grad"] = op["grad_x"] * conjugated(op["out"]) * 2.0


@_rule("rsqrt_double")
def _before_rsqrt(op: NamedOp) -> None:
    op.recovered["out_grad"] = op["grad_x"] / conjugated(op["out"] * op["out"] * op["out"]) * -2.0


@_rule("pad_double", "pad3d_double", "pool2d_double")
def _like_the_result(op: NamedOp) -> None:
    forward = op_def(forward_op_of(op.own.name)).signature
    settings = (op[port.name] for port in forward.operands[1:])
    (out,) = emit(forward.name, op.operands.get("x") or op["grad_x_grad"], *settings, **op.attrs)
    op.recovered |= {"out": out, "out_grad": stand_in(out)}


@_rule("cos_double", "sin_double")
def _double_from_x(op: NamedOp) -> tuple[Term | None, Term]:
    """Without `grad_out` Paddle gives no `x_grad`, rather than zeros."""
    x_grad, grad_out_grad = op.results()
    return x_grad if op["grad_out"] else None, grad_out_grad


@_rule("cos_triple", "sin_triple")
def _absent_as_zeros(op: NamedOp) -> None:
    for name in ("grad_out_forward", "grad_x_grad_forward"):
        op.operands[name] = op[name] or zeros_like(op["x"])


# These three also have kernels, written from the closed forms, which the composites can be held against.


@infer("cos_double_grad", "sin_double_grad", "tanh_double_grad")
def infer_double_grad(
    x: TensorType, grad_out: TensorType | None, grad_x_grad: TensorType
) -> tuple[TensorType | None, TensorType]:
    if x.dtype in COMPLEX:
        raise Unsupported(f"the operands must be real, found {x}")
    expect_float(x)
    plain = TensorType(x.dtype, x.shape)
    for name, operand in (("grad_out", grad_out), ("grad_x_grad", grad_x_grad)):
        if operand is not None and not compatible(plain, TensorType(operand.dtype, operand.shape)):
            raise Invalid(f"'{name}' must be {plain}, found {operand}")
    return None if grad_out is None else plain, plain


@kernel("cos_double_grad")
def cos_double_grad(x: Array, grad_out: Array | None, grad_x_grad: Array) -> tuple[Array | None, Array]:
    return None if grad_out is None else -np.cos(x) * grad_out * grad_x_grad, -np.sin(x) * grad_x_grad


@kernel("sin_double_grad")
def sin_double_grad(x: Array, grad_out: Array | None, grad_x_grad: Array) -> tuple[Array | None, Array]:
    return None if grad_out is None else -np.sin(x) * grad_out * grad_x_grad, np.cos(x) * grad_x_grad


@kernel("tanh_double_grad")
def tanh_double_grad(out: Array, grad_out: Array, grad_x_grad: Array) -> tuple[Array, Array]:
    return -(out + out) * grad_out * grad_x_grad, (np.ones_like(out) - out * out) * grad_x_grad
