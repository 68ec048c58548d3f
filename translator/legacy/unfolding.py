"""Replaces, on reading, two kinds of op that only wrap others: `pylayer`, and oneDNN's fused convolution.

The ops that take their place are numbered on from the end of the block, so that the others keep theirs.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.ir.core import IN_PYLAYER
from pirtool.translator.legacy.program import Block, LegacyProgram

_CONVOLUTIONS = ("conv2d", "conv3d", "depthwise_conv2d")
_WRAPPERS = frozenset({*_CONVOLUTIONS, "pylayer"})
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
    """An op that cannot be unfolded stays, and validation refuses it."""
    for block in reversed(program.blocks):  # a body comes after the block that holds its op
        if not any(op.type in _WRAPPERS for op in block.ops):
            continue
        end = max((op.index for op in block.ops), default=0) + len(program.fetches) + 1
        ops = []
        for op in block.ops:
            for new in _inlined(program, block, op) or _unfused(program, block, op) or [op]:
                if new is not op:
                    new.index, end = end, end + 1
                ops.append(new)
        block.ops = ops


def _inlined(program: LegacyProgram, block: Block, op: OpDesc) -> list[OpDesc]:
    """A `pylayer` holds its forward block, and perhaps a backward one, which only `pylayer_grad` runs."""
    indices = op.attrs.get("blocks") if op.type == "pylayer" else None
    later = range(block.index + 1, len(program.blocks))
    if (
        not indices
        or not isinstance(indices, list)
        or not all(type(i) is int and i in later for i in indices)
    ):
        return []
    body, *backward = (program.blocks[index] for index in indices)
    if any(program.find_var(block, name) for name in body.vars):
        return []
    block.vars |= body.vars
    for inner in program.blocks:
        if inner.parent == body.index:
            inner.parent = block.index
    _note_as_forward(program, body)
    ops = body.ops
    for emptied in (body, *backward):
        emptied.ops, emptied.vars = [], {}
    return ops


def _note_as_forward(program: LegacyProgram, body: Block) -> None:
    name, kind, value = IN_PYLAYER
    for op in body.ops:
        op.attrs, op.kinds = op.attrs | {name: value}, op.kinds | {name: kind}
        if op.sub_block in range(body.index + 1, len(program.blocks)):
            _note_as_forward(program, program.blocks[op.attrs["sub_block"]])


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
