"""FastDeploy 1.0.7. Most of its limits are faults of the oneDNN kernels and fusions that it turns on."""

from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.targets import paddle2
from pirtool.translator.targets.limits import (
    CONVOLUTIONS,
    biased_convolution,
    constant_attributes,
    growing_pad,
    hazards,
    inference_only,
    is_bias,
    is_misfused_by_both,
)
from pirtool.translator.targets.lod_passes import WITHOUT_LOD
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.rewrites.barriers import Pair, barriers
from pirtool.translator.targets.rewrites.editing import Edit, convert_output, edit_ops
from pirtool.translator.targets.rewrites.einsum_batches import EINSUM_BATCHES
from pirtool.translator.targets.rewrites.old_kernels import OLD_KERNELS
from pirtool.translator.targets.rewrites.old_runtime_fixups import canonicalize_ops, fetch_bools_as_integers
from pirtool.translator.targets.rewrites.scalars import remove_scalars
from pirtool.translator.targets.rewrites.spectra import COMPLEX_LOWERINGS
from pirtool.translator.targets.rewrites.wider_dtypes import THROUGH_FLOAT32
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import WrittenOp

_FUSED_ACTIVATIONS = (
    "abs clip gelu hard_sigmoid hard_swish leaky_relu mish relu relu6 sigmoid sqrt swish tanh"
)
_DRAWS = (
    *("bernoulli", "dirichlet", "gaussian_random", "gumbel_softmax"),
    *("multinomial", "poisson", "randint", "uniform_random"),
)


def _division(op: WrittenOp) -> str | None:
    """oneDNN swaps the operands where the first is the smaller."""
    x, y = op.tensor("X"), op.tensor("Y")
    pairs = zip(reversed(x.shape), reversed(y.shape), strict=False)
    is_stretched = x.rank < y.rank or any(m == 1 != n for m, n in pairs)
    return f"on {x} and {y}" if is_stretched and x.dtype == "float32" else None


def _expand(op: WrittenOp) -> str | None:
    x = op.tensor("X")
    return "to a higher rank" if x.dtype == "float32" and x.rank < op.tensor("Out").rank else None


def _channels_last(op: WrittenOp) -> str | None:
    """One such op makes oneDNN take every tensor of the program for channels-last, even in `shape`."""
    layout = op.attrs.get("data_format") or op.attrs.get("data_layout")
    return "with the channels last" if layout == "NHWC" else None


def _split(op: WrittenOp) -> str | None:
    return "with a section of -1" if -1 in op.attrs["sections"] else None


def _slice(op: WrittenOp) -> str | None:
    """oneDNN does not clamp a start that lies before the first element."""
    x = op.inputs["Input"][0]
    if x is None or x.dtype != "float32" or {"StartsTensor", "StartsTensorList"} & op.inputs.keys():
        return None
    spans = zip(op.attrs["axes"], op.attrs["starts"], strict=True)
    open_axes = (axis for axis, start in spans if start < -1 and x.shape[axis] is None)
    is_safe = all(axis in op.attrs["decrease_axis"] for axis in open_axes)
    return None if is_safe else "if a negative start lies before the first element"


def _nearest(op: WrittenOp) -> str | None:
    """oneDNN samples at the centres, which finds the same elements only when each is repeated."""
    factors = op.attrs["scale"] or [
        new / old if new and old else 0.5
        for old, new in zip(op.tensor("X").shape[2:], op.tensor("Out").shape[2:], strict=True)
    ]
    return None if all(factor % 1 == 0 for factor in factors) else "by a factor that may not be whole"


def _pool(op: WrittenOp) -> str | None:
    if op.attrs["ceil_mode"] and op.attrs["pooling_type"] == "avg" and not op.attrs["adaptive"]:
        return "as an average with ceil_mode"
    if not op.attrs["adaptive"]:
        is_narrow = max(op.attrs["paddings"]) < min(op.attrs["ksize"]) or op.attrs["global_pooling"]
        return None if is_narrow else "with a padding as wide as its window"
    if op.attrs["global_pooling"] or any(op.attrs["paddings"]):
        return "as adaptive, and with other settings"
    sizes = zip(op.tensor("X").shape[2:], op.attrs["ksize"], strict=True)
    return (
        None
        if all((old or 1) >= new for old, new in sizes)
        else "as adaptive, on an input that may be smaller"
    )


