"""StaticRNN. In its block, the name of an input or an output stands for one step of it."""

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.loops import scan
from pirtool.ops.core.terms import Term, pd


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
