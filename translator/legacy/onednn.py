"""Where `use_mkldnn` changes what a legacy op computes. Such an op is restated, or else refused.

`python -m tools.check_attributes` holds this against Paddle 2.6.2.
"""

from collections.abc import Callable, Collection, Iterator
from typing import TypeAlias

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import Shape
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.translator.legacy.program import Block, LegacyProgram

Declared: TypeAlias = Callable[[str], Variable | None]
"""Gives the declaration of the variable in one of the op's slots."""

_SWITCHES = ("use_mkldnn", "use_onednn")
_SCALES = ("Scale_x", "Scale_y", "Scale_out")
_RESIZES = ("bilinear_interp", "bilinear_interp_v2", "nearest_interp", "nearest_interp_v2")


def _shape(variable: Variable | None) -> Shape | None:
    return variable.shape if variable else None


def _resize(op: OpDesc, declared: Declared) -> str | None:
    scales = [each for each in _listed(op.attrs["scale"]) if each > 0]
    has_size = op.attrs["out_h"] > 0 or any(op.inputs.get(slot) for slot in ("OutSize", "SizeTensor"))
    if op.inputs.get("Scale") or (scales and has_size) or any(scale % 1 for scale in scales):
        return "a scale that is not just a whole number"
    if op.type.startswith("bilinear") or scales:
        return None
    before, after = _shape(declared("X")), _shape(declared("Out"))
    pairs = (
        zip(before[1:], after[1:], strict=True) if before and after and len(before) == len(after) else None
    )
    return (
        None if pairs and all(m and n and n % m == 0 for m, n in pairs) else "sizes that may be no multiples"
    )


def _listed(scale: float | list[float]) -> list[float]:
    return scale if isinstance(scale, list) else [scale]


def _pool(op: OpDesc, _: Declared) -> str | None:
    attrs = op.attrs
    if attrs["adaptive"] and attrs["global_pooling"]:
        return "both adaptive and global_pooling"
    counts_padding = attrs["pooling_type"] == "avg" and not attrs["exclusive"] and not attrs["adaptive"]
    return "ceil_mode, unless it is exclusive" if counts_padding and attrs["ceil_mode"] else None


def _divide(op: OpDesc, declared: Declared) -> str | None:
    x, y = _shape(declared("X")), _shape(declared("Y"))
    if y is not None and all(size == 1 for size in y) and x is not None and len(x) >= len(y):
        return None
    if x is None or y is None or len(x) < len(y):
        return "an X that may be broadcast"
    start = len(x) - len(y) if op.attrs["axis"] == -1 else op.attrs["axis"]
    is_broadcast = any(m == 1 != n for m, n in zip(x[start:], y, strict=False))
    return "an X that may be broadcast" if is_broadcast else None


def _batch_norm(op: OpDesc, _: Declared) -> str | None:
    is_frozen = op.attrs["use_global_stats"] or (op.attrs["is_test"] and not op.attrs["trainable_statistics"])
    return None if is_frozen else "the statistics of the batch"


def _layer_norm(op: OpDesc, _: Declared) -> str | None:
    return (
        "only one of Scale and Bias" if bool(op.inputs.get("Scale")) != bool(op.inputs.get("Bias")) else None
    )


def _are_statistics_used(program: LegacyProgram, op: OpDesc) -> bool:
    return not program.used_names().isdisjoint([*op.outputs.get("Mean", ()), *op.outputs.get("Variance", ())])


def _slice(op: OpDesc, declared: Declared) -> str | None:
    x = _shape(declared("Input"))
    return "every axis decreased" if x and len(op.attrs["decrease_axis"]) == len(x) else None


_FAULTS: dict[str, Callable[[OpDesc, Declared], str | None]] = {
    **dict.fromkeys(_RESIZES, _resize),
    "batch_norm": _batch_norm,
    "concat": lambda op, declared: "a LoD" if (x := declared("X")) and x.lod_level else None,
    "elementwise_div": _divide,
    "fusion_lstm": lambda op, _: "peepholes" if op.attrs["use_peepholes"] else None,
    "layer_norm": _layer_norm,
    "log_softmax": lambda *_: "results below -64",
    "matmul": lambda op, _: "scales other than 1" * any(op.attrs.get(name, 1) != 1 for name in _SCALES),
    "pool2d": _pool,
    "round": lambda *_: "a half, which it rounds to an even number",
    "slice": _slice,
}


def settle_onednn_ops(
    program: LegacyProgram, ignore_attrs: Collection[str]
) -> Iterator[tuple[Block, OpDesc, Unsupported]]:
    """Give each resize the attributes for what oneDNN does, and yield the ops that have no such form."""
    for block, op in program.all_ops():
        switch = next((name for name in _SWITCHES if op.attrs.get(name) and name not in ignore_attrs), None)
        if switch is None:
            continue

        def declared(slot: str, block: Block = block, op: OpDesc = op) -> Variable | None:
            names = op.inputs.get(slot) or op.outputs.get(slot)
            return program.find_var(block, names[0]) if names else None

        is_rounded = any(
            op.attrs.get(name) == "bfloat16" for name in tables.table("common")["onednn_precision"]
        )
        if case := "bfloat16" * is_rounded or (op.type in _FAULTS and _FAULTS[op.type](op, declared)):
            remedy = f"--ignore-attr {switch} takes the usual ones"
            yield block, op, Unsupported(f"with {switch}, Paddle gives other numbers for {case}; {remedy}")
        elif op.type == "layer_norm" and op.attrs.get("is_test") and _are_statistics_used(program, op):
            yield block, op, Unsupported(f"with {switch} and is_test, Paddle does not set Mean and Variance")
        elif op.type in _RESIZES:  # oneDNN samples at the centres of the pixels, whatever these say
            op.attrs = op.attrs | {"align_corners": False, "align_mode": 0}