def _instance_norm(op: WrittenOp) -> str | None:
    return "with an epsilon above 0.001" if op.attrs["epsilon"] > 0.0010001 else None


_LIMITS: dict[str, Limit] = {
    "*": lambda op: constant_attributes(op) or _channels_last(op),
    "batch_norm": inference_only,
    "elementwise_div": _division,
    "expand_v2": _expand,
    "instance_norm": _instance_norm,
    "nearest_interp_v2": _nearest,
    "pad3d": growing_pad,
    "pool2d": _pool,
    "pool3d": _pool,
    "split": _split,
}
_HAZARDS = hazards(round="halfway between two integers") | {"slice": _slice}


def _meets_a_line(pair: Pair) -> bool:
    """It cannot broadcast a row or a column of an image against channels that it holds in blocks."""
    if not pair.user.op.type.startswith("elementwise_") or pair.other is None or pair.maker.type == "assign":
        return False
    ours, theirs = (pair.user.type_of(name).shape for name in (pair.name, pair.other))
    return len(ours) == len(theirs) == 4 and 1 not in ours[2:] and theirs[2:].count(1) == 1


def _is_fused_too_far(pair: Pair) -> bool:
    maker, user, activations = pair.maker.type, pair.user.op.type, _FUSED_ACTIVATIONS.split()
    if pair.follows("reshape2", "transpose2", "matmul_v2"):
        # The fused product does the rest before it merges the heads of an attention.
        return user in ("elementwise_add", *activations)
    if (maker, user) == ("batch_norm", "relu"):
        return pair.readers[pair.name] > 1
    return maker in activations and user in activations  # the second takes the place of the first


def _is_misfused(pair: Pair) -> bool:
    maker, user = pair.maker.type, pair.user.op.type
    if _meets_a_line(pair):
        return True
    if user == "elementwise_add" and maker == "matmul_v2":
        # Any addend but the bias of a dense layer is taken for a residual, which is not broadcast.
        return not _is_dense_layer(pair)
    if user == "elementwise_add" and maker in CONVOLUTIONS:
        is_residual = pair.user.type_of(pair.other or pair.name) == pair.user.type_of(pair.name)
        return not (is_bias(pair) if pair.other in pair.constants else is_residual)
    if user == "elementwise_add" and biased_convolution(pair):
        return pair.user.type_of(pair.other or pair.name) != pair.user.type_of(pair.name)
    if user == "matmul_v2":
        # It reads the blocked layout that a convolution leaves as if it were plain.
        return pair.user.type_of(pair.name).rank > 3 and maker not in ("assign", "reshape2", "transpose2")
    if maker.startswith("elementwise_") and user in _FUSED_ACTIVATIONS.split():
        return pair.user.type_of(pair.name).dtype != "float32"
    if user == "scale" and maker.startswith(("elementwise_", "matmul")):
        return True
    return _is_fused_too_far(pair) or is_misfused_by_both(pair)


def _is_dense_layer(pair: Pair) -> bool:
    edit, attrs = pair.user, pair.maker.attrs
    if pair.other is None or attrs["trans_x"] or attrs["trans_y"] or edit.op.inputs["X"] != [pair.name]:
        return False
    matrix, bias = edit.variable(pair.maker.inputs["Y"][0]), edit.variable(pair.other)
    return matrix.persistable and bias.persistable and (matrix.shape or ())[1:] == bias.shape


def _layer_norms_without_onednn(program: LegacyProgram) -> None:
    """With oneDNN it crashes unless the scale and the bias are parameters. oneDNN has no float64."""

    def change(edit: Edit) -> None:
        op = edit.op
        if op.type == "layer_norm" and edit.tensor("X").dtype == "float32":
            weights = [*op.inputs.get("Scale", ()), *op.inputs.get("Bias", ())]
            if not all(edit.variable(name).persistable for name in weights):
                for name in dict.fromkeys(op.reads()):
                    edit.read_instead(name, edit.cast(name, "float64"))
                for name in list(op.writes()):
                    if name in op.outputs["Y"]:
                        edit.cast_result(name, "float64")
                    else:
                        edit.variable(name).dtype = "float64"

    edit_ops(program, change)


