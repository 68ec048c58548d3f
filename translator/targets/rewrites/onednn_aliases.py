"""Copies the results of oneDNN that the predictor of Paddle 3 would overwrite while they are still needed.

The predictor converts such a result to Paddle's layout once for each of Paddle's own kernels that reads it.
Where the layouts are the same, the conversion only shares the memory. The in-place pass takes it for a new
tensor that is read once, and lets the kernel overwrite it. The copy is `maximum(x, x)`, since the predictor
removes an `assign` or a `scale`, or runs it in place too.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.core.types import COMPLEX, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.onednn_ops import FLOATS, listed, may_be_from_onednn


def _overwritten_position(name: str) -> int | None:
    return (
        0
        if name in listed("overwriting") or name in listed("overwriting_other_dtypes")
        else 1
        if name == "pd_op.where"
        else None
    )


def _may_be_overwritten(op: Operation) -> Value | None:
    """The in-place pass wants a result of the same size, and every size but the first to be known."""
    x = op.operands[_overwritten_position(op.name) or 0]
    if x is None or not isinstance(x.type, TensorType) or x.dtype == "bool":
        return None
    if x.dtype in COMPLEX:
        return None  # oneDNN gives no such result, and `maximum` could not copy one
    if x.dtype in FLOATS and op.name in listed("overwriting_other_dtypes"):
        return None
    return None if None in x.shape[1:] or x.shape == (None,) else x


class _Readers:
    """Who reads each value, once the predictor has merged the ops that compute the same."""

    def __init__(self, program: PirProgram) -> None:
        self._twins: dict[Value | None, Value] = {}
        self._readers: defaultdict[Value | None, set[Operation]] = defaultdict(set)
        seen: dict[Hashable, Operation] = {}
        for op in program.walk():
            operands = [self._twins.get(x, x) for x in op.operands]
            signature = op_def(op.name).signature
            key = op.name, (frozenset if signature.traits.commutative else tuple)(operands), op.attrs
            first = op if op.regions or signature.traits.effect else seen.setdefault(key, op)
            self._twins.update(zip(op.results, first.results, strict=False))
            for x in operands if op.name not in ("pd_op.shape", "pd_op.shape64") else ():
                self._readers[x].add(first)
            for x in op.reads() if op.name == "pd_op.while" else ():  # the next trip reads it again
                self._readers[self._twins.get(x, x)].add(op)

    def share_onednn_memory(self, value: Value) -> bool:
        """Whether the value may be in the memory of a oneDNN result that has another reader."""
        pending, seen = [(value, False)], set[tuple[Value, bool]]()
        while pending:
            x, is_shared = pending.pop()
            is_shared |= len(self._readers[self._twins.get(x, x)]) > 1
            if x.op is None or (x, is_shared) in seen:
                continue
            if is_shared and may_be_from_onednn(x) and x.op.name not in ("pd_op.dropout", "pd_op.unsqueeze"):
                return True
            seen.add((x, is_shared))
            pending += [(source, is_shared) for source in _passed_on(x, x.op) if source]
        return False


def _passed_on(x: Value, op: Operation) -> list[Value | None]:
    """Return the values whose memory a result may have."""
    if op.name == "pd_op.if":
        return [body.yielded[op.results.index(x)] for body in op.blocks]
    return op.operands[:1] if op.name in (*listed("passing_on"), "builtin.split", "builtin.slice") else []


def overwriting_ops(program: PirProgram) -> set[Operation]:
    """Return the ops that the predictor would let overwrite a value that is still needed."""
    ops = program.ops_where(lambda name: _overwritten_position(name) is not None)
    writers = {op: x for op in ops if (x := _may_be_overwritten(op))}
    if not writers:
        return set()
    readers = _Readers(program)
    return {op for op, x in writers.items() if readers.share_onednn_memory(x)}


def _copy_exposed(program: PirProgram) -> PirProgram:
    exposed = overwriting_ops(program)
    for block in program.blocks():
        ops, block.ops = block.ops, []
        builder = Builder(block)
        for op in ops:
            if op in exposed:
                builder.origin, position = op.origin, _overwritten_position(op.name) or 0
                op.set_operand(
                    position, builder.create("pd_op.maximum", [op.operands[position]] * 2).results[0]
                )
            block.ops.append(op)
    return program


def _is_copy(op: Operation) -> bool:
    return op.name == "pd_op.maximum" and op.operands[0] is op.operands[1]


def _without_copy(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    return rewriter.operands(op)[:1] if _is_copy(op) else None


COPY_ONEDNN_RESULTS = Pass(
    "copy oneDNN's shared results",
    _copy_exposed,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(overwriting_ops(program)),
)
DROP_ONEDNN_COPIES = Pass(
    "drop the copies of oneDNN's results",
    lambda program: rewrite(program, _without_copy),
    needs=(PURIFY,),
    applies=lambda program: any(map(_is_copy, program.ops_where("pd_op.maximum".__eq__))),
)
