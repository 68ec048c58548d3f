"""A pass says what it needs and whether it changes its input, and `apply_passes` sees to both."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.passes.purify import purify


@dataclass(frozen=True, eq=False)
class Pass:
    name: str
    run: Callable[[PirProgram], PirProgram]
    needs: tuple["Pass", ...] = ()
    """Passes whose work it relies on. Each is run first, unless it has been."""
    mutates: bool = False
    """Whether it changes the program that it is given. It is never given the caller's."""
    is_guard: bool = False
    """Whether it adds ops that compute nothing. Other passes would remove those, so none may follow."""
    applies: Callable[[PirProgram], bool] = lambda program: True
    """A quick look at whether there is anything to do, which spares most programs a copy."""


PURIFY = Pass("purify", purify)


def apply_passes(program: PirProgram, passes: Iterable[Pass]) -> PirProgram:
    """The program that is given stays as it is."""
    original = program
    done: list[Pass] = []

    def apply(each: Pass) -> None:
        nonlocal program
        if not each.applies(program):
            return
        for needed in each.needs:
            if needed not in done:
                apply(needed)
        if done and done[-1].is_guard and not each.is_guard:
            raise ValueError(f"pass {each.name} would undo {done[-1].name}, so it must come before it")
        program = each.run(rewrite(program) if each.mutates and program is original else program)
        done.append(each)

    for each in passes:
        apply(each)
    return program
