"""Keeps a runtime from fusing two ops that it would fuse wrongly, by a copy between them."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops


@dataclass(frozen=True)
class Pair:
    """An op, and the op that made one of its operands."""

    maker: OpDesc
    user: Edit
    name: str
    constants: set[str]
    """The variables that depend on no input, which a runtime may turn into weights."""
    own_weights: set[str]
    """The parameters that only one op reads, which a runtime may change as it fuses."""
    readers: Mapping[str, int]
    makers: Mapping[str, OpDesc]

    def follows(self, *types: str) -> bool:
        """Return whether the maker and the ops before it, each by its first operand, have these types."""
        op: OpDesc | None = self.maker
        for type in types:
            if op is None or op.type != type:
                return False
            op = self.makers.get(op.inputs["X"][0])
        return True

    @property
    def other(self) -> str | None:
        """The user's other operand, if it has two."""
        return next((name for name in self.user.op.reads() if name != self.name), None)


def _assigned(edit: Edit, name: str) -> str:
    return edit.computed(edit.type_of(name), "assign", name)


def barriers(
    is_misfused: Callable[[Pair], bool], copied: Callable[[Edit, str], str] = _assigned
) -> Callable[[LegacyProgram], None]:
    def separate(program: LegacyProgram) -> None:
        makers: dict[str, OpDesc] = {}
        constants = set(program.parameters())
        readers = Counter(name for _, op in program.all_ops() for name in op.reads())
        readers.update(program.fetches)
        own = {name for name in constants if readers[name] == 1}

        def change(edit: Edit) -> None:
            op = edit.op
            if constants.issuperset(op.reads()):
                constants.update(op.writes())
            for name in dict.fromkeys(op.reads() if op.sub_block is None else ()):
                if name in makers and is_misfused(
                    Pair(makers[name], edit, name, constants, own, readers, makers)
                ):
                    edit.read_instead(name, copied(edit, name))
            makers.update(dict.fromkeys(op.writes(), op))

        edit_ops(program, change)

    return separate
