"""Legacy to PIR. Each variable name stands for the value last written to it."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from pirtool.ops.errors import RULE_ERRORS, Invalid, Problems, Unsupported
from pirtool.ops.terms import Term, pd
from pirtool.ops.types import TensorType, shapes_compatible
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Origin, PirProgram, Value
from pirtool.translator.legacy.gradient_blocks import copied_inputs, scopes_name
from pirtool.translator.legacy.program import EMPTY, Block, LegacyProgram, OpDesc, Variable
from pirtool.translator.legacy.scopes import empty_arrays, local_names
from pirtool.translator.names import distinct
from pirtool.translator.op_translator.bodies import remove_plumbing, translate_branch, translate_loop
from pirtool.translator.op_translator.kept_scopes import BodyPair, KeptScope, connect
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.steps import Branch, Loop, Step, Steps
from pirtool.translator.passes.isolate import isolate_values


@dataclass(frozen=True)
class XShape:
    """The extra output of `reshape2` and its kin, which only records its input's shape."""

    of: Term


@dataclass(frozen=True)
class Missing:
    """A variable with no value, and why. No reason means that the fault is already reported."""

    reason: str | None


Binding: TypeAlias = Value | XShape | Missing | None
"""None hides an outer variable behind one of the same name that is not set yet."""


class AlreadyReported(Exception):
    """An op reads the output of one that failed."""


