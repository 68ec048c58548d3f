"""The PIR program that a translation is building, and the value that each legacy name has in it."""

from abc import ABC, abstractmethod
from collections import ChainMap, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from pirtool.ops.autodiff.gradient_slots import scopes_name
from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.ops.definitions.meanings import schema_in
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.notation.terms import pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import copied_inputs, local_names
from pirtool.translator.op_translator.bindings import AlreadyReported, Binding, XShape
from pirtool.translator.op_translator.hazards import Emptiness, Nans
from pirtool.translator.op_translator.kept_scopes import BodyPair, KeptScope
from pirtool.translator.op_translator.statements import Statement, Statements


class _Scope(ChainMap[str, Binding]):
    def get(self, name: str, default: Any = None) -> Any:
        """The inherited one takes several times as long."""
        for layer in self.maps:
            if name in layer:
                return layer[name]
        return default


class PirWriter(ABC):
    """What handlers work with. `ToPir` drives it."""

    def __init__(self, program: LegacyProgram) -> None:
        self.legacy = program
        self.pir = PirProgram(program.source)
        self.builder = Builder(self.pir.block)
        self.scope: ChainMap[str, Binding] = _Scope()
        self.problems = Problems(program.source)
        self.mismatches = Problems(program.source)
        """Declared types that contradict the inferred ones. Paddle runs such programs."""
        self.consulted: dict[str, set[str]] = defaultdict(set)
        """By op type, the attributes and input slots that were looked at. A test holds that all are."""
        self.schema_in = cache(schema_in)
        self.steps = Statements(program)
        self.lod_carriers: Container[object] = ()
        """The variables whose LoD must get through branches and loops, since an output may have it."""
        self.nans, self.emptiness = Nans(), Emptiness()
        self.kept: dict[str, KeptScope] = {}
        """By the scopes variable of each branch or loop that has a gradient op."""
        self.body_pairs: list[BodyPair] = []
        self.open_arms = 0
        """How many branches that a run may pass over are around the op that is being translated."""

    @abstractmethod
    def translate_block(self, block: Block, needed: Sequence[str]) -> None:
        """`needed` names the variables that are read after the block."""

    @abstractmethod
    def translate_steps(self, block: Block, steps: Sequence[Statement]) -> None: ...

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
    def in_arm(self) -> Iterator[None]:
        self.open_arms += 1
        try:
            yield
        finally:
            self.open_arms -= 1

    @contextmanager
    def faults_apart(self) -> Iterator[tuple[Problems, Problems]]:
        """Collect problems and mismatches on their own, for an attempt that may be thrown away."""
        kept = self.problems, self.mismatches
        self.problems, self.mismatches = Problems(self.legacy.source), Problems(self.legacy.source)
        try:
            yield self.problems, self.mismatches
        finally:
            self.problems, self.mismatches = kept

    def read(self, name: str) -> Value:
        if isinstance(binding := self.scope.get(name), Value):
            return binding
        if isinstance(binding, XShape):
            made = pd.full(shape=[0, *binding.of.sizes], value=0, dtype=binding.of.dtype)
            assert isinstance(made, Value)
            return made
        reason = binding.reason if binding else f"variable '{name}' has no value here"
        raise Unsupported(reason) if reason else AlreadyReported

    def read_if_set(self, name: str) -> Value | None:
        return self.read(name) if self.scope.get(name) else None

    @cached_property
    def readers(self) -> dict[str, list[OpDesc]]:
        """For each variable that is in use, the ops that read it."""
        found = defaultdict(list, {name: [OpDesc("fetch")] for name in self.legacy.fetches})
        for _, op in self.legacy.all_ops():
            for name in op.reads():
                found[name].append(op)
        return dict(found)

    @cached_property
    def has_array_gradients(self) -> bool:
        """False after a round trip, which keeps the names of such arrays but has filled their gaps."""
        return any(op.inputs.get("X_W") for _, op in self.legacy.all_ops())
