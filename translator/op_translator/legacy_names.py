"""The last steps of writing a legacy program: tidying up, and giving variables their real names."""

from collections.abc import Collection, Mapping

from pirtool.ops.definitions.op_desc import OpDesc, VarRef
from pirtool.ops.definitions.signatures import traits_of
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.names import Names


def drop_superseded(program: LegacyProgram, superseded: Collection[OpDesc]) -> None:
    """Remove those of the ops whose results no other op needs."""
    needed = set(program.fetches)
    needed.update(
        name for _, op in program.all_ops() if superseded and op not in superseded for name in op.reads()
    )
    for block in reversed(program.blocks) if superseded else ():
        kept = []
        for op in reversed(block.ops):
            if op in superseded and needed.isdisjoint(op.writes()):
                for name in op.writes():
                    del block.vars[name]
            else:
                needed.update(op.reads())
                kept.append(op)
        block.ops = kept[::-1]


def drop_unused_constants(program: LegacyProgram) -> None:
    """Remove the constants that were folded into attributes."""
    read = program.used_names()
    in_bodies = {
        name
        for block in program.blocks[1:]
        for op in block.ops
        for name in op.writes()
        if name not in block.vars
    }
    constants = {type for type in program.op_types() if traits_of(type).constant}
    for block in program.blocks:
        unused = {
            name
            for op in block.ops
            if op.type in constants
            for name in op.writes()
            if name not in read
            and name not in in_bodies
            and name in block.vars
            and not block.vars[name].persistable
        }
        block.ops = [op for op in block.ops if op.type not in constants or not unused.issuperset(op.writes())]
        for name in unused.difference(name for op in block.ops for name in op.writes()):
            del block.vars[name]
        for index, op in enumerate(block.ops):
            op.index = index


def list_body_variables(program: LegacyProgram) -> None:
    """Name on each control-flow op the outer variables that its body uses, or Paddle frees them early."""
    for block in reversed(program.blocks):  # a body comes after the block that holds its op
        for op in block.ops:
            if op.sub_block is not None:
                body = program.blocks[op.sub_block]
                reads = [name for inner in body.ops for name in inner.reads()]
                writes = [name for inner in body.ops for name in inner.changes()]
                reads += [n for inner in body.ops if inner.type == "write_to_array" for n in inner.writes()]
                slot, used = ("X", reads + writes) if op.type == "while" else ("Input", reads)
                op.inputs[slot] = [name for name in dict.fromkeys(used) if name not in body.vars]
                op.outputs["Out"] = [name for name in dict.fromkeys(writes) if name not in body.vars]


def settle_names(program: LegacyProgram, wanted: Mapping[str, str], outputs: Mapping[str, str]) -> None:
    """Inputs, parameters and outputs get exactly their names, in that order of precedence."""
    names = Names()
    final: dict[str, str] = {}
    arrays = {name for block in program.blocks for name, v in block.vars.items() if v.kind == "array"}
    everything = [name for block in program.blocks for name in block.vars]
    for name in [*program.feeds, *program.parameters(), *outputs, *everything]:
        if name not in final:
            final[name] = names.fresh(outputs.get(name) or wanted[name])
            if name in arrays and name not in outputs and final[name][-1].isdigit():
                # Paddle 2.6 names an array's elements by appending digits, so `a_1` would take over `a_10`.
                final[name] = names.fresh(f"{final[name]}.out")

    def renamed(listed: list[str]) -> list[str]:
        return [final.get(name, name) for name in listed]

    for block in program.blocks:
        for variable in block.vars.values():
            variable.name = final[variable.name]
        block.vars = {variable.name: variable for variable in block.vars.values()}
        for op in block.ops:
            op.inputs = {slot: renamed(listed) for slot, listed in op.inputs.items()}
            op.outputs = {slot: renamed(listed) for slot, listed in op.outputs.items()}
            for attr, value in op.attrs.items():
                if isinstance(value, VarRef):
                    op.attrs[attr] = VarRef(tuple(renamed(list(value.names))), value.is_list)
    program.feeds, program.fetches = renamed(program.feeds), renamed(program.fetches)
