"""What a legacy op does with LoD, apart from what its kernel computes. yaml/lod.yaml has the facts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.lod_sharing import Sharing, reads_lod, sharing_table
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.lod.offsets import Lod, lengths_of, lod_of, offsets_of, with_lod
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, pd

Read: TypeAlias = Callable[[str], Term | None]
"""What a variable held before the op, if anything."""

Compute: TypeAlias = Callable[[OpDesc, Mapping[str, Term]], Mapping[str, Term]]
"""Gives an op's results by variable. It is also given the values of variables that were made up for it."""

COUNTS = "@COUNTS"

_PASSING = frozenset({"read_from_array", "select_input", "select_output", "while", "conditional_block"})
_MOVING = frozenset({"read_from_array", "write_to_array", "select_input", "select_output"})


def applied_with_lod(op: OpDesc, read: Read, compute: Compute) -> dict[str, Term]:
    """Apply an op, and return each variable that it writes with the LoD that it has in Paddle.

    Running, tracing and translating all go through here, each with its own `compute`.
    """
    counting, counts = _with_counts(op, read)
    results = compute(counting, counts)
    written = {**results, **_handed_on(counting, read, results)}
    return {name: term for name, term in written.items() if not name.endswith(COUNTS)}


def counted_slots(op: OpDesc, side: str) -> dict[str, str]:
    """For a detection op's slots of boxes among its `inputs` or `outputs`, the slots of their counts."""
    if not any(word in op.type for word in ("roi_", "proposals", "nms")):  # spares most programs the table
        return {}
    type = op.type.removesuffix("_grad") if side == "inputs" else op.type
    slots: dict[str, str] = tables.table("lod")["counted"].get(type, {}).get(side, {})
    return slots


def _with_counts(op: OpDesc, read: Read) -> tuple[OpDesc, dict[str, Term]]:
    """The op with a variable in each slot of counts, and the values of the inputs among those."""
    inputs, outputs, values = {}, {}, {}
    for slot, counts in counted_slots(op, "inputs").items():
        boxes = {name + COUNTS: read(name) for name in op.inputs.get(slot, ())}
        if boxes and not op.inputs.get(counts) and all(map(_level, boxes.values())):
            inputs[counts] = list(boxes)
            values = {name: cast(lengths_of(lod_of(x)[-1]), "int32") for name, x in boxes.items() if x}
    for slot, counts in counted_slots(op, "outputs").items():
        if op.outputs.get(slot) and not op.outputs.get(counts):
            outputs[counts] = [f"{name}@OUT{COUNTS}" for name in op.outputs[slot]]
    if not inputs and not outputs:
        return op, {}
    return replace(op, inputs=op.inputs | inputs, outputs=op.outputs | outputs), values


def _handed_on(op: OpDesc, read: Read, results: Mapping[str, Term]) -> dict[str, Term]:
    """Each tensor that the op writes, with the LoD that it has in Paddle."""
    if op.type.endswith("_grad"):
        lods = _of_gradients(op, read)
    elif reads_lod(op.type) or op.type in _PASSING:
        return {}
    else:
        lods = _from_counts(op, results) or _from_input(op, read, results)
    return {
        name: with_lod(x, lods.get(name, [])) for name, x in results.items() if isinstance(x.type, TensorType)
    }


def lod_ways(op: OpDesc, declared: Callable[[str], TensorType | None]) -> Iterator[tuple[str, str]]:
    """Each input whose LoD the op may hand on, with an output that gets it, as far as declarations tell."""
    if op.type in _MOVING:
        yield from product(op.inputs.get("X", ()), op.writes())
    elif sharing := _sharing(op):
        sources, names = _shared_between(op, sharing)
        for source, name in product(sources[:1], names):
            before, after = declared(source), declared(name)
            if not (before and after) or sharing.holds(before, after, partial(_axes, op)):
                yield source, name
            elif op.type == "concat":  # along the rows it puts the LoDs end to end
                yield from product(sources, [name])


def _shared_between(op: OpDesc, sharing: Sharing) -> tuple[list[str], list[str]]:
    schema = schema_of(op.type)
    slots = sharing.targets or list(schema.outputs)[:1]
    sources = op.inputs.get(sharing.source or next(iter(schema.inputs)), [])
    return sources, [name for slot in slots for name in op.outputs.get(slot, ())]


def _level(x: Term | None) -> int:
    return x.type.lod_level if x is not None and isinstance(x.type, TensorType) else 0


def _from_counts(op: OpDesc, results: Mapping[str, Term]) -> dict[str, Lod]:
    return {
        name: [offsets_of(results[counts])]
        for slot, counts_slot in counted_slots(op, "outputs").items()
        for name, counts in zip(op.outputs.get(slot, ()), op.outputs.get(counts_slot, ()), strict=False)
        if counts in results
    }


def _from_input(op: OpDesc, read: Read, results: Mapping[str, Term]) -> dict[str, Lod]:
    if (sharing := _sharing(op)) is None:
        return {}
    inputs, outputs = _shared_between(op, sharing)
    sources, names = list(map(read, inputs)), [name for name in outputs if name in results]
    if not sources or (source := sources[0]) is None or not _level(source):
        return {}
    if op.type == "concat" and op.attrs["axis"] in (0, -source.rank) and not op.inputs.get("AxisTensor"):
        is_alike = all(_level(x) == _level(source) for x in sources)
        return dict.fromkeys(names, _end_to_end([lod_of(x) for x in sources if x])) if is_alike else {}
    holds = partial(sharing.holds, source.tensor_type, axes=partial(_axes, op))
    return {name: lod_of(source) for name in names if holds(results[name].type)}


def _of_gradients(op: OpDesc, read: Read) -> dict[str, Lod]:
    """A gradient has the LoD of its variable. An op that is not given that is one that keeps the rows."""
    lods = {}
    for slot, names in op.outputs.items():
        variables = op.inputs.get(slot.removesuffix("@GRAD"))
        if variables is None and op.type.removesuffix("_grad") in sharing_table("legacy"):
            variables = op.inputs.get("Out@GRAD")
        for name, x in zip(names, map(read, variables or ()), strict=False):
            lods[name] = lod_of(x) if x is not None and _level(x) else []
    return lods


def _sharing(op: OpDesc) -> Sharing | None:
    if op.type == "box_coder":
        by_prior = op.attrs["code_type"] == "decode_center_size" and op.attrs["axis"] == 1
        return Sharing("PriorBox" if by_prior else "TargetBox")
    return sharing_table("legacy").get(op.type)


def _axes(op: OpDesc, name: str) -> Any:
    return [0] if op.attrs.get("reduce_all") else op.attrs.get(name)


def _end_to_end(lods: Sequence[Lod]) -> Lod:
    return [offsets_of(pd.concat(list(map(lengths_of, level)), 0)) for level in zip(*lods, strict=True)]
