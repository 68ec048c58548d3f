"""Gradient ops of both IRs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pirtool.ops.autodiff.array_gradients import joined_gradient, picked_gradient, sliced_gradient
from pirtool.ops.autodiff.derivation import Slots, derive
from pirtool.ops.autodiff.gradients import Cotangents
from pirtool.ops.autodiff.pruning import pruned
from pirtool.ops.autodiff.recovery import GradientOp, of_integers, parent_attrs, recovered
from pirtool.ops.core.types import ArrayType
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.notation.algebra import as_tensor, zeros_like
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, as_results, emit, leaves, pd
from pirtool.ops.shared.gradient import with_paddles_slopes
from pirtool.translator.backward.sweep import Sweep
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.op_translator.bindings import Missing, XShape
from pirtool.translator.op_translator.legacy_gradients import as_legacy_gradient, in_use
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import bind_all

# A named gradient op goes back as a legacy one if it can, and otherwise as plain ops.


@reverse.for_the_rest("gradient")
def used_results(op: PirOp) -> tuple[Any, ...]:
    """Write the op without the plain ops that only an unused result needs."""

    def results() -> tuple[Term | None, ...]:
        found = as_results(op.definition, op.decomposed())
        return tuple(new if is_used else None for is_used, new in zip(in_use(op), found, strict=True))

    return as_legacy_gradient(op) or pruned(results)


@reverse("rnn_grad")
def rnn_grad_back(op: PirOp) -> tuple[Any, ...]:
    """Hand the op what the legacy `rnn` saved. Its composite holds loops, which cannot be pruned."""
    out = op.writer.name(op.operand("out"))
    rnn = next((each for each in reversed(op.writer.block.ops) if each.outputs.get("Out") == [out]), None)
    if rnn is None or rnn.type != "rnn":
        return op.decomposed()
    saved = {slot: rnn.outputs[slot] for slot in ("Reserve", "DropoutState")}
    return as_legacy_gradient(op, saved) or op.decomposed()


# Legacy gradient ops: the parent is translated on a tape, and only what the gradient needs is kept.


class _Parent(LegacyOp):
    """The op that a gradient op differentiates, made up again from what that op was given."""

    def __init__(self, op: LegacyOp, type: str, inputs: Slots, counts: dict[str, int]) -> None:
        names = {
            slot: [EMPTY if t is None else f"{slot}#{i}" for i, t in enumerate(terms)]
            for slot, terms in inputs.items()
        }
        outputs = {slot: [f"{slot}#out{i}" for i in range(count)] for slot, count in counts.items()}
        desc = OpDesc(type, names, outputs, parent_attrs(type, op.desc.attrs), release=op.desc.release)
        super().__init__(op.translator, op.block, desc)
        self.slots = inputs
        self.consulted = op.consulted

    def inputs(self, slot: str) -> list[Term]:
        return [term for term in self.slots.get(slot, ()) if term is not None]

    def optional(self, slot: str) -> Term | None:
        return next(iter(self.inputs(slot)), None)


def _filled_slots(op: LegacyOp) -> Slots:
    def read(name: str) -> Term | None:
        binding = op.translator.scope.get(name)
        return (
            binding.of if isinstance(binding, XShape) else None if name == EMPTY else op.translator.read(name)
        )

    if isinstance(op, _Parent):
        return op.slots
    op.consulted.update(op.desc.inputs)
    # A side output that translation does not compute, such as a cache, is one that no rule needs either.
    bindings = {name: op.translator.scope.get(name) for name in op.desc.reads()}
    unset = {name for name, binding in bindings.items() if isinstance(binding, Missing) and binding.reason}
    return {slot: list(map(read, names)) for slot, names in op.desc.inputs.items() if unset.isdisjoint(names)}


def _apply(op: LegacyOp, type: str, inputs: Slots, counts: dict[str, int]) -> Slots:
    parent = _Parent(op, type, inputs, counts)
    if stand_in := with_paddles_slopes(parent):
        return {"Out": [stand_in]}
    (forward.find(parent.type) or LegacyOp.by_table)(parent)
    return {slot: [parent.bound.get(name) for name in names] for slot, names in parent.desc.outputs.items()}


def _declaration(op: LegacyOp, slot: str) -> Variable | None:
    return op.translator.legacy.find_var(op.block, op.outputs(slot)[0])


@forward.for_the_rest("gradient")
def derived(op: LegacyOp) -> None:
    layout, block = op.schema.layout, op.translator.builder.block
    assert layout is not None
    first_new = len(block.ops)
    wanted = [slot for slot, names in op.desc.outputs.items() if set(names) - {EMPTY}]
    slots, ports = _filled_slots(op), schema_of(layout.parent).inputs
    view = GradientOp(op.type, slots, wanted, op.attr, partial(_apply, op), partial(_declaration, op))
    parent = partial(_apply, op, layout.parent)
    found = of_integers(view) or derive(layout, ports, slots, wanted, parent, recovered(view), named_ops=True)
    for slot, terms in found.items():
        op.bind(slot, terms)
    if not isinstance(op, _Parent):
        _read_shapes_directly(block.ops[first_new:])
        _drop_unneeded(op, first_new)


@forward("rnn_grad")
def rnn_grad(op: LegacyOp) -> None:
    """Hand Paddle 3's op what the forward op saved, which the legacy variables stand for but do not hold."""
    slots = _filled_slots(op)
    out = next(iter(leaves(slots.get("Out"))), None)
    if (rnn := as_value(out).made_by("pd_op.rnn") if out else None) is None:
        return of_a_loop(op)
    x, first, weights, lengths, _ = map(op.translator.builder.unpack, rnn.operands)
    given = [*slots.get("State@GRAD", ()), *[None] * len(first)]
    by_state = [cotangent or zeros_like(state) for cotangent, state in zip(given, first, strict=False)]
    by_out = op.optional("Out@GRAD") or zeros_like(rnn.results[0])
    saved = (rnn.results[at] for at in (0, 1, 3))
    found = emit("rnn_grad", x, first, weights, lengths, *saved, by_out, by_state, **rnn.attrs)
    bind_all(op, "Input@GRAD PreState@GRAD WeightList@GRAD", found)
    return None


