"""Inputs of its parent that a legacy gradient op is not given, worked out from what it is given.

Where an input merely has the shape of another, the layout's `shaped_like` says so and no code is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.autodiff.derivation import Slots, stand_in
from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import real_dtype, shapes_compatible
from pirtool.ops.definitions.op_desc import Variable
from pirtool.ops.notation.algebra import as_tensor, broadcast_like, cast, constant, dim, zeros_like
from pirtool.ops.notation.terms import Term, emit, leaves, pd


@dataclass(frozen=True)
class GradientOp:
    """A legacy gradient op, whether it is being run or translated."""

    type: str
    slots: Slots
    wanted: list[str]
    """The output slots that name a variable."""
    attr: Callable[[str], Any]
    apply: Callable[[str, Slots, dict[str, int]], Slots]
    """Applies another op type with this op's attributes."""
    declaration: Callable[[str], Variable | None]
    """Of the variable in an output slot."""

    def input(self, slot: str) -> Term:
        if (term := next(iter(leaves(self.slots.get(slot))), None)) is None:
            raise Invalid(f"input slot '{slot}' is missing")
        return term


Found: TypeAlias = dict[str, Term]


def recovered(op: GradientOp) -> Slots:
    """Return the inputs that the op is not given, by the names of the parent's input slots."""
    rule = _RULES.get(op.type)
    return {role: [term] for role, term in rule(op).items()} if rule else {}


_ARITHMETIC = {
    "elementwise_add_grad": "add_grad",
    "elementwise_sub_grad": "subtract_grad",
    "elementwise_mul_grad": "multiply_grad",
    "elementwise_div_grad": "divide_grad",
}


def of_integers(op: GradientOp) -> Slots | None:
    """Return the outputs of a gradient op of integer arithmetic, which no tape follows, or else None."""
    if op.type not in _ARITHMETIC or not any("int" in g.dtype for g in leaves(op.slots.get("Out@GRAD"))):
        return None
    slots = ["X", "Y", *["Out"] * (op.type == "elementwise_div_grad"), "Out@GRAD"]
    found = emit(_ARITHMETIC[op.type], *map(op.input, slots), axis=op.attr("axis"))
    return {slot: [term] for slot, term in zip(("X@GRAD", "Y@GRAD"), found, strict=True) if slot in op.wanted}


