"""Finds the if/else groups of a legacy block, and the variables that each branch or loop must hand on.

Paddle exports `if c: ... else: ...` as conditional_block(c), logical_not(c), a second
conditional_block, cast(c), and one select_input for each result.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from pirtool.ops.autodiff.gradient_slots import has_gradient_block, scopes_name
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import copied_inputs, gradient_reads, local_names

# What Paddle puts between the ops of a group.
_IN_BETWEEN = ("logical_not", "cast", "fill_constant", "assign_value", "assign")


@dataclass
class Branch:
    then: OpDesc
    otherwise: OpDesc | None = None
    selects: list[OpDesc] = field(default_factory=list)
    glue: list[OpDesc] = field(default_factory=list)
    """The negation and the masks, which one `if` has no use for."""
    results: list[str] = field(default_factory=list)
    """The variables that it may set and that something reads later."""


@dataclass
class Loop:
    op: OpDesc
    results: list[str] = field(default_factory=list)
    """The variables that it may set and that something reads later, or in the next iteration."""


Statement: TypeAlias = OpDesc | Branch | Loop


@dataclass
class Tail:
    """The steps after a branch that are repeated in both arms, so that each has the types of its own arm."""

    steps: Sequence[Statement]
    results: list[str]
    """The variables that the branch or these steps may set, and that something reads later."""


@dataclass
class Access:
    """What a run of ops does to variables. A write to an array's element counts as a read of the array."""

    reads: set[str] = field(default_factory=set)
    """Those whose earlier value may be read."""
    writes: dict[str, None] = field(default_factory=dict)
    kills: set[str] = field(default_factory=set)
    """Those that are written on every path."""

    def add(self, later: "Access") -> None:
        self.reads |= later.reads - self.kills
        self.writes |= later.writes
        self.kills |= later.kills


