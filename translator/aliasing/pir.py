"""Shared buffers in a PIR program."""

from collections.abc import Iterator

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.ops.core.types import TensorType, compatible, without_values
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.aliasing.analysis import Access, Overwrite, Sharing, overwrites
from pirtool.translator.ir.core import Block, Operation, PirProgram, Region, Value
from pirtool.translator.ir.effects import overwritten_operands

DETACHING = ("pd_op.share_data", "pd_op.share_data_")


def _listed(key: str) -> set[str]:
    return {f"pd_op.{name}" for name in tables.table("aliases")[f"pir_{key}"].split()}


class _Lister:
    """A value and the results of the in-place ops on it are one name."""

    def __init__(self) -> None:
        self._reusing, self._sometimes = _listed("reusing"), _listed("sometimes_shared")
        self._names: dict[Value, Value] = {}

    def name(self, value: Value) -> Value:
        return self._names.get(value, value)

    def accesses(self, block: Block, within: tuple[Block, ...], loops: tuple[Block, ...]) -> Iterator[Access]:
        for op in block.ops:
            for body in op.blocks:
                yield from self.accesses(
                    body, (*within, body), (*loops, body) if op.name == "pd_op.while" else loops
                )
            reads = [self.name(x) for x in op.operands if x]
            access = Access(op, within, loops, reads, list(map(self.name, overwritten_operands(op))))
            access.shares = [(new, self.name(old), when) for new, old, when in self._shares(op)]
            signature, x = find_signature(op.name), next(iter(op.operands), None)
            if signature and x and op.name in self._reusing and isinstance(x.type, TensorType):
                access.keeps_elements = signature.traits.reshapes
                if access.keeps_elements or compatible(
                    without_values(x.type), without_values(op.results[0].type)
                ):
                    access.reuses = self.name(x), op.results[0]
            for result, position in signature.in_place.items() if signature else ():
                if operand := op.operands[position]:
                    self._names[op.results[result]] = self.name(operand)
            yield access

    def _shares(self, op: Operation) -> Iterator[tuple[Value, Value, Sharing]]:
        x = next(iter(op.operands), None)
        if x and op.name in DETACHING:
            yield op.results[0], x, Sharing.ALWAYS
        elif x and op.name in self._sometimes and op.attrs.get("is_test", True):
            yield op.results[0], x, Sharing.SOMETIMES
        for body in op.blocks if op.name == "pd_op.if" else ():
            for result, value in zip(op.results, body.yielded, strict=True):
                if value and isinstance(value.type, TensorType):
                    yield result, value, Sharing.IN_AN_ARM


def _found(program: PirProgram) -> list[Overwrite]:
    names = program.op_names()
    is_written = any(name.endswith("_") for name in names - {"pd_op.batch_norm_"})
    if names.isdisjoint((*DETACHING, "pd_op.if")) and (
        not is_written or names.isdisjoint(_listed("sometimes_shared"))
    ):
        return []
    accesses = list(_Lister().accesses(program.block, (), ()))
    return list(overwrites(accesses, set(program.parameters().values()), reuses_sources=True))


def spell_out_writes(program: PirProgram, problems: Problems) -> None:
    """Change the program itself: copy each stated write to the buffer's other names, and end the sharing."""
    if program.op_names().isdisjoint((*DETACHING, "pd_op.if")) or not any(
        n.endswith("_") for n in program.op_names()
    ):
        return
    if not (stated := [each for each in _found(program) if each.is_stated]):
        return
    after: dict[Operation, list[Operation]] = {}
    for each in stated:
        if echo := _echo(each):
            after.setdefault(each.access.op, []).append(echo)
        else:
            reason = (
                "it writes to a buffer that another value shares only on some paths; clone() the value first"
            )
            problems.add(program.place(each.access.op), Unsupported(reason))
    for block in program.blocks():
        block.ops = [new for op in block.ops for new in (op, *after.get(op, ()))]
    end_sharing(program, in_arms=not all(each.is_certain for each in stated))


def _echo(write: Overwrite) -> Operation | None:
    """Return the op that copies a write to the other name, whenever the two share."""
    name, other, origin = write.name, write.other, write.access.op.origin
    assert isinstance(name, Value) and isinstance(other, Value)
    arm = None if write.is_certain else _sharing_arm(name, other) or _sharing_arm(other, name)
    if not write.is_certain and arm is None:
        return None
    copy = Operation("pd_op.assign_out_", [name, other], {}, [without_values(other.type)], origin=origin)
    if arm is None:
        return copy
    branch, position = arm
    bodies = [Block(), Block()]
    bodies[position].ops.append(copy)
    for body in bodies:
        body.ops.append(Operation("cf.yield", [], {}, []))
    return Operation("pd_op.if", branch.operands, {}, [], [Region([body]) for body in bodies], origin)


def _sharing_arm(result: Value, handed_on: Value) -> tuple[Operation, int] | None:
    """Return the `if` whose result is the other value in just one arm, and that arm."""
    if (branch := result.made_by("pd_op.if")) is None:
        return None
    position = branch.results.index(result)
    arms = [at for at, body in enumerate(branch.blocks) if body.yielded[position] is handed_on]
    return (branch, arms[0]) if len(arms) == 1 else None


def hazards(program: PirProgram) -> list[tuple[str, str]]:
    """Return the name and the place of each op that Paddle may let overwrite what is still needed."""
    ops = dict.fromkeys(each.access.op for each in _found(program))
    places = program.places() if ops else {}
    return [(op.name, places[op]) for op in ops]


def writes_through_a_view(program: PirProgram) -> bool:
    return any(name.endswith("_") for name in program.op_names()) and any(
        each.access.writes for each in _found(program)
    )


def is_shared_by_detaching(program: PirProgram) -> bool:
    return not program.op_names().isdisjoint(DETACHING) and bool(_found(program))


def end_sharing(program: PirProgram, in_arms: bool = False) -> PirProgram:
    """Change the program itself, so that `share_data`, and if asked each arm, hands on a copy of its own."""
    ends = {body.ops[-1] for op in program.ops_where("pd_op.if".__eq__) for body in op.blocks if in_arms}
    for block in program.blocks():
        ops, block.ops = block.ops, []
        for op in ops:
            for position, x in enumerate(op.operands if op.name in DETACHING or op in ends else ()):
                if (
                    x
                    and isinstance(x.type, TensorType)
                    and not (x.made_by("pd_op.assign") and len(x.uses) == 1)
                ):
                    block.ops.append(
                        Operation("pd_op.assign", [x], {}, [without_values(x.type)], origin=op.origin)
                    )
                    op.set_operand(position, block.ops[-1].results[0])
            block.ops.append(op)
    return program
