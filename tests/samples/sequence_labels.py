from tests.sampling import case, fixed, floats, given, ints, weight
from tests.sequence_samples import divided, pooled_case, random_lengths, rows, words

L = [3, 1, 2]
SLOW = {"why": "a small padded sample covers the gradient, in less time"}


def lengths_of(values, column=False):
    return given([[n] for n in values] if column else values, "int64")


def crf(type, lengths, *, padded=False, labelled=True, tags=3):
    shape = len(lengths), max(lengths) + 1
    inputs = {"Emission": floats(*shape, tags) if padded else rows(lengths, tags)}
    inputs["Transition"] = weight(floats(tags + 2, tags))
    if labelled:
        inputs["Label"] = ints(*shape, low=0, high=tags) if padded else words(lengths, tags)
    return case(type, inputs | ({"Length": lengths_of(lengths, column=True)} if padded else {}))


def padded_ctc(lengths, labels, sizes, **attrs):
    inputs = {"Logits": floats(max(lengths), len(lengths), 3), "Label": given(labels, "int32")}
    return case(
        "warpctc", inputs | {"LogitsLength": lengths_of(lengths), "LabelLength": lengths_of(sizes)}, **attrs
    )


def tokens(values, lengths):
    return fixed(divided(given([[value] for value in values], "int64"), lengths))


SAMPLES = [
    crf("crf_decoding", [4, 1, 0, 5], labelled=False),
    crf("crf_decoding", L),
    crf("crf_decoding", [2, 0, 4], padded=True, labelled=False),
    crf("crf_decoding", [5, 3], padded=True, tags=2),
    crf("linear_chain_crf", [2, 0, 1]).skip("gradient", **SLOW),
    crf("linear_chain_crf", [1, 2], padded=True, tags=2),
    case("warpctc", {"Logits": rows([3, 2], 3), "Label": words([2, 1], 3, 1, "int32")}).skip(
        "gradient", **SLOW
    ),
    padded_ctc([3, 2], [[0, 0], [1, 2]], [2, 1], blank=2, norm_by_times=True),
    padded_ctc([4, 2, 3], [[1, 2], [1, 1], [2, 2]], [2, 2, 0]).skip("gradient", **SLOW),
    padded_ctc([2], [[1]], [1], blank=3).fails("blank must be a class"),
    pooled_case("ctc_align", {"Input": tokens([1, 1, 0, 1, 0, 0, 2, 2, 2], [4, 2, 2, 1])}, is_integer=True),
    case("ctc_align", {"Input": tokens([2, 2, 2], [1, 2])}, blank=2),
    case(
        "ctc_align",
        {"Input": ints(3, 5, low=0, high=3), "InputLength": lengths_of([5, 0, 3], column=True)},
        "Output OutputLength",
        blank=1,
        merge_repeated=False,
        padding_value=7,
    ),
    case("edit_distance", {"Hyps": words([4, 0, 6], 3), "Refs": words([5, 2, 3], 3)}, "Out SequenceNum"),
    case(
        "edit_distance",
        {
            "Hyps": ints(2, 5, low=0, high=3),
            "Refs": ints(2, 4, low=0, high=3),
            "HypsLength": lengths_of([5, 2]),
            "RefsLength": lengths_of([3, 4]),
        },
        normalized=True,
    ),
]


def random_sample(rng):
    lengths, is_padded = random_lengths(rng), rng.random() < 0.5
    others = random_lengths(rng, count=len(lengths))
    return rng.choice(
        [
            crf("crf_decoding", lengths, padded=is_padded, labelled=rng.random() < 0.5),
            crf("linear_chain_crf", lengths, padded=is_padded),
            case(
                "warpctc",
                {"Logits": rows([n + 2 for n in lengths], 3), "Label": words(others, 3, 1, "int32")},
            ),
            case("ctc_align", {"Input": words(lengths, 3)}, merge_repeated=is_padded),
            case(
                "edit_distance", {"Hyps": words(lengths, 3), "Refs": words(others, 3)}, normalized=is_padded
            ),
        ]
    )
