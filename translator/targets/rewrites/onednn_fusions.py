"""Keeps the predictor of Paddle 3 from the fusions that it gets wrong.

It fuses two ops only if nothing else reads the value between them. So that value gets one more reader, a
`shape` whose result is unused. The predictor removes it after its fusions, and it costs nothing.
"""

from collections.abc import Callable
from functools import cache

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.passes.manager import Pass
from pirtool.translator.targets.rewrites.onednn_ops import CONVOLUTIONS, FLOATS, listed, may_be_from_onednn


@cache
def _fused_with(name: str) -> frozenset[str]:
    readers = tables.table("predictor")["fusions"].get(name.removeprefix("pd_op."), "").split()
    return frozenset(f"pd_op.{each}" for each in readers) | (
        listed("activations") if "activations" in readers else frozenset()
    )


def _source(x: Value | None, *chain: str) -> Value | None:
    """Return what these ops made x from, the last of them first, each from its first operand."""
    for name in chain:
        op = x.made_by(f"pd_op.{name}") if x else None
        x = op.operands[0] if op else None
    return x


def _is_stored(x: Value | None) -> bool:
    """Return whether x is a parameter, perhaps reshaped."""
    x = _source(x, "reshape") or x
    return x is not None and x.made_by("builtin.parameter") is not None


def _lacks_kernel(x: Value, reader: Operation) -> bool:
    return x.dtype not in FLOATS and x.op is not None and reader.name in _fused_with(x.op.name)


def _misreads_slope(x: Value, reader: Operation) -> bool:
    """Paddle 3.3 holds the slope as a double, and its fusions read a float."""
    return reader.name == "pd_op.leaky_relu" and may_be_from_onednn(x)


def _replaces_activation(x: Value, reader: Operation) -> bool:
    """A fused op has room for one activation, and a second takes the place of the first."""
    return x.op is not None and {x.op.name, reader.name} <= listed("activations")


def _adds_before_transposing(x: Value, reader: Operation) -> bool:
    """The fused product adds its residual before it merges the heads of an attention."""
    return reader.name == "pd_op.add" and _source(x, "reshape", "transpose", "matmul") is not None


def _takes_for_a_bias(x: Value, reader: Operation) -> bool:
    """Any parameter that is added to a convolution is taken to hold one number a channel."""
    if reader.name != "pd_op.add" or not x.made_by(*CONVOLUTIONS):
        return False
    other = next(each for each in reader.operands if each and each is not x)
    one_a_channel = (1, x.shape[1], *[1] * (x.rank - 2))
    return _is_stored(other) and other.shape != one_a_channel


def _keeps_first_bias(x: Value, reader: Operation) -> bool:
    """One row that is added to a product with a parameter is taken for a bias, and read only once."""
    if reader.name != "pd_op.add" or not (product := x.made_by("pd_op.matmul")):
        return False
    other = next(each for each in reader.operands if each and each is not x)
    is_row = other.rank > 0 and all(size == 1 for size in other.shape[:-1])
    return is_row and _is_stored(product.operands[1]) and not _is_stored(other)


_FAULTS: tuple[Callable[[Value, Operation], bool], ...] = (
    _lacks_kernel,
    _misreads_slope,
    _replaces_activation,
    _adds_before_transposing,
    _takes_for_a_bias,
    _keeps_first_bias,
)


def _is_fusing(name: str) -> bool:
    return name in listed("in_onednn") or name in listed("fused_into_onednn")


def misfused(program: PirProgram) -> dict[Operation, Operation]:
    """Return each op that the predictor would fuse wrongly, with the reader of its result."""
    found = {}
    for op in program.ops_where(_is_fusing):
        if isinstance((x := op.results[0]).type, TensorType) and len(uses := x.uses) == 1:
            ((reader, _),) = uses
            # oneDNN takes no float16, and `shape` could not read one.
            if x.dtype != "float16" and any(is_faulty(x, reader) for is_faulty in _FAULTS):
                found[op] = reader
    return found


def _add_readers(program: PirProgram) -> PirProgram:
    makers = misfused(program)
    for block in program.blocks():
        ops, block.ops = block.ops, []
        builder = Builder(block)
        for op in ops:
            block.ops.append(op)
            if op in makers:
                builder.origin = op.origin
                builder.create("pd_op.shape", op.results[:1])
    return program


def _is_idle_reader(op: Operation) -> bool:
    return op.name == "pd_op.shape" and not op.results[0].uses


PREVENT_FUSIONS = Pass(
    "prevent wrong fusions", _add_readers, mutates=True, is_guard=True, applies=lambda p: bool(misfused(p))
)
DROP_IDLE_READERS = Pass(
    "drop the readers that prevent fusions",
    lambda program: rewrite(program, lambda _, op: () if _is_idle_reader(op) else None),
    applies=lambda program: any(map(_is_idle_reader, program.ops_where("pd_op.shape".__eq__))),
)
