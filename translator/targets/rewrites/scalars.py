"""Gives every 0-D tensor the shape [1], for runtimes from before Paddle 2.5, which have no other scalars.

Each op is spelt so that it means the same in those and in Paddle 2.6. One that has no such spelling keeps
0-D tensors, between reshapes, and the target's table decides whether it can run.
"""

from collections.abc import Callable
from typing import TypeAlias

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import to_paddle_dims
from pirtool.ops.definitions.op_desc import VarRef
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.passes.lowering import decline_unless
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops

_Fixup: TypeAlias = Callable[[Edit, set[str]], None]
"""Given the op and its slots that held a 0-D tensor, rewrites it, or declines before any change."""

# Ops to which a tensor of shape [1] is as good as a 0-D one, in every slot.
_INDIFFERENT = """
    abs acos acosh asin asinh assign atan atanh bitwise_and bitwise_not bitwise_or bitwise_xor brelu cast ceil
    celu clip conditional_block cos cosh digamma dropout elementwise_add elementwise_div elementwise_floordiv
    elementwise_fmax elementwise_fmin elementwise_heaviside elementwise_max elementwise_min elementwise_mod
    elementwise_mul elementwise_pow elementwise_sub elu equal erf erfinv exp expm1 fill_any_like floor gelu
    fill_zeros_like greater_equal greater_than hard_shrink hard_sigmoid hard_swish increment isfinite_v2
    isinf_v2 isnan_v2 leaky_relu lerp less_equal less_than lgamma linspace lod_array_length log log10 log1p
    log2 log_softmax logical_and logical_not logical_or logical_xor logit logsigmoid mish not_equal pow range
    read_from_array reciprocal relu relu6 round rsqrt scale select_input selu set_value share_data sigmoid
    sign silu sin sinh softmax softplus softshrink softsign sqrt square stanh sum swish tan tanh tanh_shrink
    thresholded_relu trunc where while write_to_array atan2 isclose cumsum angle complex imag real
"""
# Slots that hold one number, or one size, whatever the op.
_SETTINGS = """
    Axis AxisTensor AxesTensorList EndsTensorList K MaxLenTensor SectionsTensorList ShapeTensor
    ShapeTensorList SizeTensor StartsTensorList StridesTensorList ValueTensor depth_tensor
    expand_shapes_tensor repeat_times_tensor
"""
_FIXUPS: dict[str, _Fixup] = dict.fromkeys(_INDIFFERENT.split(), lambda edit, slots: None)


def remove_scalars(program: LegacyProgram) -> None:
    found = [v for block in program.blocks for v in block.vars.values() if v.shape == ()]
    scalars = {variable.name for variable in found}
    # A parameter keeps the shape that the weights file gives it, and an input may be fed in either.
    stored = {variable.name for variable in found if variable.persistable or variable.name in program.feeds}
    for variable in found:
        variable.shape = () if variable.persistable else (1,)
    used = program.used_names()
    settings = set(_SETTINGS.split())

    def change(edit: Edit) -> None:
        op = edit.op
        if op.sub_block is None:
            for name in sorted(stored.intersection(op.reads())):
                edit.read_instead(name, vector := edit.reshaped(name, (1,)))
                scalars.add(vector)
                used.add(vector)
        filled = [*op.inputs.items(), *op.outputs.items()]
        slots = {s for s, names in filled if any(n in scalars and n in used for n in names)} - settings
        try:
            if slots:
                decline_unless(op.type in _FIXUPS)
                _FIXUPS[op.type](edit, slots)
        except Unsupported:
            _keep_scalars(edit, slots, scalars)

    edit_ops(program, change)


def _keep_scalars(edit: Edit, slots: set[str], scalars: set[str]) -> None:
    for slot in sorted(slots):
        for name in scalars.intersection(edit.op.inputs.get(slot, ())):
            edit.read_instead(name, edit.reshaped(name, ()))
        for name in scalars.intersection(edit.op.outputs.get(slot, ())):
            edit.reshape_result(name, ())


def _fixup(*types: str) -> Callable[[_Fixup], _Fixup]:
    def register(rule: _Fixup) -> _Fixup:
        _FIXUPS.update(dict.fromkeys(types, rule))
        return rule

    return register


def _result(edit: Edit, slot: str = "Out") -> str:
    return edit.op.outputs[slot][0]


@_fixup("fill_constant", "assign_value", "uniform_random", "gaussian_random", "randint")
def _creation(edit: Edit, slots: set[str]) -> None:
    edit.op.attrs["shape"] = [1]
    edit.op.inputs.pop("ShapeTensor", None)