def parent_attrs(type: str, attrs: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of a gradient op's parent. They are its own, but for the names of functors."""
    if "functor_list" not in attrs or not type.startswith("fused_elemwise_activation"):
        return attrs
    return {**attrs, "functor_list": [name.removesuffix("_grad") for name in attrs["functor_list"]]}


def _one_sequence(op: GradientOp) -> Found:
    """Return offsets to stand for Y, which the op is not given. The gradient is the same for any."""
    if op.attr("target_lod"):
        return {}
    return {"Y": pd.stack([as_tensor(end, "int32") for end in (0, dim(op.input("X"), 0))], axis=0)}


def _target_shape(op: GradientOp) -> Found:
    return {"Shape": pd.cast(pd.shape64(op.input("Out@GRAD")), dtype="int32")}  # `shape` lacks float16


def _like_the_crop(op: GradientOp) -> Found:
    return {"Y": stand_in(op.input("Out@GRAD"))}


def _count(op: GradientOp) -> Found:
    return {"K": pd.reshape(as_tensor(dim(op.input("Indices"), -1), "int32"), [1])}


def _receivers(op: GradientOp) -> Found:
    return {"Out_size": pd.reshape(as_tensor(dim(op.input("Out@GRAD"), 0), "int32"), [1])}


def _seed(op: GradientOp) -> Found:
    """Return a fixed seed.

    Mask replaces the parent's draw. With a seed of its own, that draw takes nothing from later ops.
    """
    if not op.attr("is_test"):
        op.input("Mask")
    return {"Seed": constant(1, "int32", [1])}


def _side_of_zero(op: GradientOp) -> Found:
    if op.attr("alpha") < 0:
        raise Unsupported(f"alpha must not be negative, found {op.attr('alpha'):g}: Out hides the sign of X")
    return {}


def _unpadded(op: GradientOp) -> Found:
    g, paddings = op.input("Out@GRAD"), op.attr("paddings")
    ends = [dim(g, axis) - after for axis, after in enumerate(paddings[1::2])]
    return {"X": stand_in(pd.slice(g, paddings[::2], ends, axes=list(range(g.rank))) if g.rank else g)}


def _unshuffled(op: GradientOp) -> Found:
    how = {"downscale_factor": op.attr("upscale_factor"), "data_format": op.attr("data_format")}
    return {"X": stand_in(pd.pixel_unshuffle(op.input("Out@GRAD"), **how))}


def _shuffled(op: GradientOp) -> Found:
    how = {"upscale_factor": op.attr("downscale_factor"), "data_format": op.attr("data_format")}
    return {"X": stand_in(pd.pixel_shuffle(op.input("Out@GRAD"), **how))}


def _stacked(op: GradientOp) -> Found:
    members = [op.input("Y@GRAD")] * len(op.slots["Y@GRAD"])
    return {"X": stand_in(pd.stack(members, axis=op.attr("axis")))}


def _residual(op: GradientOp) -> Found:
    return {"X": zeros_like(op.input("Residual")), "Y": op.input("Residual")}


def _before_margin(op: GradientOp) -> Found:
    """Recover X from the margin, which is X times the label's sign."""
    return {"X": op.input("IntermediateVal") * (op.input("Y") * 2.0 - 1.0)}


def _from_saved_result(op: GradientOp) -> Found:
    raise Unsupported(
        "it needs a by-product of Paddle's forward kernel; `pirtool grad` differentiates that op"
    )


def _matched(op: GradientOp) -> Found:
    """Recover X from the labelled element of each row, which is all that the loss reads."""
    return {"X": broadcast_like(op.input("MatchX"), op.input("XShape"))}


def _channel_bias(op: GradientOp) -> Found:
    x = op.input("X")
    zero = constant(0, x.dtype)
    return {"Bias": pd.expand(zero, [dim(x, 1)])} if "Bias@GRAD" in op.wanted else {}


def _row_bias(op: GradientOp) -> Found:
    return {"Bias": stand_in(pd.sum(op.input("Out@GRAD"), [0], keepdim=True))}


def _before_sqrt(op: GradientOp) -> Found:
    return {"Out@GRAD": op.input("grad_x") * op.input("Out") * 2.0}


def _before_rsqrt(op: GradientOp) -> Found:
    out = op.input("Out")
    return {"Out@GRAD": op.input("grad_x") / (out * out * out) * -2.0}


def _before_division(op: GradientOp) -> Found:
    out = op.input("Out")
    if op.wanted == ["DDOut"]:
        return {"Out@GRAD": stand_in(out)}
    if not shapes_compatible((dx := op.input("DX")).shape, out.shape):
        raise Unsupported(f"DX must have the shape of Out, {out.type}, found {dx.type}: X was broadcast")
    return {"Out@GRAD": op.apply("elementwise_mul", {"X": [dx], "Y": op.slots["Y"]}, {"Out": 1})["Out"][0]}


def _like_the_result(op: GradientOp) -> Found:
    forward = op.type.removesuffix("_double_grad")
    if forward == "pool2d" and op.attr("pooling_type") != "avg":
        raise Unsupported(f"pooling_type must be 'avg', found {op.attr('pooling_type')!r}")
    inputs = {"X": [op.input("grad_x@GRAD")], "Paddings": op.slots.get("Paddings", [])}
    return {"Out@GRAD": stand_in(op.apply(forward, inputs, {"Out": 1})["Out"][0])}


def _complex_whole(op: GradientOp) -> Found:
    g = op.input("Out@GRAD")
    return {"X": stand_in(pd.complex(g, g))}


def _half_spectrum(op: GradientOp) -> Found:
    how = {"axes": op.attr("axes"), "normalization": "backward", "forward": True, "onesided": True}
    return {"X": stand_in(pd.fft_r2c(op.input("Out@GRAD"), **how))}


def _same_eigenvectors(op: GradientOp) -> Found:
    return {"X": matrix_with_eigenvectors(op.input("Eigenvectors"))}


def matrix_with_eigenvectors(vectors: Term) -> Term:
    """Return a matrix with these eigenvectors in this order. Any will do: the rule reads only the results."""
    values = cast(pd.arange(0, dim(vectors, -1), 1, dtype=real_dtype(vectors.dtype)), vectors.dtype)
    return pd.matmul(vectors * values, conjugated(vectors), transpose_y=True)


def _real_or_complex(op: GradientOp) -> Found:
    """Only the declaration of its gradient tells whether X was real."""
    declared = op.declaration("X@GRAD") if op.wanted else None
    if declared is None or declared.dtype is None:
        raise Unsupported("X@GRAD must be declared with its dtype, which tells whether X was real or complex")
    vectors = op.input("Eigenvectors")
    identity = pd.eye(dim(vectors, -1), dim(vectors, -1), dtype=real_dtype(vectors.dtype))
    return {"X": cast(broadcast_like(identity, vectors), declared.dtype)}


def _diagonal(op: GradientOp) -> Found:
    plane = {"offset": op.attr("offset"), "axis1": op.attr("dim1"), "axis2": op.attr("dim2")}
    return {"Y": stand_in(pd.diagonal(op.input("Out@GRAD"), **plane))}


def _before_soft_relu(op: GradientOp) -> Found:
    """Recover X from Out.

    What was clipped comes back at the threshold but for rounding, and is moved well beyond it.
    """
    x = pd.log(pd.expm1(op.input("Out")))
    return {"X": pd.where(pd.less_than(pd.abs(x), op.attr("threshold") * (1 - 1e-5)), x, x * 2.0)}


_RULES: dict[str, Callable[[GradientOp], Found]] = {
    "bilinear_tensor_product_grad": _row_bias,
    "crop_grad": _like_the_crop,
    "crop_tensor_grad": _target_shape,
    "cross_entropy_grad2": _matched,
    "dropout_grad": _seed,
    "eig_grad": _real_or_complex,
    "eigh_grad": _same_eigenvectors,
    "eigvalsh_grad": _same_eigenvectors,
    "elementwise_div_grad_grad": _before_division,
    "fft_c2r_grad": _half_spectrum,
    "fill_diagonal_tensor_grad": _diagonal,
    "graph_send_recv_grad": _receivers,
    "graph_send_ue_recv_grad": _receivers,
    "huber_loss_grad": _residual,
    "imag_grad": _complex_whole,
    "instance_norm_grad": _channel_bias,
    "lod_reset_grad": _one_sequence,
    "modified_huber_loss_grad": _before_margin,
    "pad3d_double_grad": _like_the_result,
    "pad_grad": _unpadded,
    "pixel_shuffle_grad": _unshuffled,
    "pixel_unshuffle_grad": _shuffled,
    "pool2d_double_grad": _like_the_result,
    "real_grad": _complex_whole,
    "reshape2_grad": _target_shape,
    "rsqrt_grad_grad": _before_rsqrt,
    "selu_grad": _side_of_zero,
    "shuffle_batch_grad": _from_saved_result,
    "soft_relu_grad": _before_soft_relu,
    "sqrt_grad_grad": _before_sqrt,
    "top_k_grad": _count,
    "unstack_grad": _stacked,
}
