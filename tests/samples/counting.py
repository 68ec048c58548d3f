from dataclasses import replace

import numpy as np

from tests.samples.indexing import index, numbers
from tests.sampling import case, floats, given, ints, pir_case, setting

EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True, "is_sorted": True}
ALL_OUTPUTS = "Out Indices Index Counts"


def ascending(data):
    return replace(data, draw=lambda rng: np.sort(data.draw(rng)))


def search(sequence, values, **attrs):
    return case("searchsorted", {"SortedSequence": ascending(sequence), "Values": values}, **attrs)


def accuracy(rows, k, label):
    inputs = {"Out": floats(rows, k), "Indices": index(rows, k, below=4), "Label": label}
    return case("accuracy", inputs, "Accuracy Correct Total")


SAMPLES = [
    case("unique", {"X": ints(3, 5)}, ALL_OUTPUTS, **EVERYTHING),
    case("unique", {"X": index(2, 40, below=2)}, ALL_OUTPUTS, axis=[1], dtype="int32", **EVERYTHING),
    case("unique", {"X": index(3, 2, 15, below=2)}, ALL_OUTPUTS, axis=[2], **EVERYTHING),
    case("unique", {"X": floats(2, 3)}, is_sorted=True),
    case("unique", {"X": floats(3, 2)}, "Out Index", axis=[0], is_sorted=True, return_inverse=True),
    case("unique", {"X": ints(12)}, "Out Index", dtype="int32"),
    case("unique", {"X": floats(4)}, "Out Index"),
    case("unique", {"X": floats(2, 3)}, axis=[-1], is_sorted=True),
    pir_case("unique", ints(9), return_inverse=True, is_sorted=False),
    case("unique", {"X": ints(2, 2)}).fails("must have rank 0 or 1"),
    search(ints(7), ints(2, 4)),
    search(ints(2, 6, dtype="int32"), ints(2, 5), right=True, out_int32=True),
    search(floats(4), given([np.nan, np.inf, -np.inf, 0.1])),
    search(floats(2, 3), floats(3, 3)).fails("leading dimensions"),
    case("bincount", {"X": index(9, below=5)}),
    case("bincount", {"X": index(6, below=3, dtype="int32"), "Weights": floats(6)}, minlength=5),
    case("bincount", {"X": index(4, below=3), "Weights": ints(4)}, minlength=setting([6])),
    case("bincount", {"X": given([1, -2], "int64")}).fails("must not be negative, found -2"),
    accuracy(7, 2, index(7, 1, below=4)),
    accuracy(3, 1, index(3, below=4)).fails("label must be one column"),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    axis, count, kind = rng.randrange(len(shape)), rng.randint(1, 30), rng.choice(["int32", "int64"])
    slices = index(*shape[:axis], count, *shape[axis + 1 :], below=2)
    weights = rng.choice([{}, {"Weights": numbers(rng, count)}])
    sequence = numbers(rng, *rng.choice([[], shape[:-1]]), count)
    return rng.choice(
        [
            case("unique", {"X": numbers(rng, *shape)}, ALL_OUTPUTS, dtype=kind, **EVERYTHING),
            case("unique", {"X": slices}, ALL_OUTPUTS, axis=[axis], dtype=kind, **EVERYTHING),
            case("unique", {"X": ints(count)}, "Out Index", dtype=kind),
            search(sequence, numbers(rng, *shape), right=rng.random() < 0.5, out_int32=kind == "int32"),
            case("bincount", {"X": index(count, below=6, dtype=kind)} | weights, minlength=rng.randint(0, 9)),
            accuracy(count, shape[0], index(count, 1, below=4)),
        ]
    )