class Statements:
    def __init__(self, program: LegacyProgram) -> None:
        self._program = program
        self._steps: dict[int, list[Statement]] = {}
        self._bodies: dict[int, Access] = {}
        self._gradient_reads = gradient_reads(program)

    def kept_by(self, op: OpDesc) -> set[str] | None:
        """For a branch or loop that has a gradient op, the names that the gradient block reads."""
        return None if has_gradient_block(op) else self._gradient_reads.get(scopes_name(op))

    def of(self, block: Block, needed: Iterable[str]) -> tuple[list[Statement], set[str]]:
        """The steps of a block that must deliver `needed`, and the variables whose first value matters."""
        steps, live = self._grouped(block), set(needed)
        for step in reversed(steps):
            access = self.access(step)
            if isinstance(step, Branch):
                step.results = [name for name in access.writes if name in live]
            elif isinstance(step, Loop):
                again = self.body(step.op).reads
                step.results = [name for name in access.writes if name in live or name in again]
            live -= access.kills
            live |= access.reads
        return steps, live

    def tail(self, branch: Branch, later: Sequence[Statement], count: int, needed: Iterable[str]) -> Tail:
        """Return the first `count` of the steps after a branch, in a block that must deliver `needed`."""
        inside, rest = Access(writes=dict.fromkeys(branch.results)), Access()
        for position, step in enumerate(later):
            (inside if position < count else rest).add(self.access(step))
        rest.add(Access(set(needed)))
        return Tail(later[:count], [name for name in inside.writes if name in rest.reads])

    def access(self, step: Statement) -> Access:
        if isinstance(step, Branch):
            then, otherwise = self._arm(step, 1), self._arm(step, 0)
            tested = step.then.inputs.get("Cond" if step.then.attrs["is_scalar_condition"] else "Input", ())
            reads = {*tested, *then.reads, *otherwise.reads}
            return Access(reads, then.writes | otherwise.writes, then.kills & otherwise.kills)
        if isinstance(step, Loop):
            body = self.body(step.op)
            return Access({*step.op.inputs["Condition"], *body.reads}, body.writes)
        reads, writes = set(step.reads()), dict.fromkeys(step.changes())
        if has_gradient_block(step):
            body = self.body(step)
            reads = {name for slot, names in step.inputs.items() if slot != "Out" for name in names}
            return Access(reads | body.reads, body.writes | writes, set(writes))
        if step.type == "write_to_array" or (step.type == "assign" and reads == writes.keys()):
            return Access(reads.union(writes))
        return Access(reads, writes, set() if step.type == "select_output" else set(writes))

    def _arm(self, branch: Branch, mask: int) -> Access:
        access = Access()
        if op := branch.then if mask else branch.otherwise:
            access.add(self.body(op))
        for select in branch.selects:
            access.add(Access({select.inputs["X"][mask]}, dict.fromkeys(select.writes()), {*select.writes()}))
        return access

    def body(self, op: OpDesc) -> Access:
        block = self._program.blocks[op.attrs["sub_block"]]
        if block.index not in self._bodies:
            whole, own = Access(), set(local_names(block))
            if op.type == "while" and (kept := self.kept_by(op)):
                whole.reads.update(kept.intersection(copied_inputs(self._program, op)))
            for step in self._grouped(block):
                whole.add(self.access(step))
            writes = {name: None for name in whole.writes if name not in own}
            self._bodies[block.index] = Access(whole.reads - own, writes, whole.kills - own)
        return self._bodies[block.index]

    def _grouped(self, block: Block) -> list[Statement]:
        if block.index not in self._steps:
            steps: list[Statement] = []
            position = 0
            while position < len(block.ops):
                op = block.ops[position]
                group = self._group(block.ops, position) if op.type == "conditional_block" else None
                found, count = group or ([Loop(op) if op.type == "while" else op], 1)
                steps += found
                position += count
            self._steps[block.index] = steps
        return self._steps[block.index]

    def _group(self, ops: Sequence[OpDesc], start: int) -> tuple[list[Statement], int]:
        """The branch that starts here, after the ops that can move above it; and how many ops that is."""
        branch = Branch(ops[start])
        condition = _condition(branch.then)
        moved: list[OpDesc] = []
        made_by: dict[str, OpDesc] = {}
        group: tuple[list[Statement], int] = [branch], 1
        access = self.access(branch)

        def derived(names: Sequence[str], type: str) -> bool:
            maker = made_by.get(names[0]) if names and names[0] not in access.writes else None
            if maker is None or maker.type != type or list(maker.reads()) != [condition]:
                return False
            branch.glue.append(maker)
            return True

        for position in range(start + 1, len(ops)) if condition else ():
            op = ops[position]
            if condition in access.writes:
                break
            if op.type in _IN_BETWEEN and _can_move_above(op, access):
                moved.append(op)
                made_by.update(dict.fromkeys(op.writes(), op))
                continue
            is_first = branch.otherwise is None and not branch.selects
            if is_first and _condition(op) and derived(op.inputs["Cond"], "logical_not"):
                branch.otherwise = op
            elif (
                op.type == "select_input" and len(op.inputs["X"]) == 2 and derived(op.inputs["Mask"], "cast")
            ):
                branch.selects.append(op)
            else:
                break
            access, group = self.access(branch), ([*moved, branch], position + 1 - start)
        return group


def _condition(op: OpDesc) -> str | None:
    names = op.inputs.get("Cond", [])
    is_plain = op.type == "conditional_block" and op.attrs["is_scalar_condition"] and len(names) == 1
    return names[0] if is_plain else None


def _can_move_above(op: OpDesc, access: Access) -> bool:
    # An `assign` may copy an array, which a body changes without setting its variable.
    copies = op.type == "assign" and not access.reads.isdisjoint(op.reads())
    touched = any(name in access.reads or name in access.writes for name in op.writes())
    return not (copies or touched or any(name in access.writes for name in op.reads()))
