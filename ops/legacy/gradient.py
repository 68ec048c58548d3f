"""Legacy gradient ops: the parent's legacy kernel, run on a tape."""

from functools import partial

from pirtool.ops.autodiff.array_gradients import joined_gradient, picked_gradient, sliced_gradient
from pirtool.ops.autodiff.derivation import Slots, derive
from pirtool.ops.autodiff.recovery import GradientOp, of_integers, parent_attrs, recovered
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import ArrayType
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.notation.algebra import constant
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, by_slot, legacy_kernel
from pirtool.ops.shared.gradient import with_paddles_slopes


def _filled_slots(op: Call) -> Slots:
    slots: Slots = {
        slot: [None if name == EMPTY else op.value(name) for name in names]
        for slot, names in op.desc.inputs.items()
        if all(n == EMPTY or n in op.values for n in names)
    }
    if record := op.optional("XShape"):
        shape = record.sizes[:-1] if op.type == "cross_entropy_grad2" else record.sizes[1:]
        slots["XShape"] = [pd.expand(constant(0, record.dtype), shape)]
    return slots


def _apply(op: Call, type: str, inputs: Slots, counts: dict[str, int]) -> Slots:
    parent = schema_of(type)
    if (kernel := legacy_kernel.find(parent.type)) is None:
        raise Unsupported(f"op '{parent.type}' has no legacy kernel")
    names = {
        slot: [EMPTY if term is None else f"{slot}#{i}" for i, term in enumerate(terms)]
        for slot, terms in inputs.items()
    }
    values: dict[str, Term] = {
        name: term for slot in inputs for name, term in zip(names[slot], inputs[slot], strict=True)
    }
    outputs = {slot: [f"{slot}#out{i}" for i in range(count)] for slot, count in counts.items()}
    desc = OpDesc(parent.type, names, outputs, parent_attrs(type, op.desc.attrs), release=op.desc.release)
    call = op.__class__(op.executor, desc, {**op.values, **values})
    slots = by_slot(parent, with_paddles_slopes(call) or kernel(call))
    return {
        slot: list(terms) if isinstance(terms, list | tuple) else [terms] for slot, terms in slots.items()
    }


def _declaration(op: Call, slot: str) -> Variable | None:
    return op.executor.declaration(op.outputs(slot)[0])


@legacy_kernel.for_the_rest("gradient")
def derived(op: Call) -> Outputs:
    layout = op.schema.layout
    assert layout is not None
    wanted = [slot for slot, names in op.desc.outputs.items() if set(names) - {EMPTY}]
    slots, ports = _filled_slots(op), schema_of(layout.parent).inputs
    view = GradientOp(op.type, slots, wanted, op.attr, partial(_apply, op), partial(_declaration, op))
    parent = partial(_apply, op, layout.parent)
    return of_integers(view) or derive(layout, ports, slots, wanted, parent, recovered(view), op.is_symbolic)


@legacy_kernel("tensor_array_to_tensor_grad")
def tensor_array_to_tensor_grad(op: Call) -> Outputs:
    g = op.input("Out@GRAD")
    return {"X@GRAD": joined_gradient(op.input("X"), g, op.attr("axis"), op.attr("use_stack"))}


@legacy_kernel("add_position_encoding_grad")
def add_position_encoding_grad(op: Call) -> Outputs:
    """The op is not given X, whose LoD the parent would want."""
    return {"X@GRAD": op.input("Out@GRAD") * op.attr("alpha")}


@legacy_kernel("gumbel_softmax_grad")
def gumbel_softmax_grad(op: Call) -> Outputs:
    """Every release of Paddle leaves out the temperature."""
    return {"X@GRAD": pd.softmax_grad(op.input("Out"), op.input("Out@GRAD"), axis=op.attr("axis"))}


@legacy_kernel("warprnnt_grad")
def warprnnt_grad(op: Call) -> Outputs:
    operands = map(op.input, ("input", "input_lengths", "warprnntgrad", "loss@GRAD"))
    return {"input@GRAD": emit(op.type, *operands, **attrs_of(op, "blank fastemit_lambda"))[0]}


@legacy_kernel("slice_grad")
def slice_grad(op: Call) -> Outputs:
    if (sliced := op.optional("Input")) is None or not isinstance(sliced.type, ArrayType):
        return derived(op)
    starts = op.ints("StartsTensor", "StartsTensorList", "starts")
    return {"Input@GRAD": sliced_gradient(sliced, op.input("Out@GRAD"), starts)}


@legacy_kernel("strided_slice_grad")
def strided_slice_grad(op: Call) -> Outputs:
    if (sliced := op.optional("Input")) is None or not isinstance(sliced.type, ArrayType):
        return derived(op)
    every = positions(op.number(pd.array_length(sliced), "the length"))
    (chosen,) = _apply(op, "strided_slice", _filled_slots(op) | {"Input": [every]}, {"Out": 1})["Out"]
    assert chosen is not None
    return {"Input@GRAD": picked_gradient(op.input("Out@GRAD"), chosen)}
