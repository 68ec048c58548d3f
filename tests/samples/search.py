"""Sorting, searching, counting and statistics, as in `paddle.tensor.search` and `stat`."""

from dataclasses import replace

import numpy as np

from pirtool.ops.notation.terms import pd
from tests.samples.indexing import index, numbers
from tests.sampling import case, floats, given, ints, pir_case, pir_program_case, setting

BOTH = "Out Indices"
X = floats(3, 4)
WITH_NAN = given([1, np.nan, 3, -np.inf, np.nan, 0])
# Every partition of this row is as uneven as can be, until the C++ algorithms fall back to a heap.
WORST_CASE = given(
    [*(i if i % 2 else 20 + i % 3 for i in range(20)), *range(0, 20, 2), *(20 + i % 3 for i in range(10))],
    "int64",
)


def tied(*shape, dtype="int64"):
    return ints(*shape, low=0, high=5, dtype=dtype)


def without_gradient(sample):
    return sample.skip("gradient", why="there is no derivative at a tie or a NaN")


SAMPLES = [
    *(
        sample
        for type in ("arg_max", "arg_min")
        for sample in (
            case(type, {"X": tied(3, 6)}, axis=-1),
            case(type, {"X": X}, axis=0, keepdims=True, dtype="int32"),
            case(type, {"X": X}, axis=0, flatten=True, keepdims=True),
            case(type, {"X": X}, axis=setting([1], "int64"), dtype=-1),
            case(type, {"X": WITH_NAN}, axis=0),
        )
    ),
    case("arg_max", {"X": floats()}, axis=0, flatten=True),
    case("arg_max", {"X": floats()}, axis=-1, keepdims=True),
    case("arg_max", {"X": X}, axis=2).fails("axis 2 is out of range"),
    case("arg_max", {"X": floats(2, 0)}, axis=1).fails("must not be empty"),
    case("argsort", {"X": X}, BOTH, axis=0, descending=True),
    case("argsort", {"X": floats()}, BOTH),
    case("argsort", {"X": tied(2, 70)}, BOTH),
    case("argsort", {"X": tied(40, dtype="int32")}, BOTH, descending=True),
    without_gradient(case("argsort", {"X": WITH_NAN}, BOTH, descending=True)),
    pir_case("argsort", tied(2, 40), descending=True, stable=True),
    without_gradient(pir_case("argsort", given([2, np.nan, 1, 1e-9, 0] * 5), stable=True)),
    case("top_k_v2", {"X": X}, BOTH, k=2, axis=0, largest=False),
    case("top_k_v2", {"X": X, "K": setting([3])}, BOTH),
    case("top_k_v2", {"X": floats(2, 9)}, BOTH, k=6, sorted=False),
    case("top_k_v2", {"X": floats()}, BOTH),
    case("top_k_v2", {"X": tied(3, 40)}, BOTH, k=25),
    case("top_k_v2", {"X": tied(2, 400)}, BOTH, k=6),
    without_gradient(case("top_k_v2", {"X": WITH_NAN}, BOTH, k=3)),
    case("top_k_v2", {"X": X}, BOTH, k=5).fails("k must be at most 4, found 5"),
    case("argsort", {"X": WORST_CASE}, BOTH),
    case("top_k_v2", {"X": WORST_CASE}, BOTH, k=30, largest=False, sorted=False),
    case("top_k", {"X": X}, BOTH, k=2),
    case("top_k", {"X": floats(5), "K": setting([3])}, BOTH),
    case("kthvalue", {"X": X}, BOTH, k=2, axis=0),
    case("kthvalue", {"X": X}, BOTH, k=4, keepdim=True),
    case("kthvalue", {"X": floats()}, BOTH),
    case("kthvalue", {"X": tied(4, 30)}, BOTH, k=11),
    case("kthvalue", {"X": X}, BOTH, k=0).fails("k must be at least 1"),
]


def random_sorting_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    axis, has_ties = rng.randrange(-len(shape), len(shape)), rng.random() < 0.7
    length = shape[axis] = rng.choice([rng.randint(1, 20), rng.randint(17, 500)] if has_ties else range(1, 9))
    x = ints(*shape, low=0, high=rng.choice([2, 9, 200])) if has_ties else floats(*shape, dtype="float64")
    k = rng.choice([rng.randint(1, length), rng.randint(1, min(length, 4))])
    one, other = rng.random() < 0.5, rng.random() < 0.5
    return rng.choice(
        [
            case(rng.choice(["arg_max", "arg_min"]), {"X": x}, axis=axis, keepdims=one, flatten=other),
            case("argsort", {"X": x}, BOTH, axis=axis, descending=one),
            pir_case("argsort", x, axis=axis, descending=one, stable=other),
            case("top_k_v2", {"X": x}, BOTH, k=k, axis=axis, largest=one, sorted=other),
            case("top_k", {"X": floats(2, 6)}, BOTH, k=min(k, 6)),
            case("kthvalue", {"X": x}, BOTH, k=k, axis=axis, keepdim=one),
        ]
    )


EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True, "is_sorted": True}
ALL_OUTPUTS = "Out Indices Index Counts"


def ascending(data):
    return replace(data, draw=lambda rng: np.sort(data.draw(rng)))


def search(sequence, values, **attrs):
    return case("searchsorted", {"SortedSequence": ascending(sequence), "Values": values}, **attrs)


def accuracy(rows, k, label):
    inputs = {"Out": floats(rows, k), "Indices": index(rows, k, below=4), "Label": label}
    return case("accuracy", inputs, "Accuracy Correct Total")


