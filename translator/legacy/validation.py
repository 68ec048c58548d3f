"""Holds a legacy program against the op schemas, before it is run or translated."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pirtool.ops.autodiff.gradient_slots import has_gradient_block, scopes_name
from pirtool.ops.core.attributes import Attrs, memo_of
from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Problems, Unsupported, suggestion, warn
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.meanings import schema_in
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc
from pirtool.ops.definitions.schemas import Schema, find_schema
from pirtool.ops.definitions.signatures import Port
from pirtool.translator.legacy.attributes import settled_value
from pirtool.translator.legacy.onednn import settle_onednn_ops
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.provenance import came_with_paddle3
from pirtool.translator.legacy.scopes import empty_arrays, gradient_op_faults
from pirtool.translator.legacy.sequence_gradients import settle_sequence_gradient
from pirtool.translator.legacy.sparse import sparse_faults
from pirtool.translator.legacy.tool_notes import is_note
from pirtool.translator.legacy.unknown_ops import admit, is_unknown

Fault = Invalid | Unsupported


def find_problems(program: LegacyProgram, ignore_attrs: Collection[str] = ()) -> Problems:
    """Return every fault of a program's structure. Each op is left with its full set of attributes."""
    problems = Problems(program.source)
    custom: dict[str, None] = {}
    unknown, ignored = set(filter(is_unknown, program.op_types())), frozenset(ignore_attrs)
    for block, op in program.all_ops():
        faults: Sequence[Fault]
        if op.type not in unknown:
            faults = settle_op(op, ignored)
            if op.type.endswith("_grad"):
                faults = [*faults, *settle_sequence_gradient(program, op)]
        elif not (faults := admit(program, block, op)):
            custom[op.type] = None
        for fault in faults:
            problems.add(block.place(op), fault)
    by_onednn = () if problems else settle_onednn_ops(program, ignored)
    for block, op, fault in (*by_onednn, *sparse_faults(program)):
        problems.add(block.place(op), fault)
    for type in custom:
        warn(f"{program.source}: '{type}' is taken for a custom op; without --plugin it cannot be run")
    _Definitions(program, problems).check()
    return problems


def settle_op(op: OpDesc, ignore_attrs: frozenset[str]) -> list[Fault]:
    """Give the op its full set of attributes. Ops that shared theirs are checked once, and go on sharing."""
    slots = *op.inputs, None, *op.outputs, *map(len, op.inputs.values()), *map(len, op.outputs.values())
    memo, key = memo_of(op.attrs), (op.type, op.release, ignore_attrs, slots)
    if (found := memo.get(key)) is None:
        schema, attrs = schema_in(op.type, op.release), dict(op.attrs)
        faults = [*_slot_faults(op, schema), *_settle_attributes(attrs, schema, ignore_attrs)]
        found = memo[key] = Attrs(attrs) if isinstance(op.attrs, Attrs) else attrs, faults
    op.attrs, faults = found
    return faults


def _slot_faults(op: OpDesc, schema: Schema) -> Iterator[Fault]:
    yield from _side_faults("input", op.inputs, schema.inputs, schema)
    yield from _side_faults("output", op.outputs, schema.outputs, schema)
    for name, port in schema.inputs.items():
        if not port.optional and not op.inputs.get(name):
            yield Invalid(f"input slot '{name}' is missing")


def _side_faults(
    side: str, slots: dict[str, list[str]], ports: dict[str, Port], schema: Schema
) -> Iterator[Fault]:
    for slot, names in slots.items():
        if not names or slot in schema.ignored:
            continue
        if slot in schema.refused:
            yield Unsupported(f"{side} slot '{slot}' is not supported")
        elif slot not in ports:
            yield Invalid(f"unknown {side} slot '{slot}'{suggestion(slot, ports)}; it has {', '.join(ports)}")
        elif len(names) > 1 and not ports[slot].is_list:
            yield Invalid(f"{side} slot '{slot}' takes one variable, found {len(names)}")


def _settle_attributes(attrs: dict[str, Any], schema: Schema, ignore_attrs: Collection[str]) -> list[Fault]:
    faults: list[Fault] = []
    for name in [name for name in attrs if name not in schema.attrs and name not in schema.ignored]:
        if name in ignore_attrs:
            del attrs[name]
        elif fault := _undeclared_attribute_fault(name, attrs[name], schema):
            faults.append(fault)
    for name in schema.attrs:
        try:
            attrs[name] = settled_value(schema, name, attrs)
        except RULE_ERRORS as fault:
            faults.append(fault)
    return faults


