from tests.sampling import case, floats, given

TREE = [[0, 0, 0, 1, 2], [0, 1, 0, 3, 4], [0, 1, 0, 5, 0], [0, 2, 1, 0, 0], [7, 2, 1, 0, 0], [9, 2, 2, 0, 0]]
SUMS = {
    "BatchSize": floats(4, low=5, high=9),
    "BatchSum": floats(4),
    "BatchSquareSum": floats(4, low=1, high=9),
}
AFFINE = {"scale_w": floats(4), "bias": floats(4)}
SLOTS = given([[0, 1, 2, 3], [4, 5, 0, 6]])
UPDATES = "X@GRAD BatchSize@GRAD BatchSum@GRAD BatchSquareSum@GRAD"
SAVED = {"X": floats(3, 4), "Y@GRAD": floats(3, 4), "Means": floats(4), "Scales": floats(4, low=0.5)}
JUMPS = "the result jumps where a slot has no shows"


def counted(rows, columns):
    return {"X": floats(rows, columns, low=0), "CVM": floats(rows, 2)}


def partial(type, rows, columns, **attrs):
    return case(type, {"X": [floats(rows, columns)] * 3}, **attrs)


SAMPLES = [
    partial("partial_concat", 2, 5, start_index=-4, length=2),
    partial("partial_concat", 2, 3, start_index=1),
    partial("partial_sum", 2, 5, start_index=1, length=3),
    partial("partial_sum", 2, 3, start_index=2, length=2).fails("do not fit"),
    case("cvm", counted(3, 4)),
    case("cvm", counted(3, 4), use_cvm=False),
    case("cvm_grad", counted(3, 4) | {"Y@GRAD": floats(3, 4)}, "X@GRAD"),
    case("cvm_grad", counted(3, 4) | {"Y@GRAD": floats(3, 2)}, "X@GRAD", use_cvm=False),
    case("data_norm", {"X": floats(3, 4), **SUMS}, "Y Means Scales"),
    case("data_norm", {"X": floats(3, 4), **SUMS, **AFFINE}, enable_scale_and_shift=True),
    case("data_norm", {"X": SLOTS, **SUMS}, slot_dim=2).skip("gradient", why=JUMPS),
    case("data_norm", {"X": SLOTS, **SUMS, **AFFINE}, slot_dim=2, enable_scale_and_shift=True).skip(
        "gradient", why=JUMPS
    ),
    case("data_norm_grad", SAVED | SUMS, UPDATES, epsilon=0.01),
    case(
        "data_norm_grad",
        SAVED | SUMS | AFFINE,
        UPDATES + " scale_w@GRAD bias@GRAD",
        enable_scale_and_shift=True,
    ),
    case(
        "tdm_child",
        {"X": given([[0, 1], [2, 4]], "int64"), "TreeInfo": given(TREE, "int32")},
        "Child LeafMask",
        child_nums=2,
        dtype="int64",
    ),
]


def random_sample(rng):
    rows, columns = rng.randint(1, 4), rng.randint(3, 6)
    span = {"start_index": rng.randint(0, 1), "length": rng.choice([-1, 1, 2])}
    return rng.choice(
        [
            partial(rng.choice(["partial_concat", "partial_sum"]), rows, columns, **span),
            case("cvm", counted(rows, columns), use_cvm=rng.random() < 0.5),
            case("data_norm", {"X": floats(rows, 4), **SUMS}, slot_dim=rng.choice([-1, 1, 2, 4])),
        ]
    )
