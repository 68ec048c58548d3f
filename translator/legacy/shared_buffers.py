"""Variables that are parts of one buffer. Copies are spelt out, since PIR has no such values.

`coalesce_tensor` makes such a buffer: of gradients, to reduce them at once, or of an RNN's weights.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from pirtool.ops.core.lazy import np
from pirtool.ops.definitions.op_desc import OpDesc, Variable, simple_op
from pirtool.ops.pir.distributed import alignment
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.weights import Weight, weight_array, weight_type

_FLAT_COPY = "@flat"


def spell_out_sharing(program: LegacyProgram) -> None:
    """Join the parts before each op that reads the buffer, and split it after each that writes it."""
    buffers = [(block, op) for block, op in program.all_ops() if op.type == "coalesce_tensor"]
    for block, op in buffers:
        parts = [program.find_var(block, name) for name in op.outputs.get("Output", ())]
        later = block.ops[block.ops.index(op) + 1 :]
        whole = program.find_var(block, "".join(op.outputs.get("FusedOutput", ())))
        sized = [part for part in parts if part and part.tensor_type and None not in part.tensor_type.shape]
        if whole and sized == parts and _is_shared(op, later, whole):
            program.replace_ops(_Buffer(program, op, later, whole, sized))


def _is_shared(op: OpDesc, later: list[OpDesc], whole: Variable) -> bool:
    """Return whether the op does more than copy: it only makes room, or something is written afterwards."""
    names = {whole.name, *op.outputs["Output"]}
    is_filled = op.attrs.get("copy_data") or op.attrs.get("set_constant")
    return not is_filled or any(not names.isdisjoint(each.writes()) for each in later)


class _Buffer:
    def __init__(
        self, program: LegacyProgram, op: OpDesc, later: list[OpDesc], whole: Variable, parts: list[Variable]
    ) -> None:
        self._op, self._later, self._whole, self._parts = op, set(later), whole, parts
        is_kept = whole.persistable or whole.name in program.fetches
        self._last = [op, *later][-1] if is_kept else None
        if not is_kept:  # without the padding between the parts
            whole.shape = (sum(map(_size, parts)),)
        self._is_packed = not (is_kept and op.attrs.get("use_align", True))

    def __call__(self, block: Block, op: OpDesc) -> list[OpDesc]:
        if op is not self._op and op not in self._later:
            return []
        ops = list(self._first_contents()) if op is self._op else [op]
        if op is not self._op and self._whole.name in op.reads():
            ops.insert(0, self._joined())
        if op is not self._op and self._whole.name in op.writes():
            ops += self._split()
        return ops + [self._joined()] * (op is self._last)

    def _first_contents(self) -> Iterator[OpDesc]:
        attrs = self._op.attrs
        for source, part in zip(self._op.inputs.get("Input", ()), self._parts, strict=False):
            if attrs.get("copy_data"):
                yield simple_op("assign", part.name, X=source)
            else:
                value = attrs.get("constant", 0.0) if attrs.get("set_constant") else 0.0
                yield simple_op(
                    "fill_constant",
                    part.name,
                    {"shape": list(part.shape or ()), "dtype": part.dtype, "value": value},
                )

    def _joined(self) -> OpDesc:
        names = [part.name for part in self._parts]
        attrs = {"dtype": self._parts[0].dtype, "copy_data": True, "use_align": not self._is_packed}
        attrs["align_size"] = self._op.attrs.get("align_size", -1)
        outputs = {"Output": [f"{name}@joined" for name in names], "FusedOutput": [self._whole.name]}
        return OpDesc("coalesce_tensor", {"Input": names}, outputs, attrs)

    def _split(self) -> Iterator[OpDesc]:
        start, step = (
            0,
            1
            if self._is_packed
            else alignment(self._op.attrs.get("align_size", -1), str(self._parts[0].dtype)),
        )
        for part in self._parts:
            bounds = {"axes": [0], "starts": [start], "ends": [start + _size(part)]}
            yield simple_op("slice", flat := f"{part.name}@part", bounds, Input=self._whole.name)
            yield simple_op("reshape2", part.name, {"shape": list(part.shape or ())}, X=flat)
            start += -(-_size(part) // step) * step


def _size(variable: Variable) -> int:
    return math.prod(size or 0 for size in variable.shape or ())


def keep_flat_copies(program: LegacyProgram, weights: Mapping[str, Weight]) -> bool:
    """Append ops that keep an RNN's flat weight equal to its trained parts, and return whether any were.

    The startup program of Paddle 2 makes them one buffer, and a checkpoint holds it twice. Were the flat one
    to go stale, loading it would undo the training.
    """
    if "rnn" not in program.op_types():
        return False
    main, written = program.blocks[0], {name for _, op in program.all_ops() for name in op.writes()}
    idle = [name for name in weights if name not in written and name not in program.used_names()]
    added = []
    for parts in dict.fromkeys(tuple(op.inputs.get("WeightList", ())) for op in main.ops if op.type == "rnn"):
        if written.isdisjoint(parts) or not weights.keys() >= set(parts):
            continue
        joined = np.concatenate([weight_array(weights[name]).ravel() for name in parts])
        alike = (name for name in idle if weight_type(weights[name]).shape == joined.shape)
        for name in (name for name in alike if np.array_equal(weight_array(weights[name]), joined, True)):
            outputs = {"Output": [part + _FLAT_COPY for part in parts], "FusedOutput": [name]}
            attrs = {"dtype": joined.dtype.name, "copy_data": True, "use_align": False}
            added.append(OpDesc("coalesce_tensor", {"Input": list(parts)}, outputs, attrs))
    last = main.ops[-1]
    program.replace_ops(lambda block, op: [op, *added] if op is last else [])
    return bool(added)


def without_flat_copies(program: LegacyProgram, kept: Collection[str]) -> LegacyProgram:
    """Return the program without the ops of `keep_flat_copies`, but for those that write one of `kept`."""

    def is_dropped(op: OpDesc) -> bool:
        is_copy = op.type == "coalesce_tensor" and op.outputs["Output"][0].endswith(_FLAT_COPY)
        return is_copy and op.outputs["FusedOutput"][0] not in kept

    main, *bodies = program.blocks
    if not any(map(is_dropped, main.ops)):
        return program
    return replace(
        program, blocks=[replace(main, ops=[op for op in main.ops if not is_dropped(op)]), *bodies]
    )
