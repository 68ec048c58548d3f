"""What a legacy program's declarations say of its ops, before it is validated or any type is inferred."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pirtool.ops.core.types import Shape
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.translator.legacy.program import Block, LegacyProgram

_COUNTING = frozenset({"abs", "arg_max", "arg_min", "shape", "size"})
_KEEPING_SIGN = frozenset(
    {"assign", "cast", "concat", "reshape2", "scale", "slice", "squeeze2", "unsqueeze2"}
    | {"elementwise_add", "elementwise_floordiv", "elementwise_mod", "elementwise_mul"}
)


class Declared:
    """One op, with the declarations of the variables in its slots."""

    def __init__(self, program: LegacyProgram, block: Block, desc: OpDesc) -> None:
        self._program = program
        self._block = block
        self.desc = desc
        self.type = desc.type
        self.attrs = desc.attrs

    @classmethod
    def ops(cls, program: LegacyProgram) -> Iterator["Declared"]:
        return (cls(program, block, op) for block, op in program.all_ops())

    def _variable(self, slot: str) -> Variable | None:
        names = self.desc.outputs.get(slot) or self.desc.inputs.get(slot) or [""]
        return self._program.find_var(self._block, names[0])

    def shape(self, slot: str = "Out") -> Shape | None:
        variable = self._variable(slot)
        return variable.shape if variable else None

    def dtype(self, slot: str = "Out") -> str | None:
        variable = self._variable(slot)
        return variable.dtype if variable else None


def never_negative(program: LegacyProgram) -> set[str]:
    """The variables that are computed once, from sizes and from constants that are not negative."""
    writes = Counter(name for _, op in program.all_ops() for name in op.writes())
    found: set[str] = set()
    for _, op in program.all_ops():
        if op.type in _COUNTING or (found.issuperset(op.reads()) and _keeps_sign(op)):
            found.update(name for name in op.writes() if writes[name] == 1)
    return found


def _keeps_sign(op: OpDesc) -> bool:
    if op.type == "fill_constant":
        return _is_unsigned(op.attrs.get("value", 0)) and not str(op.attrs.get("str_value")).startswith("-")
    return op.type in _KEEPING_SIGN and all(_is_unsigned(op.attrs.get(name, 0)) for name in ("scale", "bias"))


def _is_unsigned(number: Any) -> bool:
    return isinstance(number, int | float) and number >= 0
