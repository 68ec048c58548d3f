"""Cuts a legacy program. It translates only what it must, so an op that pirtool lacks can be cut off."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pirtool.ops.core.errors import InputError, PirtoolError, suggestion
from pirtool.ops.core.notices import without_warnings
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.op_desc import OpDesc, Variable, simple_op
from pirtool.translator.editing.renaming import renamed
from pirtool.translator.editing.values import LOSS, find_value
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.names import Names
from pirtool.translator.translation import as_pir


def variable_named(model: Model, program: LegacyProgram, name: str, option: str) -> str:
    """Return the tensor of the main block that a user means."""
    main = program.blocks[0]
    known = {*program.feeds, *program.parameters(), *(each for op in main.ops for each in op.writes())}
    repeats = dict(zip(model.output_names(), program.fetches, strict=True))
    found = next((each for each in (name, name.removeprefix("%"), repeats.get(name)) if each in known), None)
    if found is None and name == LOSS:
        found = find_value(as_pir(model), name, option).name
    if found is None:
        hint = suggestion(name, known) or "; `pirtool show --values` lists them"
        raise InputError(
            f"{option}: {model.source} has no variable '{name}' outside branches and loops{hint}"
        )
    if found in main.vars and main.vars[found].kind != "tensor":
        raise InputError(f"{option}: '{name}' is of the kind {main.vars[found].kind}, and no tensor")
    return found


def legacy_part(
    model: Model, program: LegacyProgram, inputs: Sequence[str], outputs: Sequence[str], keeps_updates: bool
) -> Model:
    """Return the ops that compute `outputs`, when `inputs` are given.

    With `keeps_updates`, also those that update the stored values which that part reads.
    """
    main, stored = program.blocks[0], program.parameters()
    names = Names(name for block in program.blocks for name in [*block.vars, *_written(program, block.ops)])
    fed = {name: names.fresh(name) for name in inputs if name not in program.feeds}
    variables = main.vars | {new: _as_input(model, program, name, new) for name, new in fed.items()}
    variables |= {name: replace(variables[fed[name]], name=name) for name in fed if name in stored}
    # Each new input is first copied into its variable, in case that has an earlier value which is needed too.
    copies = {name: simple_op("assign", name, X=new) for name, new in fed.items()}
    updated = [name for name in stored if name not in fed] if keeps_updates else []
    ops = _needed(program, _with_copies(program, copies), outputs, updated)
    feeds = list(dict.fromkeys([*(fed.get(name, name) for name in inputs), *program.feeds]))
    earlier = {}
    for name, copy in copies.items():
        others = [op for op in ops if op is not copy]
        if name in _written(program, others):
            earlier[name] = names.fresh(name)
        elif copy in ops:
            ops, feeds[feeds.index(fed[name])] = others, name
            variables[name] = replace(variables[fed[name]], name=name)
    blocks = [replace(main, vars=variables, ops=ops), *program.blocks[1:]]
    part = model.holding(without_unused(replace(program, blocks=blocks, feeds=feeds, fetches=list(outputs))))
    return renamed(part, earlier | {fed[name]: name for name in earlier})


def _as_input(model: Model, program: LegacyProgram, name: str, new: str) -> Variable:
    """Declare an input of the type that is inferred for a variable, or else of the one that is declared."""
    declared = program.find_var(program.blocks[0], name)
    type = declared and declared.tensor_type
    with suppress(PirtoolError), without_warnings():
        inferred = as_pir(legacy_part(model, program, [], [name], False)).outputs()[name].type
        type = inferred if isinstance(inferred, TensorType) else None
    if type is None:
        raise InputError(f"--input: the type of '{name}' is neither declared nor can it be inferred")
    levels = max(type.lod_level, declared.lod_level if declared else 0)  # inferred only if an op reads them
    return Variable(new, "tensor", type.dtype, type.shape, lod_level=levels)


def _with_copies(program: LegacyProgram, copies: dict[str, OpDesc]) -> list[OpDesc]:
    """Return the main block's ops, with each copy after the last op that computes its variable."""
    main, stored = program.blocks[0], program.parameters()
    last = {name: op for op in main.ops for name in _written(program, [op]) if name not in stored}
    ops = [copy for name, copy in copies.items() if name not in last]
    for op in main.ops:
        ops += [op, *(copy for name, copy in copies.items() if last.get(name) is op)]
    return ops


def _with_bodies(program: LegacyProgram, ops: Iterable[OpDesc]) -> Iterator[OpDesc]:
    for op in ops:
        yield op
        if op.sub_block is not None:
            yield from _with_bodies(program, program.blocks[op.sub_block].ops)


def _written(program: LegacyProgram, ops: Iterable[OpDesc]) -> set[str]:
    return {name for op in _with_bodies(program, ops) for name in op.changes()}


def _read(program: LegacyProgram, ops: Iterable[OpDesc]) -> set[str]:
    return {name for op in _with_bodies(program, ops) for name in op.reads()}


def _needed(
    program: LegacyProgram, ops: list[OpDesc], outputs: Sequence[str], updated: Sequence[str]
) -> list[OpDesc]:
    """Return the ops behind the outputs, and behind the last value of those in `updated` that they read."""
    arrays = {name for name, variable in program.blocks[0].vars.items() if variable.kind != "tensor"}
    arrays |= _written(program, (op for _, op in program.all_ops() if op.type == "write_to_array"))
    live, kept = set(outputs), []
    for op in reversed(ops):
        if not live.isdisjoint(written := _written(program, [op])):
            kept.append(op)
            if op.sub_block is None:  # a body may not run, and a write to an array keeps the other elements
                live -= written - arrays
            live |= _read(program, [op])
    more = [name for name in updated if name in live and name not in outputs]
    return _needed(program, ops, [*outputs, *more], updated) if more else kept[::-1]


def without_unused(program: LegacyProgram) -> LegacyProgram:
    """Return a copy without the bodies, inputs and variables that no op names."""
    ops = list(_with_bodies(program, program.blocks[0].ops))
    numbers = {old: new for new, old in enumerate(sorted({0, *(op.sub_block or 0 for op in ops)}))}
    read = {*program.fetches, *(name for op in ops for name in op.reads())}
    named = read.union(name for op in ops for name in op.writes())

    def renumbered(op: OpDesc) -> OpDesc:
        return (
            op if op.sub_block is None else replace(op, attrs=op.attrs | {"sub_block": numbers[op.sub_block]})
        )

    blocks = [
        Block(
            numbers[block.index],
            None if block.parent is None else numbers.get(block.parent, 0),
            {name: replace(variable) for name, variable in block.vars.items() if name in named},
            list(map(renumbered, block.ops)),
            None if block.forward_block is None else numbers.get(block.forward_block),
        )
        for block in program.blocks
        if block.index in numbers
    ]
    biases = [op for op in program.fused_biases if op in ops]
    return replace(program, blocks=blocks, feeds=[n for n in program.feeds if n in read], fused_biases=biases)
