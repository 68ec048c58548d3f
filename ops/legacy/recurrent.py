"""Ops that step through time."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit, pd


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
