from tests.sampling import case, floats, given, weight

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def rnn(mode, steps, *, layers=1, both_ways=False, lengths=None, dtype="float32", **attrs):
    batch, width, hidden = len(lengths or "ab"), 3, 2
    directions, rows, states = 1 + both_ways, GATES[mode] * hidden, 1 + (mode == "LSTM")
    widths = [width] * directions + [directions * hidden] * (directions * (layers - 1))
    shapes = [(rows, columns) for first in widths for columns in (first, hidden)] + [(rows,)] * 2 * len(
        widths
    )
    inputs = {
        "Input": floats(steps, batch, width, dtype=dtype),
        "PreState": [floats(len(widths), batch, hidden, dtype=dtype)] * states,
        "WeightList": [weight(floats(*shape, low=-1, high=1, dtype=dtype)) for shape in shapes],
    }
    if lengths:
        inputs["SequenceLength"] = given(lengths, "int32" if both_ways else "int64")
    sizes = {"input_size": width, "hidden_size": hidden, "num_layers": layers, "is_bidirec": both_ways}
    return case("rnn", inputs, f"Out State:{states}", mode=mode, **sizes, **{"is_test": True} | attrs)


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
    rnn("LSTM", 3, layers=2, both_ways=True).skip(
        "gradient", why="smaller samples cover each part, in less time"
    ),
    rnn("GRU", 2, layers=2, dropout_prob=0.5, is_test=False).fails("dropout_prob must be 0 unless is_test"),
    rnn("GRU", 2, lengths=[1, 3]).fails("each length must be from 0 to 2, found 3"),
    viterbi(5, 4, [4, 1, 2]),
    viterbi(3, 3, [3, 2], "float64", include_bos_eos_tag=False),
    viterbi(3, 3, [4]).fails("each length must be from 0 to 3, found 4"),
]


def random_sample(rng):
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
    )
    return sample if layers == 1 and not both_ways else sample.skip("gradient", why="order 3 takes too long")
