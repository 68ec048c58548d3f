"""Gradients of branches and loops: an `if` on the same condition, and a loop with as many iterations.

The op's own gradient block is translated, since only that says where Paddle stopped the gradient.
"""

from collections.abc import Mapping, Sequence

from pirtool.ops.autodiff.gradient_slots import GRAD, incoming_gradients, scopes_name, wanted_gradients
from pirtool.ops.core import loops
from pirtool.ops.core.errors import Problems, Unsupported, require, warn
from pirtool.ops.core.terms import Term, pd
from pirtool.translator.backward.bodies import trip_count
from pirtool.translator.backward.stacks import zeros_for
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.bindings import AlreadyReported, Binding
from pirtool.translator.op_translator.bodies import branch_condition
from pirtool.translator.op_translator.kept_scopes import KeptScope
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("conditional_block_grad")
def conditional_block_grad(op: LegacyOp) -> None:
    op.consulted.update(["sub_block", "Cond", "Input", "Scope"])
    translator, wanted = op.translator, wanted_gradients(op.desc)
    kept, condition = translator.kept.get(scopes_name(op.desc)), branch_condition(op)
    changed = _outer_variables_changed(op)
    _warn_of_lost_gradients(op)

    def skipped() -> list[Term]:
        return [*changed.values(), *(_zeros(op, name) for name in wanted.values())]

    def taken() -> list[Term]:
        assert kept is not None
        with translator.inner_scope():
            found = _translate_block(op, kept.bindings, list(changed))
            gradients = [found.get(name) or _zeros(op, name) for name in wanted.values()]
            if kept.body is not None:
                translator.body_pairs.append((kept.body, translator.builder.block))
            return [*map(translator.read, changed), *gradients]

    if kept is None or condition is False:
        results = skipped()
    elif condition is not True:
        results = translator.builder.branch(condition, taken, skipped)
    elif kept.body is None:
        results = taken()
    else:
        raise Unsupported("the condition must not change between the forward op and its gradient")
    _bind(op, "Input@GRAD", dict(zip([*changed, *wanted], results, strict=True)))


@forward("while_grad")
def while_grad(op: LegacyOp) -> None:
    """A gradient that comes in and goes out under one name is carried. The others are summed."""
    op.consulted.update(["sub_block", "X", "Out@GRAD", "StepScopes", "original_output_grad"])
    translator = op.translator
    kept = translator.kept.get(scopes_name(op.desc))
    if kept is None or kept.loop is None:
        raise AlreadyReported
    step = _BackwardStep(op, kept)
    trips = trip_count(translator.builder, *kept.loop)
    try:
        results = loops.while_loop(pd.greater_than(trips, 0), [trips, *step.initial.values()], step)
    finally:
        translator.problems.extend(step.problems)
        translator.mismatches.extend(step.mismatches)
    _bind(op, "X@GRAD", dict(zip(step.initial, results[1:], strict=True)))


class _BackwardStep:
    """The body of the backward loop. It may be translated again, and only its last faults count."""

    def __init__(self, op: LegacyOp, kept: KeptScope) -> None:
        self._op, self._kept = op, kept
        self._wanted = wanted_gradients(op.desc)
        self._names_inside = incoming_gradients(op.desc)
        self._incoming = {
            outside: op.translator.read_if_set(outside) or _zeros(op, inside.removesuffix(GRAD))
            for outside, inside in self._names_inside.items()
        }
        self._changed = _outer_variables_changed(op)
        self.initial: dict[str, Term] = dict(self._changed)
        for output, name in self._wanted.items():
            self.initial[output] = self._incoming.get(output) or _zeros(op, name)
        self.problems = self.mismatches = Problems(op.translator.legacy.source)

    def __call__(self, state: list[Term]) -> tuple[Term, list[Term]]:
        translator = self._op.translator
        now = self._incoming | dict(zip(self.initial, map(as_value, state[1:]), strict=True))
        linked = {inside: now[outside] for outside, inside in self._names_inside.items()}
        with translator.inner_scope(), translator.faults_apart() as faults:
            self.problems, self.mismatches = faults
            translator.scope.update((name, now[name]) for name in self._changed)
            found = _translate_block(self._op, {**self._kept.bindings, **linked}, list(self._changed))
            following: dict[str, Term] = {name: translator.read(name) for name in self._changed}
        for output, name in self._wanted.items():
            require(name in found, f"the gradient block must declare and set '{name}{GRAD}'")
            following[output] = found[name] if output in self._incoming else now[output] + found[name]
        assert self._kept.body is not None
        translator.body_pairs.append((self._kept.body, translator.builder.block))
        left = pd.increment(state[0], value=-1.0)
        return pd.greater_than(left, 0), [left, *following.values()]


def _translate_block(op: LegacyOp, given: Mapping[str, Binding], needed: Sequence[str]) -> dict[str, Value]:
    """The gradients that the block leaves in its own variables, by the variable that each is of."""
    translator, names = op.translator, list(wanted_gradients(op.desc).values())
    left = translator.translate_body(op.desc, [*needed, *(name + GRAD for name in names)], given)
    with translator.inner_scope():
        translator.scope.update(left)
        return {name: translator.read(name + GRAD) for name in names if left.get(name + GRAD)}


def _outer_variables_changed(op: LegacyOp) -> dict[str, Value]:
    """Those that the block overwrites on the side, as when it counts a forward `increment` back down."""
    results = {*op.desc.writes(), *op.desc.attrs.get("original_output_grad", ())}
    names = (name for name in op.translator.steps.body(op.desc).writes if name not in results)
    return {name: value for name in names if (value := op.translator.read_if_set(name))}


def _warn_of_lost_gradients(op: LegacyOp) -> None:
    """Paddle's `append_backward` writes such a block for a branch on a variable of the loop around it."""
    outer = op.translator.steps.body(op.desc).writes
    place = f"{op.translator.legacy.source}: {op.block.place(op.desc)}"
    for name in wanted_gradients(op.desc).values():
        if name + GRAD in outer:
            warn(
                f"{place}: its block sets '{name}{GRAD}' but does not declare it, "
                f"so the gradient of '{name}' through it is zeros, as in Paddle 2.6.2"
            )


def _zeros(op: LegacyOp, like: str) -> Value:
    return as_value(zeros_for(op.translator.read(like)))


def _bind(op: LegacyOp, slot: str, results: dict[str, Term]) -> None:
    op.translator.scope.update((name, as_value(value)) for name, value in results.items())
    op.bind(slot, [results.get(name) for name in op.outputs(slot)])
