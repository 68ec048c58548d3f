"""Replaces, on reading, the ops that wrap others or that mean more than their slots say.

The ops that take their place are numbered on from the end of the block, so that the others keep theirs.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.sparse import SPARSE_SOURCES, densify_steps

_CONVOLUTIONS = ("conv2d", "conv3d", "depthwise_conv2d")
# The ops whose oneDNN kernels do further work if their attributes say so, with the slot of the result.
_FUSING = {**dict.fromkeys((*_CONVOLUTIONS, "conv2d_transpose"), "Output"), "fc": "Out", "batch_norm": "Y"}
_PLAIN = {"fuse_activation": "", "fuse_residual_connection": False}
_NOTHING_FUSED = {
    **dict.fromkeys(_FUSING, _PLAIN),
    "fc": _PLAIN | {"fused_output_scale": 1.0, "fused_reshape2_shape": []},
    "batch_norm": _PLAIN | {"fuse_with_relu": False},
}
# For each `fuse_activation`: the op, and which of its attributes take `fuse_alpha` and `fuse_beta`.
_ACTIVATIONS: dict[str, tuple[str, ...]] = {
    "abs": ("abs",),
    "clip": ("clip", "min", "max"),
    "gelu_erf": ("gelu",),
    "gelu_tanh": ("gelu",),
    "hard_sigmoid": ("hard_sigmoid", "slope", "offset"),
    "hard_swish": ("hard_swish",),
    "leaky_relu": ("leaky_relu", "alpha"),
    "mish": ("mish",),
    "relu": ("relu",),
    "relu6": ("relu6",),
    "sigmoid": ("sigmoid",),
    "sqrt": ("sqrt",),
    "swish": ("swish",),
    "tanh": ("tanh",),
}


def unfold(program: LegacyProgram) -> None:
    """Change the program itself. An op that cannot be unfolded stays, and validation refuses it."""
    types = program.op_types()
    if not types.isdisjoint(_FUSING):
        program.replace_ops(partial(_unfused, program))
    if "pylayer" in types:
        from pirtool.translator.legacy.pylayers import inline_pylayers

        inline_pylayers(program)
    if "coalesce_tensor" in types:
        from pirtool.translator.legacy.shared_buffers import spell_out_sharing

        spell_out_sharing(program)
    if not types.isdisjoint(SPARSE_SOURCES):
        densify_steps(program)


def _unfused(program: LegacyProgram, block: Block, op: OpDesc) -> list[OpDesc]:
    if (slot := _FUSING.get(op.type)) is None or not (
        op.attrs.get("use_mkldnn") or op.attrs.get("use_onednn")
    ):
        return []
    activation = str(op.attrs.get("fuse_activation") or "")
    is_float = op.attrs.get("mkldnn_data_type", "float32") == "float32"
    if not is_float or activation not in ("", *_ACTIVATIONS) or len(op.outputs.get(slot, ())) != 1:
        return []
    if op.attrs.get("activation_type") and op.attrs.get("fuse_residual_connection"):
        return []  # the residual would have to come before the activation of `fc` itself
    if not (steps := list(_fused_steps(op, activation))):
        return []
    (output,), ops = op.outputs[slot], [op]
    declared = program.find_var(block, output)
    names = [*(f"{output}@unfused{op.index}.{step}" for step in range(len(steps))), output]
    if declared:
        declared = replace(declared, shape=None) if op.attrs.get("fused_reshape2_shape") else declared
        block.vars |= {name: replace(declared, name=name, persistable=False) for name in names[:-1]}
    for (type, others, attrs), source, target in zip(steps, names, names[1:], strict=False):
        ops.append(OpDesc(type, {"X": [source], **others}, {"Out": [target]}, attrs))
    program.fused_biases += ops[1:2] if op.type in _CONVOLUTIONS and op.inputs.get("Bias") else []
    op.outputs[slot] = names[:1]
    taken = ("Bias", "ResidualData") if slot == "Output" else ("ResidualData",)
    op.inputs = {name: op.inputs[name] for name in op.inputs if name not in taken}
    op.attrs |= {name: value for name, value in _NOTHING_FUSED[op.type].items() if name in op.attrs}
    if "out_threshold" in op.attrs:  # it is the range of the last result
        ops[-1].attrs["out_threshold"] = op.attrs.pop("out_threshold")
    return ops


def _fused_steps(op: OpDesc, activation: str) -> Iterator[tuple[str, dict[str, list[str]], dict[str, Any]]]:
    if _FUSING[op.type] == "Output" and (bias := op.inputs.get("Bias")):
        is_last = op.attrs.get("data_format") in ("NHWC", "NDHWC")
        yield "elementwise_add", {"Y": bias}, {"axis": -1 if is_last else 1}
    if op.attrs.get("fuse_residual_connection"):
        yield "elementwise_add", {"Y": op.inputs.get("ResidualData", [])}, {}
    if activation:
        type, *names = _ACTIVATIONS[activation]
        attrs = dict(zip(names, (op.attrs.get(f"fuse_{n}", 0.0) for n in ("alpha", "beta")), strict=False))
        yield type, {}, {"approximate": True} if activation == "gelu_tanh" else attrs
    if op.type == "batch_norm" and op.attrs.get("fuse_with_relu"):
        yield "relu", {}, {}
    if op.type == "fc" and (scale := op.attrs.get("fused_output_scale", 1.0)) != 1.0:
        yield "scale", {}, {"scale": scale}
    if op.type == "fc" and (shape := op.attrs.get("fused_reshape2_shape")):
        yield "reshape2", {}, {"shape": shape}
