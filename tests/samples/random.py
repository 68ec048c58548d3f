from tests.sampling import case, floats, pir_case, setting

UPSCALE, DOWNGRADE = "upscale_in_train", "downgrade_in_infer"


def drawn(sample):
    return sample.skip(
        "recorded", "paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1", why="Paddle draws other numbers"
    )


def dropout(x, mode, p, outputs="Out", seed_tensor=None, **attrs):
    inputs = {"X": x} | ({"Seed": seed_tensor} if seed_tensor else {})
    return case("dropout", inputs, outputs, dropout_implementation=mode, dropout_prob=p, **attrs)


SHAPE_SLOTS = [{"ShapeTensor": setting([2, 3])}, {"ShapeTensorList": [setting([3]), setting([2])]}]

SAMPLES = [
    dropout(floats(2, 3), DOWNGRADE, 0.3, is_test=True),
    dropout(floats(3, dtype="float64"), UPSCALE, 0.3, is_test=True),
    dropout(floats(2, 3), DOWNGRADE, setting([0.25], "float32"), is_test=True),
    dropout(floats(3), DOWNGRADE, 0.25, is_test=True).expect(lambda x: x * 0.75, why="Paddle needs rank 2"),
    dropout(floats(2, 3), UPSCALE, 1.0, "Out Mask"),
    dropout(floats(2, 3), UPSCALE, 0.0, "Out Mask"),
    drawn(dropout(floats(3, 4), UPSCALE, 0.4, "Out Mask")),
    drawn(dropout(floats(3, 4), UPSCALE, setting([0.4], "float32"), fix_seed=True, seed=7)),
    drawn(dropout(floats(3, 4), DOWNGRADE, 0.4, "Out Mask", setting([5]))),
    dropout(floats(2, 3), UPSCALE, 1.5).fails("from 0 to 1"),
    dropout(floats(2, 3), "sometimes", 0.5).fails("must be one of"),
    pir_case("dropout", floats(2, 3), None, 1.0),
    drawn(case("uniform_random", {}, shape=[2, 3], min=2.0, max=3.0, seed=4, dtype="float64")),
    drawn(case("uniform_random", {}, shape=[], min=setting([0.5], "float32"))),
    case("uniform_random", {}, shape=[3, 3], min=1.0, max=1.0, diag_num=2, diag_step=3, diag_val=5.0),
    case("uniform_random", {}, shape=[2, 2], diag_num=3, diag_step=2).fails("does not fit"),
    drawn(case("gaussian_random", {}, shape=[2, 3], mean=1.0, std=0.1, seed=4, dtype="float64")),
    case("gaussian_random", {}, shape=[-1, 2]).fails("must not be negative"),
    case("randint", {}, shape=[2, 3], low=4, high=5, dtype="int32"),
    case("randint", {}, shape=[2], low=4, high=4).fails("must be below"),
    case("randint", {}, shape=[2], low=0, high=4, seed=1).fails("supported only as 0"),
    case("randint", SHAPE_SLOTS[0], low=1, high=2),
    case("randint", SHAPE_SLOTS[0], shape=[4], low=1, high=2),
    case("gaussian_random", SHAPE_SLOTS[0] | SHAPE_SLOTS[1], shape=[4], mean=2.0, std=0.0),
    *(drawn(case(name, slots)) for name in ("uniform_random", "gaussian_random") for slots in SHAPE_SLOTS),
    *(drawn(case("randint", slots, low=-3, high=9)) for slots in SHAPE_SLOTS),
]


def random_sample(rng):
    """Settings that leave nothing to chance, so that Paddle's answer can be compared."""
    shape, dtype = [rng.randint(1, 3) for _ in range(rng.randint(2, 4))], rng.choice(["float32", "float64"])
    x, mode, number = floats(*shape, dtype=dtype), rng.choice([UPSCALE, DOWNGRADE]), rng.randint(-5, 5)
    slots = rng.choice([{}, *SHAPE_SLOTS, SHAPE_SLOTS[0] | SHAPE_SLOTS[1]])
    shape = rng.choice([shape, []])
    return rng.choice(
        [
            dropout(x, mode, rng.random(), is_test=True),
            dropout(x, mode, rng.choice([0.0, 1.0]), "Out Mask"),
            case("uniform_random", slots, shape=shape, min=number, max=number, dtype=dtype),
            case("gaussian_random", slots, shape=shape, mean=number, std=0.0, dtype=dtype),
            case(
                "randint",
                slots,
                shape=shape,
                low=number,
                high=number + 1,
                dtype=rng.choice(["int32", "int64"]),
            ),
        ]
    )
