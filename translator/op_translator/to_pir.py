"""Legacy to PIR. Each variable name stands for the value last written to it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Unsupported
from pirtool.ops.core.types import DTYPES, TensorType, shapes_compatible
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.definitions.paddle_ops import cpu_kernels
from pirtool.ops.inference.joins import Unjoinable
from pirtool.ops.lod.legacy_lod import applied_with_lod
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import WrongDtype
from pirtool.translator.ir.control_flow import as_value, in_an_arm
from pirtool.translator.ir.core import Operation, Origin, PirProgram, Value
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import empty_arrays
from pirtool.translator.legacy.tool_notes import tool_notes
from pirtool.translator.lod.usage import lod_carriers, uses_lod
from pirtool.translator.names import distinct
from pirtool.translator.op_translator.bindings import AlreadyReported, Missing, XShape
from pirtool.translator.op_translator.bodies import (
    remove_plumbing,
    settle_empty_arrays,
    translate_branch,
    translate_loop,
)
from pirtool.translator.op_translator.kept_scopes import connect
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.pir_writer import PirWriter
from pirtool.translator.op_translator.statements import Branch, Loop, Statement, Tail

_LONGEST_TAIL = 12


class ToPir(PirWriter):
    """Translates one validated program. Faults end up in `problems`, and translation goes on."""

    def __init__(self, program: LegacyProgram, parameter_types: Mapping[str, TensorType]) -> None:
        super().__init__(program)
        self._parameter_types = parameter_types
        self._write_counts = Counter(chain.from_iterable(op.writes() for b in program.blocks for op in b.ops))
        self._handler = cache(lambda type: forward.find(type) or LegacyOp.by_table)
        self._glue: set[Operation] = set()
        self._uses_lod = uses_lod(program)
        if self._uses_lod and len(program.blocks) > 1:
            self.lod_carriers = lod_carriers(program)

    def run(self) -> PirProgram:
        main = self.legacy.blocks[0]
        with self.builder.at(self.pir.block):
            parameters = self._declare_parameters()
            for name in self.legacy.feeds:
                type = main.vars[name].tensor_type
                assert type is not None  # validation saw to it
                self.scope[name] = value = self.builder.input(name, type)
                value.stop_gradient |= main.vars[name].stop_gradient
            self.translate_block(main, [*self.legacy.fetches, *parameters])
            self.builder.origin = None
            if self.body_pairs and not self.problems.lines():
                connect(self.builder, self.body_pairs)
            self._fetch()
            self._store_updates(parameters)
        if len(self.legacy.blocks) > 1:
            remove_plumbing(self.pir, self._glue)
            settle_empty_arrays(self.pir)
        return self.pir

    def translate_block(self, block: Block, needed: Sequence[str]) -> None:
        arrays = empty_arrays(self.legacy, block)
        steps: Sequence[Statement] = block.ops
        if arrays or len(self.legacy.blocks) > 1:
            steps, live = self.steps.of(block, needed)
            for name in filter(live.__contains__, arrays):
                self.scope[name] = array = as_value(pd.create_array(dtype=arrays[name]))
                array.name = name
        self.translate_steps(block, steps, needed)

    def translate_steps(
        self, block: Block, steps: Sequence[Statement], needed: Sequence[str] | None = None
    ) -> None:
        """Only if it is known what is `needed` after the steps can a branch take in those that follow it."""
        position = 0
        while position < len(steps):
            step, position = steps[position], position + 1
            if isinstance(step, OpDesc):
                self.translate_op(block, step)
            elif isinstance(step, Branch) and needed is not None and self.steps.kept_by(step.then) is None:
                position += self._translate_with_tail(block, step, steps, position, needed)
            else:
                self._translate_control_flow(block, step)

    def _translate_with_tail(
        self, block: Block, branch: Branch, steps: Sequence[Statement], start: int, needed: Sequence[str]
    ) -> int:
        """Translate a branch with as few later steps as make its arms' types agree, and return how many."""
        for count in range(min(len(steps) - start, _LONGEST_TAIL) + 1):
            tail = self.steps.tail(branch, steps[start:], count, needed) if count else None
            with self.faults_apart() as (problems, mismatches), suppress(Unjoinable):
                self._translate_control_flow(block, branch, tail, reports_unjoinable=False)
                break
        else:
            self._translate_control_flow(block, branch)
            return 0
        self.problems.extend(problems)
        if not count:  # a declaration fits only one arm's copy of a later step
            self.mismatches.extend(mismatches)
        return count

    def _translate_control_flow(
        self, block: Block, step: Branch | Loop, tail: Tail | None = None, reports_unjoinable: bool = True
    ) -> None:
        desc = step.then if isinstance(step, Branch) else step.op
        self.builder.origin = Origin(block.index, desc.index, desc.type, tool_notes(desc))
        op = LegacyOp(self, block, desc)
        try:
            results = (
                translate_branch(op, step, tail) if isinstance(step, Branch) else translate_loop(op, step)
            )
        except (AlreadyReported, *RULE_ERRORS) as error:
            if isinstance(error, Unjoinable) and not reports_unjoinable:
                raise
            if isinstance(error, RULE_ERRORS):
                self._report(op, error)
            self.scope.update(dict.fromkeys((tail or step).results, Missing(None)))
            return
        glue = step.glue if isinstance(step, Branch) else []
        made = (self.scope[name] for desc in glue for name in desc.writes())
        self._glue.update(value.op for value in made if isinstance(value, Value) and value.op)
        for name, value in results.items():
            self.scope[name], value.name = value, value.name or name

    def translate_op(self, block: Block, desc: OpDesc) -> None:
        self.builder.origin = Origin(block.index, desc.index, desc.type, tool_notes(desc))
        if not self._uses_lod:
            self._apply_handler(LegacyOp(self, block, desc))
            return

        def translated(desc: OpDesc, made_up: Mapping[str, Term]) -> dict[str, Value]:
            self.scope.update((name, as_value(term)) for name, term in made_up.items())
            self._apply_handler(op := LegacyOp(self, block, desc))
            return self._values_of(op.bound)

        written = applied_with_lod(desc, self._values_of(desc.reads()).get, translated)
        self.scope.update((name, as_value(term)) for name, term in written.items())

    def _apply_handler(self, op: LegacyOp) -> None:
        try:
            if op.type == "cast" and (feeds := self._overwritten_feeds(op.desc)):
                _check_cast_of_feed(op, feeds[0])
            self._handler(op.type)(op)
        except (AlreadyReported, *RULE_ERRORS) as error:
            if isinstance(error, RULE_ERRORS):
                self._report(op, error)
            self.scope.update((name, Missing(None)) for name in op.desc.writes())
        else:
            self._bind_outputs(op)

    def _report(self, op: LegacyOp, error: Invalid | Unsupported) -> None:
        if isinstance(error, WrongDtype) and error.dtype in cpu_kernels("2.6").get(op.type, ()):
            error = Unsupported(f"{error}; Paddle has a kernel for {error.dtype}, which is not supported")
        if isinstance(error, Invalid) and (feeds := self._overwritten_feeds(op.desc)):
            error = _retyped_feed(feeds[0], str(error))
        self.problems.add(op.block.place(op.desc), in_an_arm(error) if self.open_arms else error)

    def _overwritten_feeds(self, op: OpDesc) -> list[str]:
        """Return the inputs that the op reads and a body writes, since Paddle declares what it wrote last."""
        names = [name for name in op.reads() if name in self.legacy.feeds and self._write_counts[name]]
        return names if len(self.legacy.blocks) > 1 else []

    def _values_of(self, names: Iterable[str]) -> dict[str, Value]:
        return {name: value for name in names if isinstance(value := self.scope.get(name), Value)}

    def _declare_parameters(self) -> dict[str, Value]:
        # Unused ones are kept, so that the legacy weights file fits the new program as it is.
        parameters = {}
        for name, variable in self.legacy.parameters().items():
            if type := self._parameter_types.get(name) or variable.tensor_type:
                parameters[name] = (
                    self.builder.state(name, type)
                    if variable.state
                    else self.builder.parameter(name, type, not variable.stop_gradient, variable.need_clip)
                )
            else:
                self.problems.add(
                    f"variable '{name}'", Invalid("a parameter must be declared with a shape and a dtype")
                )
                self.scope[name] = Missing(None)
        self.scope.update(parameters)
        return parameters

    def _bind_outputs(self, op: LegacyOp) -> None:
        shape_source = op.optional("X") if op.desc.outputs.get("XShape") else None
        for slot, names in op.desc.outputs.items():
            for name in names:
                if isinstance(value := op.bound.get(name), Value):
                    if value.name is not None:
                        value = self._apart_from_updates(name, value)
                    self.scope[name] = value
                    self._adopt_declaration(op, slot, name, value)
                elif slot == "XShape" and shape_source is not None:
                    self.scope[name] = XShape(shape_source)
                # An op may name its input again and leave it alone.
                elif name != EMPTY and name not in op.desc.reads():
                    self.scope[name] = Missing(
                        f"output '{slot}' of {op.type} (variable '{name}') is not supported"
                    )

    def _apart_from_updates(self, name: str, value: Value) -> Value:
        """An optimiser updates a parameter in place, which another name for it must not see."""
        is_alias = value.made_by("builtin.parameter") and value.name != name
        return as_value(pd.assign(value)) if is_alias and self._write_counts[value.name or ""] else value

    def _adopt_declaration(self, op: LegacyOp, slot: str, name: str, value: Value) -> None:
        variable = self.legacy.find_var(op.block, name)
        if value.name is None:
            value.name = name
            value.stop_gradient |= variable is not None and variable.stop_gradient
        if variable and self._write_counts[name] == 1 and _contradicts(variable, value):
            # Published models declare anything for the side outputs that they never use.
            if slot != next(iter(op.schema.outputs)) and name not in self.readers:
                return
            declared = variable.tensor_type or variable.dtype or list(variable.shape or ())
            reason = f"variable '{name}' is declared {declared}, but the op gives {value.type}"
            self.mismatches.add(op.block.place(op.desc), Invalid(reason))

    def _fetch(self) -> None:
        for col, (name, output) in enumerate(
            zip(self.legacy.fetches, distinct(self.legacy.fetches), strict=True)
        ):
            try:
                value = self.read(name)
                self.builder.fetch(value, output, col)
            except RULE_ERRORS as error:
                self.problems.add(f"fetch '{name}'", error)
            except AlreadyReported:
                continue

    def _store_updates(self, parameters: dict[str, Value]) -> None:
        """A legacy op updates a parameter by writing to its name. PIR needs an in-place op for that."""
        for name, parameter in parameters.items():
            latest = self.scope[name]
            if isinstance(latest, Value) and latest is not parameter and name not in self.legacy.feeds:
                pd.assign_out_(latest, parameter)


def _retyped_feed(name: str, sign: str) -> Unsupported:
    return Unsupported(
        f"{sign}; the program overwrites its input '{name}', whose own type the file has then lost. "
        "Give the new value another name in the model, and export it again"
    )


def _check_cast_of_feed(op: LegacyOp, name: str) -> None:
    """A cast notes the dtype that it was built for, which shows if the declaration is still the feed's."""
    built_for, x = op.desc.attrs["in_dtype"], op.input("X")
    if built_for in DTYPES and built_for != x.dtype == op.attr("out_dtype"):
        raise _retyped_feed(name, f"it was built for {built_for}, and is given {x.type}")


def _contradicts(variable: Variable, value: Value) -> bool:
    if variable.kind != "tensor" or not isinstance(value.type, TensorType):
        return False
    if variable.dtype not in (None, value.type.dtype):
        return True
    if variable.shape == value.type.shape:
        return False
    # Paddle declares no dims for a shape that it did not infer, and before 2.5 declared a scalar [1].
    if not variable.shape or (variable.shape == (1,) and value.rank == 0):
        return False
    return not shapes_compatible(variable.shape, value.shape)