@_fixup("reshape2", "squeeze2", "unsqueeze2", "flatten_contiguous_range", "transpose2")
def _one_element(edit: Edit, slots: set[str]) -> None:
    shape = to_paddle_dims((1,) * edit.tensor("Out").rank)
    edit.become("reshape2", {"Shape": None, "ShapeTensor": None}, shape=shape)


@_fixup("expand_v2", "tile")
def _repetition(edit: Edit, slots: set[str]) -> None:
    if "Out" in slots:
        edit.become("assign")


@_fixup("reduce_sum", "reduce_mean", "reduce_max", "reduce_min", "reduce_prod", "reduce_all", "reduce_any")
@_fixup("reduce_amax", "reduce_amin")
def _reduction(edit: Edit, slots: set[str]) -> None:
    _flatten(edit)
    edit.op.attrs |= {"dim": [0], "keep_dim": True, "reduce_all": True}


@_fixup("mean")
def _mean(edit: Edit, slots: set[str]) -> None:
    edit.become("reduce_mean", in_dtype=-1, out_dtype=-1)
    _reduction(edit, slots)


@_fixup("logsumexp")
def _logsumexp(edit: Edit, slots: set[str]) -> None:
    _flatten(edit)
    edit.op.attrs |= {"axis": [0], "keepdim": True, "reduce_all": True}


@_fixup("p_norm")
def _norm(edit: Edit, slots: set[str]) -> None:
    _flatten(edit)
    edit.op.attrs |= {"axis": 0, "keepdim": True, "asvector": False}


@_fixup("arg_max", "arg_min")
def _position(edit: Edit, slots: set[str]) -> None:
    _flatten(edit)
    edit.op.attrs |= {"axis": 0, "keepdims": True, "flatten": False}


def _flatten(edit: Edit) -> None:
    if (x := edit.tensor("X")).rank > 1:
        edit.op.inputs["X"] = [edit.reshaped(edit.op.inputs["X"][0], (x.size,))]


@_fixup("slice", "strided_slice")
def _slice(edit: Edit, slots: set[str]) -> None:
    decline_unless("Input" not in slots)
    if "Out" in slots:
        edit.op.attrs["decrease_axis"] = []
        edit.reshape_result(_result(edit), (1,) * edit.tensor("Input").rank)


@_fixup("stack")
def _stack(edit: Edit, slots: set[str]) -> None:
    edit.become("concat", {"Y": "Out"}, axis=0)


@_fixup("unbind", "unstack")
def _unstack(edit: Edit, slots: set[str]) -> None:
    edit.become("split", {"Y": "Out"}, axis=0, num=sum(map(len, edit.op.outputs.values())))


@_fixup("tensor_array_to_tensor")
def _stacked_array(edit: Edit, slots: set[str]) -> None:
    edit.op.attrs |= {"use_stack": False, "axis": 0}


@_fixup("gather", "lookup_table_v2", "one_hot_v2")
def _one_index(edit: Edit, slots: set[str]) -> None:
    """The index now leaves an axis of size 1."""
    axis = edit.op.attrs.get("axis", 0)
    decline_unless(
        not (
            edit.op.inputs.get("Axis")
            or isinstance(axis, VarRef)
            or (edit.op.type == "gather" and "X" in slots)
        )
    )
    if "Out" not in slots:
        out = edit.tensor("Out")
        axis %= out.rank + 1
        given = out.with_shape((*out.shape[:axis], 1, *out.shape[axis:]))
        edit.followed(_result(edit), given, "squeeze2", axes=[axis])


@_fixup("gather_nd")
def _one_position(edit: Edit, slots: set[str]) -> None:
    decline_unless(slots == {"Out"})
    (index,) = edit.op.inputs["Index"]
    edit.op.inputs["Index"] = [edit.reshaped(index, (1, *edit.type_of(index).shape))]


@_fixup("matmul_v2", "dot")
def _inner_product(edit: Edit, slots: set[str]) -> None:
    (x,), (y,) = edit.op.inputs["X"], edit.op.inputs["Y"]
    row, column = (1, *edit.type_of(x).shape), (*edit.type_of(y).shape, 1)
    edit.op.inputs = {"X": [edit.reshaped(x, row)], "Y": [edit.reshaped(y, column)]}
    edit.become("matmul_v2")
    edit.reshape_result(_result(edit), (1, 1))
