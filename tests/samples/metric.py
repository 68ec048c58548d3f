"""Metrics, as in `paddle.metric`."""

from tests.sampling import case, floats, given, ints
from tests.sequence_samples import words

# Scores of a classifier or a ranking.


FIGURES = "BatchMetrics AccumMetrics AccumStatesInfo"
PAIRS = "PositivePair NegativePair NeutralPair"
TIES = "the counts jump where two scores are equal"


def auc(rows, thresholds, steps, tag=None, **attrs):
    counts = ints(1, (steps + 1) * (thresholds + 1) + (steps > 0), low=0, high=4)
    inputs = {"Predict": floats(rows, 2, low=0, high=1), "Label": ints(rows, 1, low=0, high=2)}
    inputs |= {"StatPos": counts, "StatNeg": counts} | (
        {} if tag is None else {"InsTagWeight": given([[tag]])}
    )
    return case(
        "auc", inputs, "AUC StatPosOut StatNegOut", num_thresholds=thresholds, slide_steps=steps, **attrs
    )


def guesses(rows, classes):
    picks = ints(rows, 1, low=0, high=classes, dtype="int32")
    return {"MaxProbs": floats(rows, 1), "Indices": picks, "Labels": picks}


def ranking(rows):
    labels = given([[row % 3] for row in range(rows)])
    return {"Score": floats(rows, 2), "Label": labels, "QueryID": ints(rows, 1, low=0, high=2)}


EARLIER = {f"Accumulate{slot}": floats(1) for slot in PAIRS.split()}

SAMPLES = [
    auc(9, 5, 0, curve="PR"),
    auc(9, 4, 2, tag=1),
    auc(6, 3, 1, tag=0),
    auc(6, 3, 0, tag=0).skip("paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1", why="the area is left unset"),
    case("precision_recall", guesses(4, 5), FIGURES, class_number=5),
    case(
        "precision_recall",
        guesses(9, 3) | {"Weights": floats(9, 1, low=0.5), "StatesInfo": floats(3, 4, low=1)},
        FIGURES,
        class_number=3,
    ),
    case("positive_negative_pair", ranking(7), PAIRS),
    case(
        "positive_negative_pair",
        ranking(8) | EARLIER | {"Score": given([[0, row % 2] for row in range(8)]), "Weight": floats(8, 1)},
        PAIRS,
        column=-1,
    ).skip("gradient", why=TIES),
]


def random_score(rng):
    rows, classes = rng.randint(2, 9), rng.randint(2, 5)
    return rng.choice(
        [
            auc(rows, rng.randint(1, 9), rng.randint(0, 3)),
            case("precision_recall", guesses(rows, classes), FIGURES, class_number=classes),
            case("positive_negative_pair", ranking(rows), PAIRS, column=1).skip("gradient", why=TIES),
        ]
    )


# Scores of the chunks that a tagger finds.

SCORES = "Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks"
TAG_COUNTS = {"IOB": 2, "IOE": 2, "IOBES": 4, "plain": 1}


def chunks(scheme, types, lengths, **attrs):
    labels = ints(len(lengths), max(lengths), low=0, high=types * TAG_COUNTS[scheme] + 1)
    inputs = {"Inference": labels, "Label": labels, "SeqLength": given(lengths, "int64")}
    return case("chunk_eval", inputs, SCORES, num_chunk_types=types, chunk_scheme=scheme, **attrs)


SAMPLES += [
    *(chunks(scheme, 2, [30, 1, 17]) for scheme in TAG_COUNTS),
    chunks("IOB", 3, [40, 25], excluded_chunk_types=[1]),
    case("chunk_eval", {"Inference": ints(2, 1), "Label": ints(2, 1)}, num_chunk_types=1).fails("has no LoD"),
]


def random_chunks(rng):
    return chunks(rng.choice(list(TAG_COUNTS)), rng.randint(1, 3), [rng.randint(1, 20) for _ in range(3)])


SAMPLES += [
    case(
        "chunk_eval",
        {"Inference": words([4, 5], high=5), "Label": words([4, 5], high=5)},
        "Precision NumInferChunks NumLabelChunks",
        num_chunk_types=2,
    ),
]


def random_sample(rng):
    kinds = [random_score, random_chunks]
    return rng.choice(kinds)(rng)
