"""Shared buffers in a legacy program."""

from collections.abc import Iterator
from dataclasses import replace

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import OpDesc, simple_op
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.aliasing.analysis import Access, Overwrite, Sharing, overwrites
from pirtool.translator.legacy.program import Block, LegacyProgram

_VIEWS = ("flatten2", "flatten_contiguous_range", "reshape2", "squeeze2", "unsqueeze2")


def _listed(key: str) -> list[str]:
    return str(tables.table("aliases")[f"legacy_{key}"]).split()


def _first(slots: dict[str, list[str]], *names: str) -> str | None:
    return next((slots[name][0] for name in names if slots.get(name)), None)


def _ends(op: OpDesc) -> tuple[str | None, str | None]:
    return _first(op.inputs, "X", "Input", "x"), _first(op.outputs, "Out", "Output", "Y", "out")


def _accesses(
    program: LegacyProgram, block: Block, within: tuple[int, ...], loops: tuple[int, ...]
) -> Iterator[Access]:
    reusing, sometimes = _listed("reusing"), _listed("sometimes_shared")
    for op in block.ops:
        if (body := op.sub_block) is not None:
            inner = (*loops, body) if op.type != "conditional_block" else loops
            yield from _accesses(program, program.blocks[body], (*within, body), inner)
            yield Access(op, within, loops, [*op.inputs.get("Cond", ()), *op.inputs.get("Condition", ())])
            continue
        access, (x, out) = Access(op, within, loops, op.reads(), op.changes()), _ends(op)
        if x and out and (op.type == "share_data" or (op.type in sometimes and op.attrs.get("is_test"))):
            access.shares = [(out, x, Sharing.ALWAYS if op.type == "share_data" else Sharing.SOMETIMES)]
            access.writes = ()
        elif x and out and op.type in reusing and x != out:
            access.reuses, access.keeps_elements = (x, out), op.type in _VIEWS
        yield access


def _found(program: LegacyProgram) -> list[Overwrite]:
    if program.op_types().isdisjoint(("share_data", *_listed("sometimes_shared"))):
        return []
    accesses = list(_accesses(program, program.blocks[0], (), ()))
    found = overwrites(accesses, {*program.fetches, *program.parameters()}, reuses_sources=False)
    # To set elements is the meaning of `set_value`, also where the file gives its result a new name.
    return [each._replace(is_stated=True) if each.access.op.type == "set_value" else each for each in found]


def spell_out_writes(program: LegacyProgram, problems: Problems) -> None:
    """Change the program itself: copy each stated write to the buffer's other names, and end the sharing."""
    if "share_data" not in program.op_types() or not (
        stated := [each for each in _found(program) if each.is_stated]
    ):
        return
    homes = {op: block for block, op in program.all_ops()}
    echoes: dict[OpDesc, list[OpDesc]] = {}
    for each in stated:
        try:
            echoes.setdefault(each.access.op, []).extend(_echo(program, homes[each.access.op], each))
        except Unsupported as fault:
            problems.add(homes[each.access.op].place(each.access.op), fault)
    program.replace_ops(lambda block, op: _with_own_buffer(block, op) or [op, *echoes.get(op, ())])


def _echo(program: LegacyProgram, block: Block, write: Overwrite) -> list[OpDesc]:
    op, other = write.access.op, str(write.other)
    x, out = _ends(op)
    source = str(write.name if write.name in op.writes() else out)
    given, own = (getattr(program.find_var(block, name), "shape", None) for name in (x or source, other))
    is_resized = (
        write.name not in op.reads() and op.type == "assign" and None not in (given, own) and given != own
    )
    if is_resized or not write.is_certain:
        when = "that may have another shape" if is_resized else "only on some paths"
        raise Unsupported(
            f"it writes to '{write.name}', whose buffer '{other}' shares {when}; clone() it first"
        )
    if write.name in op.reads():
        return [simple_op("assign", other, X=source)]
    # A write of another size would get a buffer of its own. This fails on one, rather than be wrong.
    sizes, fitted = f"{other}@shape", f"{other}@echo"
    fitting = OpDesc("reshape2", {"X": [source], "Shape": [sizes]}, {"Out": [fitted]}, {"shape": []})
    return [simple_op("shape", sizes, Input=other), fitting, simple_op("assign", other, X=fitted)]


def _with_own_buffer(block: Block, op: OpDesc) -> list[OpDesc]:
    x, out = _ends(op)
    if op.type not in ("share_data", *_listed("sometimes_shared")) or not x or not out or x.endswith("@copy"):
        return []
    copy = f"{out}@copy"
    if declared := block.vars.get(out):
        block.vars[copy] = replace(declared, name=copy, persistable=False)
    return [simple_op("assign", copy, X=x), replace(op, inputs={"X": [copy]})]


def _overwrites_its_operand(op: OpDesc) -> bool:
    """Return whether a kernel may write elements of an operand that it has yet to read."""
    _, out = _ends(op)
    if not out or op.sub_block is not None or out not in op.reads():
        return False
    if op.type in (*_listed("reusing"), *_listed("safe_in_place")):
        return False
    name = tables.entry(op.type).get("pir") if op.type in tables.families() else None
    signature = find_signature(name) if name else None
    if signature is None or signature.in_place or signature.state:
        return False
    traits = signature.traits
    return not (traits.pointwise or traits.reshapes or traits.effect or 0 in signature.read_for_shape)


def hazards(program: LegacyProgram) -> list[tuple[str, str]]:
    """Return the type and the place of each op that Paddle may let overwrite what is still needed."""
    ops = {each.access.op for each in _found(program)}
    return [
        (op.type, block.place(op))
        for block, op in program.all_ops()
        if op in ops or _overwrites_its_operand(op)
    ]


def without_hazards(program: LegacyProgram) -> LegacyProgram:
    """Return the program with the copies that keep Paddle from overwriting what is still needed."""
    is_shared = bool(_found(program))
    if not is_shared and not any(_overwrites_its_operand(op) for _, op in program.all_ops()):
        return program

    def guarded(block: Block, op: OpDesc) -> list[OpDesc]:
        if not _overwrites_its_operand(op):
            return _with_own_buffer(block, op) if is_shared else []
        out = str(_ends(op)[1])
        outputs = {
            slot: [f"{out}@new" if n == out else n for n in names] for slot, names in op.outputs.items()
        }
        return [replace(op, outputs=outputs), simple_op("assign", out, X=f"{out}@new")]

    copy = replace(program, blocks=[replace(block, vars=dict(block.vars)) for block in program.blocks])
    copy.replace_ops(guarded)
    return copy
