from tests.release_sampling import written_by
from tests.sampling import case, floats, program_case, weight

STATIC_RNN = """
blocks:
  - vars: {scopes: {type: step_scopes}}
    ops:
      - type: recurrent
        inputs: {inputs: [x], initial_states: [start], parameters: [w]}
        outputs: {outputs: [out], step_scopes: scopes}
        attrs: {sub_block: 1, has_states: true, ex_states: [before], states: [after], reverse: REVERSE}
  - parent: 0
    vars: {before: {}, after: {}, out: {}, carried: {}, total: {}}
    ops:
      - {type: mul, inputs: {X: before, Y: w}, outputs: {Out: carried}}
      - {type: elementwise_add, inputs: {X: carried, Y: x}, outputs: {Out: total}}
      - {type: tanh, inputs: {X: total}, outputs: {Out: after}}
      - {type: scale, inputs: {X: after}, outputs: {Out: out}, attrs: {scale: 2}}
fetch: [out]
"""


def static_rnn(steps, batch, reverse):
    data = {"x": floats(steps, batch, 2), "start": floats(batch, 2), "w": weight(floats(2, 2))}
    return program_case("recurrent", STATIC_RNN.replace("REVERSE", str(reverse).lower()), **data)


SAMPLES = [
    static_rnn(2, 3, False),
    static_rnn(3, 1, True),
    written_by("1.8", case("rnn_memory_helper", {"X": floats(2, 3)})),
]


def random_sample(rng):
    return static_rnn(rng.randint(1, 4), rng.randint(1, 3), rng.random() < 0.5)
