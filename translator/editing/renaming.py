"""Gives inputs, outputs and stored values other names."""

from collections.abc import Mapping
from dataclasses import replace

from pirtool.ops.definitions.op_desc import OpDesc, VarRef
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.names import Names


def renamed(model: Model, names: Mapping[str, str]) -> Model:
    """Return the model in its own IR. An inner value that has one of the new names gives it up."""
    if not names:
        return model
    program = model.program
    changed = _in_pir(program, names) if isinstance(program, PirProgram) else _in_legacy(program, names)
    weights = {names.get(name, name): weight for name, weight in model.weights.items()}
    return replace(model.holding(changed), weights=weights)


def _making_way(names: Mapping[str, str], used: set[str]) -> dict[str, str]:
    pool = Names([*used, *names.values()])
    return {name: pool.fresh(name) for name in names.values() if name in used} | dict(names)


def _in_pir(program: PirProgram, names: Mapping[str, str]) -> PirProgram:
    copy = rewrite(program)
    values = [value for op in copy.walk() for value in op.results if value.name]
    names = _making_way(names, {str(value.name) for value in values})
    for value in values:
        value.name = names.get(str(value.name), value.name)
    for op in copy.ops_where(("pd_op.data", "pd_op.fetch", "builtin.parameter").__contains__):
        op.set_attrs(name=names.get(op.attrs["name"], op.attrs["name"]))
    return copy


def _in_legacy(program: LegacyProgram, names: Mapping[str, str]) -> LegacyProgram:
    used = {name for block in program.blocks for name in block.vars}
    names = _making_way(names, used | {name for _, op in program.all_ops() for name in op.writes()})

    def listed(old: list[str] | tuple[str, ...]) -> list[str]:
        return [names.get(name, name) for name in old]

    def changed(op: OpDesc) -> OpDesc:
        inputs, outputs = (
            {slot: listed(old) for slot, old in side.items()} for side in (op.inputs, op.outputs)
        )
        named = {
            k: replace(v, names=tuple(listed(v.names))) for k, v in op.attrs.items() if isinstance(v, VarRef)
        }
        return replace(op, inputs=inputs, outputs=outputs, attrs=op.attrs | named if named else op.attrs)

    blocks = [
        replace(
            block,
            vars={
                new: replace(each, name=new)
                for new, each in zip(listed(list(block.vars)), block.vars.values(), strict=True)
            },
            ops=list(map(changed, block.ops)),
        )
        for block in program.blocks
    ]
    return replace(program, blocks=blocks, feeds=listed(program.feeds), fetches=listed(program.fetches))
