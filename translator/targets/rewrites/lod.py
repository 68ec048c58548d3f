"""Takes `lod.offsets` and `lod.attach` out of a program, in the way that suits whatever will load it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.lod_sharing import first_member, is_ragged, measured_sharing
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas.sequence_rows import filled, flat
from pirtool.ops.lod.offsets import ATTACH, OFFSETS, offsets_of
from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.lod.pinning import pinned_keeping
from pirtool.translator.op_translator.name_maps import find_way_back
from pirtool.translator.passes.dce import remove_dead_code

_READ_ANY_LOD = ("pd_op.sequence_expand", "pd_op.row_conv")


def for_paddle3(program: PirProgram) -> PirProgram:
    kept = tables.table("lod")["kept"].split()
    written = _with_lod_reset(pinned_keeping(program, lambda op: op.name in kept), _handed_on_from)
    for op in written.walk():
        if op.name == "pd_op.lod_reset" and not op.attrs["target_lod"]:
            op.set_attrs(target_lod=[0])  # Paddle 3 insists on one just when y is given, and then ignores it
    return written


def for_paddle2(program: PirProgram) -> PirProgram:
    """The legacy ops that stand for a PIR op have their own rules for LoD, so none is relied on."""
    return _with_lod_reset(
        pinned_keeping(program, lambda op: find_way_back(op.name) is not None), lambda x: x
    )


def without_lod(program: PirProgram) -> PirProgram:
    """Rows and offsets in ordinary ops. The offsets that it needs of an input become inputs.

    Those that it computes for an output become outputs, after the others.
    """
    program = pinned_keeping(program, lambda op: False)
    _fetch_offsets(program)
    added: list[str] = []

    def plain(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op.name == ATTACH:
            return rewriter.operands(op)[:1]
        if op.name == "pd_op.data":
            return [rewriter.builder.input(op.attrs["name"], op.results[0].tensor_type.with_lod(0))]
        if op.name != OFFSETS:
            return None
        ragged = as_value(op.operands[0])
        assert ragged.op is not None
        added.append(f"{ragged.op.attrs['name']}.lod{ragged.tensor_type.lod_level + op.attrs['level']}")
        return [rewriter.builder.input(added[-1], TensorType("int64", (None,)))]

    # The first sweep frees the offsets that only a fetch had a use for.
    unattached = rewrite(program, lambda rewriter, op: plain(rewriter, op) if op.name == ATTACH else None)
    result = remove_dead_code(rewrite(remove_dead_code(unattached), plain))
    _say_added(program, "inputs", added)
    return result


def _fetch_offsets(program: PirProgram) -> None:
    """Changes the pinned program itself. The caller has the LoD of an input already."""
    builder, outputs, added = Builder(program.block), program.outputs(), list[str]()
    for name, value in outputs.items():
        if (attach := value.made_by(ATTACH)) is None or not is_ragged(value.type):
            continue
        levels = builder.unpack(attach.operands[1])
        for number, offsets in enumerate(() if all(x.made_by(OFFSETS) for x in levels) else levels):
            builder.fetch(offsets, f"{name}.lod{number}", len(outputs) + len(added))
            added.append(f"{name}.lod{number}")
    _say_added(program, "outputs", added)


def _say_added(program: PirProgram, side: str, names: Sequence[str]) -> None:
    if names:
        shown = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
        warn(f"{program.source}: the target has no LoD, so offsets are added as int64 {side}: {shown}")


def _with_lod_reset(program: PirProgram, origin: Callable[[Value], Value]) -> PirProgram:
    return remove_dead_code(rewrite(program, partial(_in_paddles_ops, origin)))


def _in_paddles_ops(
    origin: Callable[[Value], Value], rewriter: Rewriter, op: Operation
) -> Sequence[Any] | None:
    if op.name == OFFSETS:
        return [_measured_offsets(as_value(rewriter.operands(op)[0]), op.attrs["level"])]
    if op.name in _READ_ANY_LOD and not is_ragged((x := as_value(op.operands[0])).type):
        # Paddle hands a LoD on through some ops that change the rows, and these would read what is left.
        new, *others = rewriter.operands(op)
        is_bare = x.made_by("pd_op.data", "pd_op.transpose", "pd_op.sequence_pool")
        operands = [new if is_bare else as_value(_stripped(as_value(new))), *others]
        return rewriter.builder.create(op.name, operands, dict(op.attrs)).results
    if op.name != ATTACH:
        return None
    x, levels = rewriter.rule_operands(op)
    if not levels:
        return [_stripped(x) if is_ragged(x.type) else x]
    if (old_model := _whole_lod_of(op)) is None:
        return [_reset(x, levels)]
    model = rewriter.values[old_model]
    return [x if origin(x) is model else pd.lod_reset(x, model)]


def _whole_lod_of(attach: Operation) -> Value | None:
    """The tensor whose LoD is attached, if there is one."""
    combine = as_value(attach.operands[1]).made_by("builtin.combine")
    reads = [as_value(level).made_by(OFFSETS) for level in combine.operands] if combine else [None]
    if (first := reads[0]) is None:
        return None
    model = as_value(first.operands[0])
    found = [read and (read.operands[0], read.attrs["level"]) for read in reads]
    return model if found == [(model, level) for level in range(-model.tensor_type.lod_level, 0)] else None


def _handed_on_from(x: Value) -> Value:
    """Where the LoD that Paddle 3 gives a value comes from, as far as that is sure."""
    while (op := x.op) is not None and is_ragged(x.type):
        if op.name == "pd_op.lod_reset" and (model := op.operands[1]) and is_ragged(model.type):
            x = model
        elif measured_sharing(op_def(op.name).signature):
            combine = (x := as_value(op.operands[0])).made_by("builtin.combine")
            x = first_member(combine.operands) if combine else x
        else:
            break
    return x


def _measured_offsets(x: Term, level: int) -> Term:
    """No op of Paddle's gives offsets, but pooling ones counts each sequence, and takes off one level."""
    counts = pd.sequence_pool(pd.lod_reset(filled([dim(x, 0), 1], 1, "float32"), x), pooltype="SUM")
    return offsets_of(flat(counts)) if level == -1 else _measured_offsets(counts, level + 1)


def _stripped(x: Term) -> Term:
    """A transposition drops the LoD in every release."""
    return pd.transpose(x, perm=list(range(x.rank)))


def _reset(x: Term, levels: Sequence[Value]) -> Term:
    """Even constant offsets go in as a tensor, since Paddle 3 fails without one."""
    outermost, *inner = map(_narrowed, levels)
    if not inner:
        return pd.lod_reset(x, outermost)
    # `lod_reset` adds a level only if it ends at the number of rows, but a broadcast keeps a LoD as it is.
    ends = [*(dim(level, 0) - 1 for level in inner), dim(x, 0)]
    carrier = pd.lod_reset(filled([ends[0], 1], 0, "float32"), outermost)
    for level, rows in zip(inner, ends[1:], strict=True):
        carrier = pd.lod_reset(
            carrier + filled([rows, *[1] * carrier.rank], 0, "float32"), level, append=True
        )
    return pd.lod_reset(x, carrier)


def _narrowed(offsets: Value) -> Term:
    """As `lod_reset` takes them: int32, and with no LoD of their own."""
    widening = offsets.made_by("pd_op.cast")
    narrow = cast(as_value(widening.operands[0]) if widening else offsets, "int32")
    return _stripped(narrow) if is_ragged(narrow.type) else narrow
