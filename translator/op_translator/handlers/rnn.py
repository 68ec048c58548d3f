"""Recurrent layers and their cells, as in `paddle.nn.layer.rnn`."""

from collections.abc import Sequence

from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running import loops
from pirtool.ops.running.legacy_call import Slot
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.bindings import AlreadyReported, Binding, Missing
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# `rnn` has scratch space, which each IR wants declared in its own way.


_SCRATCH_SLOTS = ("DropoutState", "Reserve")


@forward("rnn")
def rnn(op: LegacyOp) -> None:
    scratch = pd.full(shape=[], value=0, dtype="uint8")
    op.by_table(dropout_state_in=scratch)
    for slot in _SCRATCH_SLOTS:
        op.bind(slot, scratch)


@reverse("rnn")
def rnn_back(op: PirOp) -> Sequence[Slot]:
    results = op.by_table(dropout_state_in=None)
    block = op.writer.block
    for slot in _SCRATCH_SLOTS:
        block.vars[block.ops[-1].outputs[slot][0]].dtype = "uint8"
    return results


# StaticRNN becomes a loop. In its block, the name of an input or an output stands for one step of it.


@forward("recurrent")
def recurrent(op: LegacyOp) -> None:
    op.consulted.add("sub_block")
    before, after, outputs = op.attr("ex_states"), op.attr("states"), op.outputs("outputs")
    first, inputs, is_reversed = op.inputs("initial_states"), op.inputs("inputs"), op.attr("reverse")
    require(len(before) == len(after) == len(first), "each state needs its two names and a first value")
    require(all(x.rank for x in inputs), "the inputs must have an axis of steps")
    inputs = [pd.flip(x, axis=[0]) for x in inputs] if is_reversed else inputs
    arrays = [as_value(pd.create_array(dtype="float32")) for _ in outputs]

    def step(position: Term, states: list[Term]) -> list[Term]:
        values = [*states, *(loops.item(x, position) for x in inputs)]
        given: dict[str, Binding] = dict.fromkeys([*after, *outputs])
        given.update(zip([*before, *op.desc.inputs["inputs"]], map(as_value, values), strict=True))
        with op.translator.inner_scope():
            left = op.translator.translate_body(op.desc, [], given)
        for array, name in zip(arrays, outputs, strict=True):
            loops.write(array, position, value := _written(left, name))
            assert array.op is not None
            array.op.set_attrs(dtype=value.dtype)
        return [_written(left, name) for name in after]

    loops.repeat(dim(inputs[0], 0), step, first)
    stacked = [pd.array_to_tensor(array, axis=0, use_stack=True) for array in arrays]
    op.bind("outputs", [pd.flip(x, axis=[0]) for x in stacked] if is_reversed else stacked)


def _written(variables: dict[str, Binding], name: str) -> Value:
    if isinstance(value := variables[name], Value):
        return value
    if isinstance(value, Missing) and value.reason is None:
        raise AlreadyReported
    raise Invalid(f"the block does not write '{name}'")
