from tests.sampling import case, given, ints

SCORES = "Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks"
TAG_COUNTS = {"IOB": 2, "IOE": 2, "IOBES": 4, "plain": 1}


def chunks(scheme, types, lengths, **attrs):
    labels = ints(len(lengths), max(lengths), low=0, high=types * TAG_COUNTS[scheme] + 1)
    inputs = {"Inference": labels, "Label": labels, "SeqLength": given(lengths, "int64")}
    return case("chunk_eval", inputs, SCORES, num_chunk_types=types, chunk_scheme=scheme, **attrs)


SAMPLES = [
    *(chunks(scheme, 2, [30, 1, 17]) for scheme in TAG_COUNTS),
    chunks("IOB", 3, [40, 25], excluded_chunk_types=[1]),
    case("chunk_eval", {"Inference": ints(2, 1), "Label": ints(2, 1)}, num_chunk_types=1).fails(
        "must be padded"
    ),
]


def random_sample(rng):
    return chunks(rng.choice(list(TAG_COUNTS)), rng.randint(1, 3), [rng.randint(1, 20) for _ in range(3)])