@forward("lstm_grad", "lstmp_grad", "gru_grad", "linear_chain_crf_grad", "warpctc_grad")
def of_a_loop(op: LegacyOp) -> None:
    """Differentiate a parent that is a loop by the sweep of a whole program, since no tape can hold it."""
    slots, builder = _filled_slots(op), op.translator.builder
    origin, parent = builder.origin, op.type.removesuffix("_grad")
    inputs = {slot: list(map(pd.assign, op.inputs(slot))) for slot in schema_of(parent).inputs}
    first_swept, cotangents = len(builder.block.ops), Cotangents()
    counts = {slot.removesuffix("@GRAD"): len(terms) for slot, terms in slots.items() if "@GRAD" in slot}
    for slot, results in _apply(op, parent, inputs, counts).items():
        for result, cotangent in zip(results, slots.get(f"{slot}@GRAD", ()), strict=False):
            if cotangent is not None:
                cotangents.add(result, cotangent)
    wanted = {slot: terms for slot, terms in inputs.items() if op.outputs(f"{slot}@GRAD")}
    sources = list(map(as_value, leaves(list(wanted.values()))))
    Sweep(op.translator.pir, builder, sources).run(builder.block.ops[first_swept:], cotangents)
    builder.origin = origin
    for slot, terms in wanted.items():
        op.bind(f"{slot}@GRAD", [cotangents.get(term) or zeros_like(term) for term in terms])


@forward("tensor_array_to_tensor_grad")
def tensor_array_to_tensor_grad(op: LegacyOp) -> None:
    g = op.input("Out@GRAD")
    op.bind("X@GRAD", joined_gradient(op.input("X"), g, op.attr("axis"), op.attr("use_stack")))


@forward("add_position_encoding_grad")
def add_position_encoding_grad(op: LegacyOp) -> None:
    op.bind("X@GRAD", pd.scale(op.input("Out@GRAD"), op.attr("alpha")))


@forward("gumbel_softmax_grad")
def gumbel_softmax_grad(op: LegacyOp) -> None:
    op.bind("X@GRAD", pd.gumbel_softmax_grad(op.input("Out"), op.input("Out@GRAD"), axis=op.attr("axis")))


@forward("warprnnt_grad")
def warprnnt_grad(op: LegacyOp) -> None:
    operands = map(op.input, ("input", "input_lengths", "warprnntgrad", "loss@GRAD"))
    attrs = {name: op.attr(name) for name in ("blank", "fastemit_lambda")}
    op.bind("input@GRAD", emit(op.type, *operands, **attrs)[0])


def _slices_an_array(op: LegacyOp) -> bool:
    sliced = op.translator.scope.get(op.desc.inputs["Input"][0]) if "Input" in op.desc.inputs else None
    return isinstance(sliced, Value) and isinstance(sliced.type, ArrayType)


@forward("slice_grad")
def slice_grad(op: LegacyOp) -> None:
    if _slices_an_array(op):
        starts = op.first_given("StartsTensor", "StartsTensorList", "starts")
        op.bind("Input@GRAD", sliced_gradient(op.input("Input"), op.input("Out@GRAD"), starts))
    else:
        derived(op)


@forward("strided_slice_grad")
def strided_slice_grad(op: LegacyOp) -> None:
    if _slices_an_array(op):
        every = positions(as_tensor(pd.array_length(op.input("Input")), "int64"))
        (chosen,) = _apply(op, "strided_slice", _filled_slots(op) | {"Input": [every]}, {"Out": 1})["Out"]
        op.bind("Input@GRAD", picked_gradient(op.input("Out@GRAD"), as_value(chosen)))
    else:
        derived(op)


def _read_shapes_directly(ops: Sequence[Operation]) -> None:
    """Where only its shape counts, read the tensor that a stand-in is shaped like, and spare the filling."""
    for op in ops:
        signature = op_def(op.name).signature
        for position in signature.read_for_shape if signature.gradient_of else ():
            filling = as_value(op.operands[position]).made_by("pd_op.full_like")
            if filling and as_value(filling.operands[0]).dtype == filling.results[0].dtype:
                op.set_operand(position, filling.operands[0])


def _drop_unneeded(op: LegacyOp, first_new: int) -> None:
    ops, bound = op.translator.builder.block.ops, set(op.bound.values())
    kept = []
    for new in reversed(ops[first_new:]):
        if any(result.uses or result in bound for result in new.results):
            kept.append(new)
        else:
            new.drop_uses()
    ops[first_new:] = reversed(kept)
