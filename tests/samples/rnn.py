"""Recurrent layers and their cells, as in `paddle.nn.layer.rnn`."""

from dataclasses import replace

from tests.release_sampling import written_by
from tests.sampling import case, floats, given, program_case, weight

# Stacked recurrent layers, and Viterbi decoding.


GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def rnn(mode, steps, *, layers=1, both_ways=False, lengths=None, dtype="float32", states=True, **attrs):
    """`states` is how many of the final states are fetched, or true for all."""
    batch, width, hidden = len(lengths or "ab"), 3, 2
    directions, rows, count = 1 + both_ways, GATES[mode] * hidden, 1 + (mode == "LSTM")
    widths = [width] * directions + [directions * hidden] * (directions * (layers - 1))
    shapes = [(rows, columns) for first in widths for columns in (first, hidden)] + [(rows,)] * 2 * len(
        widths
    )
    inputs = {
        "Input": floats(steps, batch, width, dtype=dtype),
        "PreState": [floats(len(widths), batch, hidden, dtype=dtype)] * count,
        "WeightList": [weight(floats(*shape, low=-1, high=1, dtype=dtype)) for shape in shapes],
    }
    if lengths:
        inputs["SequenceLength"] = given(lengths, "int32" if both_ways else "int64")
    sizes = {"input_size": width, "hidden_size": hidden, "num_layers": layers, "is_bidirec": both_ways}
    sample = case("rnn", inputs, f"Out State:{count}", mode=mode, **sizes, **{"is_test": True} | attrs)
    return sample if states is True else with_first_fetches(sample, 1 + states)


def with_first_fetches(sample, count):
    def build(feeds, weights):
        program = sample.build(feeds, weights)
        return replace(program, fetches=program.fetches[:count])

    return replace(sample, build=build, description=f"{sample.description}[:{count}]")


def viterbi(steps, tags, lengths, dtype="float32", **attrs):
    inputs = {
        "Input": floats(len(lengths), steps, tags, dtype=dtype),
        "Transition": floats(tags, tags, dtype=dtype),
        "Length": given(lengths, "int64"),
    }
    return case("viterbi_decode", inputs, "Scores Path", **attrs)


SAMPLES = [
    rnn("LSTM", 2, lengths=[2, 1]),
    rnn("GRU", 2, dtype="float64", is_test=False),
    rnn("RNN_TANH", 5, both_ways=True, lengths=[3, 0, 5]),
    rnn("RNN_RELU", 2, layers=2, dropout_prob=0.5, seed=7),
    rnn("LSTM", 3, layers=2, both_ways=True),
    rnn("GRU", 3, layers=2, both_ways=True),
    rnn("GRU", 3, layers=2, states=0),
    rnn("LSTM", 3, layers=2, both_ways=True, states=1),
    rnn("LSTM", 3, both_ways=True, lengths=[2, 0, 3], states=0),
    rnn("GRU", 2, layers=2, dropout_prob=0.5, is_test=False).fails("dropout_prob must be 0 unless is_test"),
    rnn("GRU", 2, lengths=[1, 3]).fails("each length must be from 0 to 2, found 3"),
    viterbi(5, 4, [4, 1, 2]),
    viterbi(3, 3, [3, 2], "float64", include_bos_eos_tag=False),
    viterbi(3, 3, [4]).fails("each length must be from 0 to 3, found 4"),
]


def random_layer(rng):
    steps, dtype = rng.randint(1, 6), rng.choice(["float32", "float64"])
    lengths = [rng.randint(1, steps) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.3:
        return viterbi(steps, rng.randint(3, 6), lengths, dtype, include_bos_eos_tag=rng.random() < 0.5)
    layers, both_ways = rng.randint(1, 3), rng.random() < 0.5
    sample = rnn(
        rng.choice(list(GATES)),
        steps,
        layers=layers,
        both_ways=both_ways,
        lengths=rng.choice([None, lengths]),
        dtype=dtype,
        is_test=rng.random() < 0.5,
        states=rng.choice([True, 0, 1]),
    )
    return sample if layers == 1 and not both_ways else sample.skip("gradient", why="order 3 takes too long")


# One step of a cell.


def gru_unit(batch, size, has_bias, **attrs):
    inputs = {"Input": floats(batch, 3 * size), "HiddenPrev": floats(batch, size)}
    inputs |= {"Weight": weight(floats(size, 3 * size))} | (
        {"Bias": weight(floats(1, 3 * size))} if has_bias else {}
    )
    return case("gru_unit", inputs, "Hidden Gate ResetHiddenPrev", **attrs)


SAMPLES += [
    gru_unit(2, 3, True),
    gru_unit(3, 2, False, activation=0, gate_activation=2, origin_mode=True),
    gru_unit(1, 2, False, activation=4).fails("must be from 0 to 3"),
    written_by(
        "1.8", case("lstm_unit", {"X": floats(2, 12), "C_prev": floats(2, 3)}, "H C", forget_bias=0.5)
    ),
]


def random_gru_unit(rng):
    attrs = {
        "activation": rng.randint(0, 3),
        "gate_activation": rng.randint(0, 3),
        "origin_mode": rng.random() < 0.5,
    }
    return gru_unit(rng.randint(1, 3), rng.randint(1, 3), rng.random() < 0.5, **attrs)


# StaticRNN.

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
    sample = program_case("recurrent", STATIC_RNN.replace("REVERSE", str(reverse).lower()), **data)
    return sample.skip("normal_form", why="the prover does not follow recurrent")


SAMPLES += [
    static_rnn(2, 3, False),
    static_rnn(3, 1, True),
    written_by("1.8", case("rnn_memory_helper", {"X": floats(2, 3)})),
]


def random_static_rnn(rng):
    return static_rnn(rng.randint(1, 4), rng.randint(1, 3), rng.random() < 0.5)


def random_sample(rng):
    kinds = [random_layer, random_gru_unit, random_static_rnn]
    return rng.choice(kinds)(rng)