def _undeclared_attribute_fault(name: str, value: Any, schema: Schema) -> Fault | None:
    common = tables.table("common")
    if name in common["irrelevant"] or name in common["onednn_precision"] or is_note(name):
        return None
    if came_with_paddle3(schema.type, name):
        return Unsupported(
            f"attribute '{name}' came with Paddle 3; --written-by 3.3 gives the program its meaning"
        )
    if name not in common["neutral"]:
        hint = f"{suggestion(name, schema.attrs)}; --ignore-attr {name} lets it through"
        return Unsupported(f"unknown attribute '{name}'{hint}")
    if value != common["neutral"][name] and not (name[0] == "@" and schema.type in common["shaping_kernels"]):
        return Unsupported(
            f"attribute '{name}' is supported only as {common['neutral'][name]!r}, found {value!r}"
        )
    return None


class _Definitions:
    """Checks that each variable is written before it is read, in the order the ops run."""

    def __init__(self, program: LegacyProgram, problems: Problems) -> None:
        self.program = program
        self.problems = problems
        self._keepers: dict[str, OpDesc] = {}
        self.defined = {*program.feeds, *program.parameters()}
        # A tensor array starts out empty, with no op to make it.
        self.defined.update(v.name for b in program.blocks for v in b.vars.values() if v.kind != "tensor")
        self.defined.update(empty_arrays(program, program.blocks[0]))

    def check(self) -> None:
        for name in self.program.feeds:
            variable = self.program.blocks[0].vars.get(name)
            if variable is None or variable.tensor_type is None:
                self.problems.add(
                    f"feed '{name}'", Invalid("a feed must be declared with a shape and a dtype")
                )
        self._check_block(self.program.blocks[0])
        for name in self.program.fetches:
            self._check_read(f"fetch '{name}'", name)

    def _check_block(self, block: Block) -> None:
        for op in block.ops:
            if not self.defined.issuperset(op.reads()):
                for name in self._needed(op):
                    self._check_read(block.place(op), name)
            if "sub_block" in op.attrs or has_gradient_block(op):
                self._check_control_flow(block, op)
            self.defined.update(op.writes())

    def _check_control_flow(self, block: Block, op: OpDesc) -> None:
        if has_gradient_block(op):
            self._check_gradient_op(block, op)
        elif op.sub_block is not None:
            self._keepers[scopes_name(op)] = op
        if op.type == "recurrent" and isinstance(states := op.attrs.get("ex_states"), list):
            self.defined.update(map(str, states))  # its block gets them from the op
        if op.sub_block is not None:
            self._check_block(self.program.blocks[op.sub_block])

    def _check_gradient_op(self, block: Block, op: OpDesc) -> None:
        for fault in gradient_op_faults(self.program, block, op, self._keepers.get(scopes_name(op))):
            self.problems.add(block.place(op), fault)
        if isinstance(names_inside := op.attrs.get("original_output_grad"), list):
            self.defined.update(map(str, names_inside))

    def _needed(self, op: OpDesc) -> Iterator[str]:
        schema = find_schema(op.type)
        skipped = {name for slot in (schema.ignored if schema else ()) for name in op.inputs.get(slot, ())}
        if op.type == "while_grad":
            skipped.update(op.inputs.get("Out@GRAD", ()))  # one that is not set counts as zeros
        if op.type.removesuffix("_grad") == "conditional_block" and op.attrs.get("is_scalar_condition"):
            # `Input` lists what the body touches, which may include names that the body writes first.
            skipped.update(op.inputs.get("Input", ()))
        skipped.difference_update(op.inputs.get("Cond", ()), op.inputs.get("Condition", ()))
        return (name for name in op.reads() if name not in skipped)

    def _check_read(self, place: str, name: str) -> None:
        if name in self.defined or name == EMPTY:
            return
        if any(name in op.writes() for _, op in self.program.all_ops()):
            reason = f"variable '{name}' is read before it is written"
        else:
            reason = f"variable '{name}' is undefined: it is no feed, parameter or output of an op"
            reason += suggestion(name, self.defined)
        self.problems.add(place, Invalid(reason))
        self.defined.add(name)
