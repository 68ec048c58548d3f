"""Recurrent layers and their cells, as in `paddle.nn.layer.rnn`."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.eager import unwrap, wrap
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.running.loops import scan

# Ops that step through time.


@legacy_kernel("rnn")
def rnn(op: Call) -> Outputs:
    settings = ("mode", "num_layers", "is_bidirec", "hidden_size", "dropout_prob", "is_test")
    out, _, state, _ = emit(
        "rnn",
        op.input("Input"),
        op.inputs("PreState"),
        op.inputs("WeightList"),
        op.optional("SequenceLength"),
        **{name: op.attr(name) for name in settings},
    )
    scratch = pd.full(shape=[], value=0, dtype="uint8")
    return {"Out": out, "State": state, "DropoutState": scratch, "Reserve": scratch}


@legacy_kernel("viterbi_decode")
def viterbi_decode(op: Call) -> Outputs:
    operands = map(op.input, ("Input", "Transition", "Length"))
    scores, path = emit("viterbi_decode", *operands, include_bos_eos_tag=op.attr("include_bos_eos_tag"))
    return {"Scores": scores, "Path": path}


# One step of a recurrent cell.


@legacy_kernel("gru_unit")
def gru_unit(op: Call) -> Outputs:
    operands = map(op.optional, ("Input", "HiddenPrev", "Weight", "Bias"))
    gates, kept, hidden = emit(
        "gru_unit", *operands, **attrs_of(op, "activation gate_activation origin_mode")
    )
    return {"Hidden": hidden, "Gate": gates, "ResetHiddenPrev": kept}


# StaticRNN. In its block, the name of an input or an output stands for one step of it.


@legacy_kernel("recurrent")
def recurrent(op: Call) -> Outputs:
    before, after, outputs = op.attr("ex_states"), op.attr("states"), op.outputs("outputs")
    first, inputs = op.inputs("initial_states"), op.inputs("inputs")
    require(len(before) == len(after) == len(first), "each state needs its two names and a first value")
    steps = {x.shape[:1] for x in inputs}
    require(
        len(steps) == 1 and steps.isdisjoint([(), (0,)]), "the inputs must have the same steps, one or more"
    )

    def step(states: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        given = zip([*before, *op.desc.inputs["inputs"]], unwrap([*states, *items]), strict=True)
        left = op.executor.run_body(op.desc, dict.fromkeys([*after, *outputs]) | dict(given))
        for name in [*after, *outputs]:
            require(left[name] is not None, f"the block does not write '{name}'")
        return [wrap(left[name]) for name in after], [wrap(left[name]) for name in outputs]

    return {"outputs": scan(step, first, inputs, op.attr("reverse"))[1]}


@legacy_kernel("rnn_memory_helper")
def rnn_memory_helper(op: Call) -> Term:
    return pd.assign(op.input("X"))
