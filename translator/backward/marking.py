"""Prepares a program so that every target is an output, every source an input, and every stop an op.

Clean-ups between orders merge and remove values freely. These three things they must keep.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.notation.algebra import zeros_like
from pirtool.ops.notation.terms import pd
from pirtool.translator.backward.pylayers import refuse_pylayers
from pirtool.translator.backward.stops import deliberate_stops, propagate_stops
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.names import Names
from pirtool.translator.passes.cleanup import clean


@dataclass
class Marked:
    program: PirProgram
    names: Names
    targets: dict[str, str]
    """For each name asked for, the output that holds it."""
    sources: dict[str, str]
    """For each name asked for, the input or parameter that stands for it."""
    nudges: dict[str, str]
    """A computed value gets a nudge: a new input of zeros added to it, whose gradient is the value's.
    This maps each nudge to the output that holds the value just before it."""


def named_values(program: PirProgram) -> dict[str, Value]:
    """What a name can mean. A variable that is written twice means its last value."""
    found = {r.name: r for op in program.block.ops if op.name != "pd_op.fetch" for r in op.results if r.name}
    return found | program.outputs() | program.parameters() | program.inputs()


def mark(
    program: PirProgram,
    wrt: Sequence[str],
    of: Sequence[str],
    no_grad: Collection[str],
    pylayer_forward: bool = False,
) -> Marked:
    values = named_values(program)
    everywhere = {r.name: r for op in program.walk() for r in op.results if r.name} | values
    flagged, set_aside = deliberate_stops(program)
    if flagged:
        warn(f"{program.source}: no gradient flows through {_shown(flagged)}, which stop_gradient marks")
    if set_aside := {value for value in set_aside if value.name not in no_grad}:
        warn(f"{program.source}: stop_gradient on {_shown(set_aside)} is set aside; --no-grad NAME obeys it")
    every_write = {
        r for op in program.walk() for r in op.results if r.name in no_grad and r.is_differentiable
    }
    marker = _Marker(
        Names(everywhere),
        sources={name: _float_value(values, name, "--wrt") for name in wrt},
        stops=flagged | {_float_value(everywhere, name, "--no-grad") for name in no_grad} | every_write,
        first_free_column=len(program.outputs()),
    )
    rewriter = Rewriter(program, [marker])
    marked = rewriter.run()
    outputs = program.outputs()
    targets, candidates = {}, values | outputs
    for name in of:
        value = _float_value(candidates, name, "--of")
        targets[name] = name if name in outputs else marker.expose(rewriter, rewriter.values[value])
    if not pylayer_forward:
        stops = every_write | {value for value in flagged if not (value.op and value.op.is_in_pylayer)}
        refuse_pylayers(program, [values[name] for name in wrt], [candidates[name] for name in of], stops)
    sources = marked.parameters() | marked.inputs()
    for name in marker.inputs.values():
        sources[name].stop_gradient = False
    propagate_stops(marked)
    return Marked(marked, marker.names, targets, {name: marker.inputs[name] for name in wrt}, marker.nudges)


def _shown(values: set[Value]) -> str:
    labels = sorted(value.name or f"a result of {value.op and value.op.name}" for value in values)
    return ", ".join(labels[:5]) + (", ..." if len(labels) > 5 else "")


def _float_value(values: Mapping[str, Value], name: str, option: str) -> Value:
    if name not in values:
        raise InputError(f"{option}: the program has no variable '{name}'{suggestion(name, values)}")
    if not values[name].is_differentiable:
        raise InputError(f"{option}: '{name}' is {values[name].type}, and only floats have gradients")
    return values[name]


class _Marker:
    def __init__(
        self, names: Names, sources: dict[str, Value], stops: set[Value], first_free_column: int
    ) -> None:
        self.names = names
        self.inputs: dict[str, str] = {}
        self.nudges: dict[str, str] = {}
        self._asked: dict[Value, str] = {}
        for name, value in sources.items():
            if self._asked.setdefault(value, name) != name:
                raise InputError(
                    f"--wrt: '{name}' and '{self._asked[value]}' are one value; give one of them"
                )
        self._stops = stops
        self._column = first_free_column

    def __call__(self, rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if not any(result in self._asked or result in self._stops for result in op.results):
            return None
        return [
            self._marked(rewriter, old, new) for old, new in zip(op.results, rewriter.copy(op), strict=True)
        ]

    def _marked(self, rewriter: Rewriter, old: Value, new: Value) -> Any:
        source = old.made_by("pd_op.data", "builtin.parameter")
        new.name = old.name if source else None
        marked: Any = pd.share_data(new) if old in self._stops else new
        if old in self._asked:
            name = source.attrs["name"] if source else self.names.fresh("nudge")
            self.inputs[self._asked[old]] = name
            if source is None:
                self.nudges[name] = self.expose(rewriter, marked)
                marked = marked + rewriter.builder.input(name, new.tensor_type.with_shape(new.shape))
        return marked

    def expose(self, rewriter: Rewriter, value: Value) -> str:
        name = self.names.fresh("exposed")
        rewriter.builder.fetch(value, name, self._column)
        self._column += 1
        return name


def unmark(program: PirProgram, nudges: Mapping[str, str], outputs: Sequence[str]) -> PirProgram:
    """Turn the nudges into zeros, and fetch exactly `outputs`, in that order. The program is used up."""
    fetched, block = program.outputs(), program.block
    ops, block.ops = block.ops, []
    builder = Builder(block)
    with builder.at(block):
        for op in ops:
            if op.name == "pd_op.data" and op.attrs["name"] in nudges:
                op.results[0].replace_uses(as_value(zeros_like(fetched[nudges[op.attrs["name"]]])))
            elif op.name == "pd_op.fetch":
                op.drop_uses()
            else:
                block.ops.append(op)
        for column, name in enumerate(outputs):
            builder.fetch(fetched[name], name, column)
    return clean(program) if nudges else program