SAMPLES += [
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


def random_counting_sample(rng):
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


NAN = float("nan")
HOLES = given([[3, NAN, 1, 2], [NAN, NAN, NAN, NAN], [4, -1, 7, 0.5], [NAN, 6, NAN, 2]])
NO_SLOPE = "the results hold NaN"
COARSE = "the result is always float32, which is too coarse for finite differences"
RUNS = {"dtype": "int64", "return_inverse": True, "return_counts": True}

SAMPLES += [
    case("histogram", {"X": floats(4, 5)}, bins=5, min=-1, max=2),
    case("histogram", {"X": ints(12, dtype="int32")}, bins=4),
    case("histogram", {"X": given([2, 2])}, bins=3),
    case("histogram", {"X": floats(3)}, min=2, max=1).fails("min must not exceed max"),
    pir_case("histogram", floats(3, 4), floats(3, 4), bins=3, min=-1.5, max=1.25).skip(
        "gradient", why=COARSE
    ),
    pir_case("histogram", floats(9, dtype="float64"), None, bins=4, density=True).skip(
        "gradient", why=COARSE
    ),
    pir_case("histogram", ints(9), None, bins=4, min=-2.5, max=3.5),
    case("mode", {"X": ints(3, 7, 2, low=0, high=3)}, "Out Indices", axis=1, keepdim=True),
    case("mode", {"X": ints(2, 40, low=0, high=4, dtype="int32")}, "Out Indices"),
    case("mode", {"X": floats(2, 3)}, "Out Indices", axis=0),
    case("mode", {"X": floats()}, "Out Indices"),
    case("nanmedian", {"X": floats(2, 3, 4)}, axis=[0, -1], keepdim=False),
    case("nanmedian", {"X": floats(3, 3, dtype="float64")}),
    case("nanmedian", {"X": HOLES}, axis=[1]).skip("gradient", why=NO_SLOPE),
    case("nanmedian", {"X": ints(2, 4)}, axis=[1]),
    *(
        pir_case(name, HOLES, axis=[1], mode=mode, keepdim=mode == "min").skip("gradient", why=NO_SLOPE)
        for name, mode in (("median", "min"), ("nanmedian", "avg"), ("nanmedian", "min"))
    ),
    # With a NaN and the mode avg, Paddle leaves some of the places unset.
    pir_program_case("median of NaN", lambda _, x: pd.median(x, axis=[1]), x=HOLES).skip(
        "gradient", why=NO_SLOPE
    ),
    pir_case("median", ints(3, 41, low=0, high=3), axis=[1], mode="min"),
    pir_case("nanmedian", ints(3, 41, low=0, high=3), axis=[1], mode="min").skip(
        "paddle-3.0.0", why="it reports another place among equal elements"
    ),
    pir_case("nanmedian", given([[1, NAN, 1, 1, 1], [2, 2, NAN, NAN, 2]]), axis=[1]).skip(
        "gradient", why=NO_SLOPE
    ),
    pir_case("median", floats(2, 3, 2), axis=[0, 2], keepdim=True),
    pir_case("median", floats(5, dtype="float64"), keepdim=False, mode="min"),
    pir_case("nanmedian", floats(3, 3), axis=[0], keepdim=False),
    pir_case("median", floats(3), mode="max").fails("mode must be one of"),
    case("unique_consecutive", {"X": ints(3, 4, low=0, high=2)}, "Out Index Counts", **RUNS),
    case("unique_consecutive", {"X": ints(2, 9, low=0, high=2)}, "Out Index Counts", **RUNS, axis=[1]),
    case("unique_consecutive", {"X": floats(3, 2)}, axis=[0], dtype="int32"),
    case("unique_with_counts", {"X": ints(9, low=0, high=5)}, "Out Index Count", dtype="int32"),
]


def random_statistics_sample(rng):
    shape = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
    x, few = floats(*shape, dtype=rng.choice(["float32", "float64"])), ints(*shape, low=0, high=3)
    axes = sorted(rng.sample(range(len(shape)), rng.randint(0, len(shape))))
    keepdim, mode = rng.random() < 0.5, rng.choice(["avg", "min"])
    return rng.choice(
        [
            case(
                "histogram", {"X": x}, bins=rng.randint(1, 6), min=rng.randint(-2, 0), max=rng.randint(0, 2)
            ),
            case("mode", {"X": few}, "Out Indices", axis=rng.randrange(-1, len(shape)), keepdim=keepdim),
            case("nanmedian", {"X": x}, axis=axes, keepdim=keepdim),
            pir_case(rng.choice(["median", "nanmedian"]), x, axis=axes, keepdim=keepdim, mode=mode),
            case("unique_consecutive", {"X": few}, "Out Index Counts", **RUNS, axis=axes[:1]),
        ]
    )


def gather_tree(*shape, dtype="int64"):
    return case(
        "gather_tree",
        {"Ids": ints(*shape, dtype=dtype), "Parents": ints(*shape, low=0, high=shape[2], dtype=dtype)},
    )


SAMPLES += [
    gather_tree(4, 2, 3),
    gather_tree(1, 1, 2, dtype="int32"),
    case("gather_tree", {"Ids": ints(2, 1, 2), "Parents": ints(2, 1, 2, low=2)}).fails("out of range"),
]


def random_beam_sample(rng):
    return gather_tree(*(rng.randint(1, 4) for _ in range(3)))


SAMPLES += [
    case("similarity_focus", {"X": floats(2, 3, 2, 4)}, axis=1, indexes=[0, 2]),
    case("similarity_focus", {"X": floats(1, 4, 3, 2)}, axis=3, indexes=[1]),
]


def random_sample(rng):
    return rng.choice(
        [random_sorting_sample, random_counting_sample, random_statistics_sample, random_beam_sample]
    )(rng)