def _varying(program: LegacyProgram) -> set[str]:
    """Return the variables that depend on an input. FastDeploy computes the others once, when it loads."""
    varying = set(program.feeds)
    for op in program.blocks[0].ops:
        if op.sub_block is not None or not varying.isdisjoint(op.reads()):
            varying.update(op.writes())
    return varying


def _zero_from_input(edit: Edit) -> str:
    feed, one = edit.program.feeds[0], TensorType("int32", (1,))
    if edit.type_of(feed).shape == (1,):  # a scalar may be fed 0-D, and then has no first size
        feed = edit.reshaped(feed, (1,))
    sizes = edit.computed(one.with_shape([edit.type_of(feed).rank]), "shape", feed)
    first = edit.computed(one, "slice", sizes, axes=[0], starts=[0], ends=[1], infer_flags=[1])
    return edit.computed(one, "elementwise_sub", first, first)


def _folded_draw(op: WrittenOp) -> str | None:
    return None if op.inputs or op.attrs.get("seed") else "by drawing only once, as it loads the model"


def _shapes_of_draws_as_tensors(program: LegacyProgram) -> None:
    """Give each random op an operand, for `_draws_from_inputs` to work on."""

    def change(edit: Edit) -> None:
        op = edit.op
        if op.type in _DRAWS and not op.reads() and not op.attrs.get("seed"):
            sizes, op.attrs["shape"] = op.attrs["shape"], []
            type = TensorType("int32", (len(sizes),))
            op.inputs["ShapeTensor"] = [name := edit.declared(type)]
            attrs = {"shape": [len(sizes)], "dtype": "int32", "int32_values": sizes}
            edit.before.append(edit.made("assign_value", {}, {"Out": [name]}, attrs))

    edit_ops(program, change)


def _draws_from_inputs(program: LegacyProgram) -> None:
    """Make each random op depend on an input, or every run would get the same numbers."""
    varying = _varying(program)

    def change(edit: Edit) -> None:
        op = edit.op
        is_folded = op.type in _DRAWS and edit.block.index == 0 and varying.isdisjoint(op.reads())
        if not is_folded or op.attrs.get("seed"):
            return
        slot = next(slot for slot in ("ShapeTensorList", *op.inputs) if op.inputs.get(slot))
        first, *others = op.inputs[slot]
        zero = edit.cast(_zero_from_input(edit), edit.type_of(first).dtype)
        op.inputs[slot] = [edit.computed(edit.type_of(first), "elementwise_add", first, zero), *others]

    if program.feeds:
        edit_ops(program, change)


def _outputs_from_inputs(program: LegacyProgram) -> None:
    """It folds a constant output away, fetch and all. So each gets a zero added that comes from an input."""
    varying, declared = _varying(program), program.blocks[0].vars
    constant = {
        name: type
        for name in program.fetches
        if name not in varying and not declared[name].persistable and (type := declared[name].tensor_type)
    }
    if not constant or not program.feeds:
        return
    for name, type in constant.items():
        convert_output(program, name, type, "elementwise_add")

    def add_zero(edit: Edit) -> None:
        if edit.op.type == "elementwise_add" and "Y" not in edit.op.inputs:
            edit.op.inputs["Y"] = [edit.cast(_zero_from_input(edit), edit.tensor("X").dtype)]

    edit_ops(program, add_zero)


TARGET = Target(
    "fastdeploy",
    "legacy",
    (WITHOUT_LOD, EINSUM_BATCHES, *paddle2.TARGET.rewrites),
    table=Table("fastdeploy", _LIMITS, _HAZARDS | dict.fromkeys(_DRAWS, _folded_draw)),
    lowerings=(THROUGH_FLOAT32, *OLD_KERNELS, *LOWERINGS, *COMPLEX_LOWERINGS),
    op_fixups=(remove_scalars, canonicalize_ops, _shapes_of_draws_as_tensors),
    program_fixups=(
        fetch_bools_as_integers,
        _draws_from_inputs,
        _outputs_from_inputs,
        _layer_norms_without_onednn,
        barriers(_is_misfused),
    ),
)
