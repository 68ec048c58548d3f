"""A `pylayer` is read as its forward ops, and its gradient op as the ops of its backward block.

The last forward op keeps that block as a note, which every format holds. So `grad` can use it, and a
`.pdmodel` gets the `pylayer` back.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import from_paddle_dims, to_paddle_dims
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable, simple_op
from pirtool.translator.ir.core import IN_PYLAYER
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.validation import settle_op

BACKWARD_NOTE = "pylayer_backward"


@dataclass
class Backward:
    """A backward block. It reads `OUTPUT@GRAD` and values of the forward pass, and writes `INPUT@GRAD`."""

    inputs: list[str]
    outputs: list[str]
    block: Block

    def forward_values(self) -> list[str]:
        known = {name + GRAD for name in self.outputs}
        found = []
        for op in self.block.ops:
            found += [name for name in op.reads() if name not in known]
            known.update(op.reads(), op.writes())
        return list(dict.fromkeys(found))

    def as_note(self) -> str | None:
        """Return the block as JSON, or None if it has a body or an attribute that JSON cannot hold."""
        idle = set(tables.table("common")["irrelevant"]) - {"is_test"}
        ops = [
            [op.type, op.inputs, op.outputs, {name: v for name, v in op.attrs.items() if name not in idle}]
            for op in self.block.ops
        ]
        typed = {name: each.tensor_type for name, each in self.block.vars.items()}
        variables = {name: [type.dtype, to_paddle_dims(type.shape)] for name, type in typed.items() if type}
        try:
            text = json.dumps([self.inputs, self.outputs, variables, ops], separators=(",", ":"))
        except TypeError:
            return None
        return None if any(op.sub_block is not None for op in self.block.ops) else text

    @staticmethod
    def from_note(text: str) -> "Backward":
        try:
            inputs, outputs, variables, ops = json.loads(text)
            declared = {
                n: Variable(n, "tensor", str(t), from_paddle_dims(s)) for n, (t, s) in variables.items()
            }
            descs = [
                OpDesc(str(type), _slots(read), _slots(written), dict(attrs), index)
                for index, (type, read, written, attrs) in enumerate(ops)
            ]
            return Backward(list(map(str, inputs)), list(map(str, outputs)), Block(0, None, declared, descs))
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise Unsupported(f"the note '{BACKWARD_NOTE}' is damaged") from None


def _slots(stored: dict[str, Any]) -> dict[str, list[str]]:
    return {slot: list(map(str, names)) for slot, names in stored.items()}


def inline_pylayers(program: LegacyProgram) -> None:
    spent: list[Block] = []
    program.replace_ops(partial(_forward_ops, program, spent))
    program.replace_ops(partial(_backward_ops, program, spent))
    for block in spent:
        block.ops, block.vars = [], {}
    while any(program.blocks[-1] is block for block in spent):
        program.blocks.pop()


def _forward_ops(program: LegacyProgram, spent: list[Block], block: Block, op: OpDesc) -> list[OpDesc]:
    indices = op.attrs.get("blocks") if op.type == "pylayer" else None
    later = range(block.index + 1, len(program.blocks))
    if (
        not isinstance(indices, list)
        or not indices
        or not all(type(i) is int and i in later for i in indices)
    ):
        return []
    body, *backward = (program.blocks[index] for index in indices)
    if not body.ops or any(program.find_var(block, name) for name in body.vars):
        return []
    _move_into(program, block, body)
    _note_as_forward(program, body)
    ends = op.inputs.get("Input", []), op.outputs.get("Out", [])
    if backward and (note := Backward(*ends, backward[0]).as_note()):
        _note(body.ops[-1], BACKWARD_NOTE, "string", note)
    spent += [body, *backward]
    return body.ops


def _move_into(program: LegacyProgram, block: Block, body: Block) -> None:
    block.vars |= body.vars
    for inner in program.blocks:
        inner.parent = block.index if inner.parent == body.index else inner.parent


def _note(op: OpDesc, name: str, kind: str, value: object) -> None:
    op.attrs, op.kinds = op.attrs | {name: value}, op.kinds | {name: kind}


def _note_as_forward(program: LegacyProgram, body: Block) -> None:
    for op in body.ops:
        _note(op, *IN_PYLAYER)
        if op.sub_block in range(body.index + 1, len(program.blocks)):
            _note_as_forward(program, program.blocks[op.attrs["sub_block"]])


def _backward_ops(program: LegacyProgram, spent: list[Block], block: Block, op: OpDesc) -> list[OpDesc]:
    body = next((each for each in spent if each.index == op.attrs.get("backward_block")), None)
    if op.type != "pylayer_grad" or body is None or any(each.sub_block is not None for each in body.ops):
        return []
    own = {name: f"{name}@pylayer{body.index}" for each in body.ops for name in each.writes()}
    block.vars |= {
        own[name]: replace(each, name=own[name]) for name, each in body.vars.items() if name in own
    }

    def renamed(slots: dict[str, list[str]], names: dict[str, str]) -> dict[str, list[str]]:
        return {slot: [names.get(name, name) for name in listed] for slot, listed in slots.items()}

    ops, written = [], dict[str, str]()
    for each in body.ops:
        ops.append(replace(each, inputs=renamed(each.inputs, written), outputs=renamed(each.outputs, own)))
        written |= {name: own[name] for name in each.writes()}
    for name, gradient in zip(op.inputs.get("Input", ()), op.outputs.get("Input" + GRAD, ()), strict=False):
        if gradient != EMPTY and name + GRAD in own:
            ops.append(simple_op("assign", gradient, X=own[name + GRAD]))
        elif gradient != EMPTY:
            ops.append(simple_op("fill_any_like", gradient, {"value": 0.0}, X=name))
    return ops


def with_pylayers(program: LegacyProgram) -> LegacyProgram:
    """Return the program with a `pylayer` for each backward block that it keeps, as Paddle 2.6 needs."""
    main, *bodies = program.blocks
    if not any(BACKWARD_NOTE in op.attrs for op in main.ops):
        return program
    folded = replace(
        program, blocks=[main := replace(main, vars=dict(main.vars), ops=list(main.ops)), *bodies]
    )
    for ops in list(_layers(main.ops)):
        _fold(folded, ops, Backward.from_note(ops[-1].attrs[BACKWARD_NOTE]))
    return folded


def _layers(ops: list[OpDesc]) -> Iterator[list[OpDesc]]:
    run: list[OpDesc] = []
    for op in ops:
        run = [*run, op] if op.attrs.get(IN_PYLAYER[0]) else []
        if run and BACKWARD_NOTE in op.attrs:
            yield run
            run = []


def _fold(program: LegacyProgram, ops: list[OpDesc], backward: Backward) -> None:
    """The ops stay as they are if the layer is no longer whole, or if others read what is inside it."""
    main = program.blocks[0]
    written = {name for op in ops for name in op.writes()}
    inside = written - set(backward.outputs)
    outside = {*program.fetches, *(n for _, op in program.all_ops() if op not in ops for n in op.reads())}
    is_whole = written >= set(backward.outputs) and main.vars.keys() >= {
        *backward.inputs,
        *backward.forward_values(),
    }
    if not is_whole or not inside.isdisjoint(outside) or any(op.sub_block is not None for op in ops):
        return
    for op in backward.block.ops:
        if settle_op(op, frozenset()):
            return
    own = {name: main.vars.pop(name) for name in inside if not main.vars[name].persistable}
    body = Block(len(program.blocks), 0, own, ops)
    program.blocks += [
        body,
        replace(backward.block, index=body.index + 1, parent=0, forward_block=body.index),
    ]
    scope = f"pylayer{body.index}.scope"
    main.vars[scope] = Variable(scope, "step_scopes")
    layer = OpDesc("pylayer", {"Input": backward.inputs}, {"Out": backward.outputs, "Scope": [scope]})
    _note(layer, "blocks", "blocks", [body.index, body.index + 1])
    first = main.ops.index(ops[0])
    main.ops[first : first + len(ops)] = [layer]
