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
# For each `fuse_activation`: the op, and which of its attributes take `fuse_alpha` and `fuse_beta`.
_ACTIVATIONS: dict[str, tuple[str, ...]] = {
    "clip": ("clip", "min", "max"),
    "gelu_erf": ("gelu",),
    "hard_sigmoid": ("hard_sigmoid", "slope", "offset"),
    "hard_swish": ("hard_swish",),
    "leaky_relu": ("leaky_relu", "alpha"),
    "mish": ("mish",),
    "relu": ("relu",),
    "relu6": ("relu6",),
    "sigmoid": ("sigmoid",),
    "swish": ("swish",),
    "tanh": ("tanh",),
}


def unfold(program: LegacyProgram) -> None:
    """Change the program itself. An op that cannot be unfolded stays, and validation refuses it."""
    types = program.op_types()
    if not types.isdisjoint(_CONVOLUTIONS):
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
    if op.type not in _CONVOLUTIONS or not (op.attrs.get("use_mkldnn") or op.attrs.get("use_onednn")):
        return []
    activation = str(op.attrs.get("fuse_activation") or "")
    is_float = op.attrs.get("mkldnn_data_type", "float32") == "float32"
    if not is_float or activation not in ("", *_ACTIVATIONS) or len(op.outputs.get("Output", ())) != 1:
        return []
    if not (steps := list(_fused_steps(op, activation))):
        return []
    (output,), ops = op.outputs["Output"], [op]
    declared = program.find_var(block, output)
    names = [*(f"{output}@unfused{op.index}.{step}" for step in range(len(steps))), output]
    if declared:
        block.vars |= {name: replace(declared, name=name, persistable=False) for name in names[:-1]}
    for (type, others, attrs), source, target in zip(steps, names, names[1:], strict=False):
        ops.append(OpDesc(type, {"X": [source], **others}, {"Out": [target]}, attrs))
    program.fused_biases += ops[1:2] if op.inputs.get("Bias") else []
    op.outputs["Output"] = names[:1]
    op.inputs = {slot: op.inputs[slot] for slot in op.inputs if slot not in ("Bias", "ResidualData")}
    op.attrs |= {"fuse_activation": "", "fuse_residual_connection": False}
    if "out_threshold" in op.attrs:  # it is the range of the last result
        ops[-1].attrs["out_threshold"] = op.attrs.pop("out_threshold")
    return ops


def _fused_steps(op: OpDesc, activation: str) -> Iterator[tuple[str, dict[str, list[str]], dict[str, Any]]]:
    if bias := op.inputs.get("Bias"):
        is_last = op.attrs.get("data_format") in ("NHWC", "NDHWC")
        yield "elementwise_add", {"Y": bias}, {"axis": -1 if is_last else 1}
    if op.attrs.get("fuse_residual_connection"):
        yield "elementwise_add", {"Y": op.inputs.get("ResidualData", [])}, {}
    if activation:
        type, *names = _ACTIVATIONS[activation]
        yield (
            type,
            {},
            dict(zip(names, (op.attrs.get(f"fuse_{n}", 0.0) for n in ("alpha", "beta")), strict=False)),
        )
