from tests.samples.sequence_cells import OTHERS, small
from tests.sampling import case, floats
from tests.sequence_samples import rows


def cell(type, gates, bias, starts, outputs, lengths=(2, 3), **attrs):
    inputs = {"X": rows(list(lengths), 3), "WeightX": small(3, 2 * gates), "WeightH": small(2, 2 * gates)}
    inputs |= {"Bias": small(1, 2 * bias)} | {slot: floats(len(lengths), 2) for slot in starts.split()}
    return case(type, inputs, outputs, **attrs).skip("gradient", why="the samples of the plain cell cover it")


def gru(starts="", **attrs):
    return cell("fusion_gru", 3, 3, starts, "Hidden", **attrs)


SAMPLES = [
    gru(),
    gru(origin_mode=True, use_mkldnn=True),
    gru("H0", activation="relu", gate_activation="tanh", is_reverse=True, origin_mode=True),
    cell("fusion_lstm", 4, 7, "", "Hidden Cell"),
    cell("fusion_lstm", 4, 4, "H0 C0", "Hidden Cell", use_peepholes=False, is_reverse=True, **OTHERS),
    case(
        "fusion_seqconv_eltadd_relu",
        {"X": rows([1, 3], 2), "Filter": small(6, 2), "Bias": small(1, 2)},
        contextLength=3,
        contextStart=-1,
    ),
    case("fusion_seqpool_concat", {"X": [rows([1, 3], 2), rows([2, 2], 2)]}, pooltype="SQRT"),
]


def random_sample(rng):
    lengths = [rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
    return gru(lengths=lengths, is_reverse=rng.random() < 0.5, origin_mode=rng.random() < 0.5)