class ToPir:
    """Translates one validated program. Faults end up in `problems`, and translation goes on."""

    def __init__(self, program: LegacyProgram, parameter_types: Mapping[str, TensorType]) -> None:
        self.legacy = program
        self.pir = PirProgram(program.source)
        self.builder = Builder(self.pir.block)
        self.scope: ChainMap[str, Binding] = ChainMap()
        self.problems = Problems(program.source)
        self.mismatches = Problems(program.source)
        """Declared types that contradict the inferred ones. Paddle runs such programs."""
        self.consulted: dict[str, set[str]] = defaultdict(set)
        self._parameter_types = parameter_types
        self._write_counts = Counter(name for _, op in program.all_ops() for name in op.writes())
        self.steps = Steps(program)
        self.kept: dict[str, KeptScope] = {}
        """By the scopes variable of each branch or loop that has a gradient op."""
        self.body_pairs: list[BodyPair] = []
        self._glue: set[Operation] = set()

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
        # Handlers also make branches and loops, as for `select_input` and `rnn_grad`.
        if len(self.legacy.blocks) > 1 or any(op.regions for op in self.pir.block.ops):
            isolate_values(self.pir)
        return self.pir

    def translate_block(self, block: Block, needed: Sequence[str]) -> None:
        """`needed` names the variables that are read after the block."""
        arrays = empty_arrays(self.legacy, block)
        steps: Sequence[Step] = block.ops
        if arrays or len(self.legacy.blocks) > 1:
            steps, live = self.steps.of(block, needed)
            for name in filter(live.__contains__, arrays):
                self.scope[name] = array = as_value(pd.create_array(dtype=arrays[name]))
                array.name = name
        for step in steps:
            if isinstance(step, OpDesc):
                self.translate_op(block, step)
            else:
                self._translate_control_flow(block, step)

    def translate_body(
        self, op: OpDesc, needed: Sequence[str], given: Mapping[str, Binding] | None = None
    ) -> dict[str, Binding]:
        """Translate an op's block. Of what it writes, only outer variables reach the current scope.

        Returns its own variables, among which are those `given` with their first values.
        """
        body, origin = self.legacy.blocks[op.attrs["sub_block"]], self.builder.origin
        own: dict[str, Binding] = {**dict.fromkeys(local_names(body)), **(given or {})}
        kept = self.steps.kept_by(op)
        copied = copied_inputs(self.legacy, op) if kept and op.type == "while" else ()
        before = {name: self.scope.get(name) for name in copied}
        with self.inner_scope():
            self.scope.update(own)
            self.translate_block(
                body, [*(name for name in needed if name not in own), *own.keys() & (kept or ())]
            )
            written = self.scope.maps[0]
        self.scope.update((name, binding) for name, binding in written.items() if name not in own)
        self.builder.origin = origin
        left = {name: written[name] for name in own}
        if kept is not None:
            self.kept[scopes_name(op)] = KeptScope({n: b for n, b in (before | left).items() if n in kept})
        return left

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            yield
        finally:
            self.scope = outer

    @contextmanager
    def faults_apart(self) -> Iterator[tuple[Problems, Problems]]:
        """Collect problems and mismatches on their own, for an attempt that may be thrown away."""
        kept = self.problems, self.mismatches
        self.problems, self.mismatches = Problems(self.legacy.source), Problems(self.legacy.source)
        try:
            yield self.problems, self.mismatches
        finally:
            self.problems, self.mismatches = kept

    def _translate_control_flow(self, block: Block, step: Branch | Loop) -> None:
        desc = step.then if isinstance(step, Branch) else step.op
        self.builder.origin = Origin(block.index, desc.index, desc.type)
        op = Source(self, block, desc)
        try:
            results = translate_branch(op, step) if isinstance(step, Branch) else translate_loop(op, step)
        except (AlreadyReported, *RULE_ERRORS) as error:
            if isinstance(error, RULE_ERRORS):
                self.problems.add(block.place(desc), error)
            self.scope.update(dict.fromkeys(step.results, Missing(None)))
            return
        glue = step.glue if isinstance(step, Branch) else []
        made = (self.scope[name] for desc in glue for name in desc.writes())
        self._glue.update(value.op for value in made if isinstance(value, Value) and value.op)
        for name, value in results.items():
            self.scope[name], value.name = value, value.name or name
        self.consulted[desc.type] |= op.consulted

    def translate_op(self, block: Block, desc: OpDesc) -> None:
        self.builder.origin = Origin(block.index, desc.index, desc.type)
        op = Source(self, block, desc)
        try:
            (forward.find(desc.type) or Source.by_table)(op)
        except (AlreadyReported, *RULE_ERRORS) as error:
            if isinstance(error, RULE_ERRORS):
                self.problems.add(block.place(desc), error)
            self.scope.update((name, Missing(None)) for name in desc.writes())
        else:
            self._bind_outputs(op)
        self.consulted[desc.type] |= op.consulted

    def read(self, name: str) -> Value:
        binding = self.scope.get(name) or Missing(f"variable '{name}' has no value here")
        if isinstance(binding, XShape):
            made = pd.full(shape=[0, *binding.of.sizes], value=0, dtype=binding.of.dtype)
            assert isinstance(made, Value)
            return made
        if isinstance(binding, Missing):
            raise Unsupported(binding.reason) if binding.reason else AlreadyReported
        return binding

    def read_if_set(self, name: str) -> Value | None:
        return self.read(name) if self.scope.get(name) else None

    @cached_property
    def has_array_gradients(self) -> bool:
        """False after a round trip, which keeps the names of such arrays but has filled their gaps."""
        return any(op.inputs.get("X_W") for _, op in self.legacy.all_ops())

    @cached_property
    def _read_names(self) -> set[str]:
        return {*self.legacy.fetches, *(name for _, op in self.legacy.all_ops() for name in op.reads())}

    def _declare_parameters(self) -> dict[str, Value]:
        # Unused ones are kept, so that the legacy weights file fits the new program as it is.
        parameters = {}
        for name, variable in self.legacy.parameters().items():
            if type := self._parameter_types.get(name) or variable.tensor_type:
                parameters[name] = self.builder.parameter(
                    name, type, not variable.stop_gradient, variable.need_clip
                )
            else:
                self.problems.add(
                    f"variable '{name}'", Invalid("a parameter must be declared with a shape and a dtype")
                )
                self.scope[name] = Missing(None)
        self.scope.update(parameters)
        return parameters

    def _bind_outputs(self, op: Source) -> None:
        shape_source = op.optional("X") if op.outputs("XShape") else None
        for slot, names in op.desc.outputs.items():
            for name in names:
                if isinstance(value := op.bound.get(name), Value):
                    self.scope[name] = value = self._apart_from_updates(name, value)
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

    def _adopt_declaration(self, op: Source, slot: str, name: str, value: Value) -> None:
        variable = self.legacy.find_var(op.block, name)
        if value.name is None:
            value.name = name
            value.stop_gradient |= variable is not None and variable.stop_gradient
        if variable and self._write_counts[name] == 1 and _contradicts(variable, value):
            # Published models declare anything for the side outputs that they never use.
            if slot != next(iter(op.schema.outputs)) and name not in self._read_names:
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


def _contradicts(variable: Variable, value: Value) -> bool:
    if variable.kind != "tensor" or not isinstance(value.type, TensorType):
        return False
    if variable.dtype not in (None, value.dtype):
        return True
    # Paddle declares no dims for a shape that it did not infer, and before 2.5 declared a scalar [1].
    if not variable.shape or (variable.shape == (1,) and value.rank == 0):
        return False
    return not shapes_compatible(variable.shape, value.shape)
