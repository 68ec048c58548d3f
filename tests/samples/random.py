"""Random numbers and dropout, as in `paddle.tensor.random`."""

from pirtool.ops.notation.algebra import dim, shape_of
from pirtool.ops.notation.terms import pd
from tests.sampling import case, floats, given, ints, pir_case, pir_program_case, program_case, setting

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


def random_draw_sample(rng):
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


def no_slope(sample):
    return drawn(sample).skip("gradient", why="the op has no gradient")


def truncated(a, b, **attrs):
    return pir_case(
        "truncated_gaussian_random", **{"shape": [2, 3], "mean": 1.0, "std": 0.5, "seed": 0} | attrs, a=a, b=b
    )


# Of 40,000 draws, the mean and the mean square are 0.5 to one decimal by more than eight standard errors.
MOMENTS = """
ops:
  - {type: fill_constant, outputs: {Out: x}, attrs: {shape: [40000], value: 0.0, dtype: float32}}
  - {type: exponential, inputs: {X: x}, outputs: {Out: drawn}, attrs: {lambda: 2.0}}
  - {type: square, inputs: {X: drawn}, outputs: {Out: squares}}
  - {type: stack, inputs: {X: [drawn, squares]}, outputs: {Y: powers}}
  - {type: reduce_mean, inputs: {X: powers}, outputs: {Out: moments}, attrs: {dim: [1]}}
  - {type: scale, inputs: {X: moments}, outputs: {Out: tenths}, attrs: {scale: 10.0}}
  - {type: round, inputs: {X: tenths}, outputs: {Out: rounded}}
fetch: [rounded]
"""
CONSTANT = {"min": 2.0, "max": 2.000001, "seed": 3, "diag_num": 2, "diag_step": 2, "diag_val": 5.0}

SAMPLES += [
    case("bernoulli", {"X": setting([[0, 1], [1, 1]], "float32")}),
    drawn(case("bernoulli", {"X": floats(2, 3, low=0.1, high=0.9, dtype="float64")})),
    case("bernoulli", {"X": given([1.5])}).fails("from 0 to 1"),
    pir_case("binomial", setting([0, 7, 1000, 5], "float32"), setting([0.5, 1, 1, 0], "float32")),
    drawn(pir_case("binomial", setting([3, 20], "float32"), floats(2, low=0.2, high=0.8))),
    case("poisson", {"X": setting([0, 0], "float32")}),
    drawn(case("poisson", {"X": floats(2, 3, low=1, high=9)})),
    case("poisson", {"X": given([-1])}).fails("not negative"),
    case("dirichlet", {"Alpha": setting([[2], [0.5]], "float32")}),
    no_slope(case("dirichlet", {"Alpha": floats(2, 3, low=0.5)})),
    no_slope(pir_case("standard_gamma", floats(2, 3, low=0.5))),
    drawn(case("exponential", {"X": floats(2, 3)}, **{"lambda": 2.0})),
    program_case("exponential_moments", MOMENTS),
    drawn(pir_case("exponential_", floats(3, dtype="float64"), lam=0.5)),
    case("gaussian_inplace", {"x": floats(2, 3)}, mean=2.0, std=0.0, seed=3),
    case("uniform_random_inplace", {"X": floats(2, 3)}, **CONSTANT),
    case(
        "uniform_random_batch_size_like",
        {"Input": floats(2, 4)},
        shape=[3, -1],
        input_dim_idx=1,
        output_dim_idx=1,
        dtype="float64",
        **CONSTANT,
    ),
    drawn(case("truncated_gaussian_random", {}, shape=[2, 3], mean=1.0, std=0.3, seed=2, dtype="float64")),
    case("truncated_gaussian_random", {}, shape=[2], mean=1.0, std=1e-7),
    drawn(truncated(0.8, 3.0)),
    truncated(1.5, 1.5),
    case("seed", {}, seed=7, force_cpu=True),
    drawn(case("seed", {})),
]


def random_distribution_sample(rng):
    """Settings that leave nothing to chance, so that Paddle's answer can be compared."""
    shape, number = [rng.randint(2, 3) for _ in range(rng.randint(2, 3))], float(rng.randint(-3, 3))
    return rng.choice(
        [
            case("gaussian_inplace", {"x": floats(*shape)}, mean=number, std=0.0),
            case("uniform_random_inplace", {"X": floats(*shape)}, **CONSTANT | {"diag_val": number}),
            truncated(number / 4, number / 4, shape=shape),
        ]
    )


CERTAIN = setting([[0, 0, 3], [0.5, 0, 0]], "float32")
CLASSES = "RemappedLabel SampledLocalClassCenter"

SAMPLES += [
    case("multinomial", {"X": CERTAIN}, num_samples=4, replacement=True),
    case("multinomial", {"X": setting([0, 1, 0, 1e6], "float64")}, num_samples=setting([2])),
    drawn(case("multinomial", {"X": floats(2, 5, low=0.1)}, num_samples=3)),
    case("multinomial", {"X": CERTAIN}, num_samples=2).fails("at least 2 positive weights"),
    case("multinomial", {"X": given([-1, 2])}).fails("not negative"),
    case(
        "sampling_id", {"X": given([[0.1, 0.7, 0.2], [0.7, 0, 0], [0.1, 0.1, 0.1]])}, min=0.4, max=0.6, seed=3
    ),
    case("gumbel_softmax", {"X": given([[0, 90], [50, -40], [-50, 0]])}, hard=True, axis=0),
    case("gumbel_softmax", {"X": floats(2, 3)}, temperature=1e7),
    drawn(case("gumbel_softmax", {"X": floats(2, 3, 2)}, temperature=2.0, axis=1)),
    case("randperm", {}, n=1, dtype="float32"),
    drawn(case("randperm", {}, n=6)),
    case(
        "shuffle_batch", {"X": floats(1, 3), "Seed": setting([4], "int64")}, "Out ShuffleIdx", startup_seed=2
    ),
    drawn(
        case("shuffle_batch", {"X": floats(2, 2, 3), "Seed": setting([4], "int64")}, "Out ShuffleIdx SeedOut")
    ),
    case(
        "class_center_sample", {"Label": given([7, 2, 7, 4], "int64")}, CLASSES, num_classes=9, num_samples=2
    ),
    case(
        "class_center_sample",
        {"Label": given([3, 0, 3, 1], "int32")},
        CLASSES,
        num_classes=4,
        num_samples=4,
        ring_id=1,
        fix_seed=True,
        seed=5,
    ),
    drawn(case("class_center_sample", {"Label": ints(3, low=0)}, CLASSES, num_classes=20, num_samples=6)),
    case("rrelu", {"X": floats(2, 3)}, "Out Noise", is_test=True, lower=0.1, upper=0.5),
    case("rrelu", {"X": floats(4, dtype="float64")}, "Out Noise", lower=0.25, upper=0.25),
    drawn(case("rrelu", {"X": floats(2, 3)})),
    case("dropout_nd", {"X": floats(2, 3)}, is_test=True, dropout_prob=0.3, axis=[1]),
    case("dropout_nd", {"X": floats(2, 3)}, dropout_prob=1.0, axis=[0], seed=3, fix_seed=True),
    drawn(
        case(
            "dropout_nd",
            {"X": floats(4, 2, 3), "Seed": setting([5])},
            axis=[0, 2],
            dropout_implementation="upscale_in_train",
        )
    ),
]

# Enough numbers to tell a runtime's distribution.


def many_draws(_, x):
    shape = [50, 80]
    draws = [pd.uniform(shape, 2.0, 5.0), pd.gaussian(shape, mean=1.0, std=3.0), pd.gaussian(shape, seed=5)]
    return [x * 2.0, *draws, pd.randint(shape, low=-3, high=4), pd.randperm(n=9, dtype="int64")]


def noise_like(_, x):
    return x + pd.gaussian(shape_of(x), std=0.5)


def noise_rows(_, x):
    return x + pd.gaussian([1, dim(x, 1)])


def uniform_between(_, x):
    return pd.uniform(shape_of(x), pd.min(x, [0, 1]), pd.max(x, [0, 1]))


SAMPLES += [
    drawn(pir_program_case("many_draws", many_draws, x=floats(2))),
    drawn(pir_program_case("noise_like", noise_like, x=floats(8, 9))),
    drawn(pir_program_case("noise_rows", noise_rows, x=floats(2, 30))),
    no_slope(pir_program_case("uniform_between", uniform_between, x=floats(8, 9))),
    drawn(case("bernoulli", {"X": floats(8, 9, low=0.1, high=0.4)})),
    drawn(case("multinomial", {"X": floats(9, 4, low=0.1)}, replacement=True)),
    drawn(case("truncated_gaussian_random", {}, shape=[50, 80], mean=1.0, std=0.3)),
]


def random_choosing_sample(rng):
    """Settings that leave nothing to chance, so that Paddle's answer can be compared."""
    x, slope = floats(*(rng.randint(1, 3) for _ in range(rng.randint(1, 3)))), rng.uniform(0, 0.5)
    labels = {"Label": ints(rng.randint(1, 6), low=0)}
    return rng.choice(
        [
            case("rrelu", {"X": x}, "Out Noise", is_test=True, lower=slope, upper=2 * slope),
            case("class_center_sample", labels, CLASSES, num_classes=6, num_samples=1),
        ]
    )


SAMPLES += [
    pir_case(
        "nce",
        floats(2, 3),
        given([[1], [3]], "int64"),
        floats(5, 3),
        floats(5, 1),
        num_total_classes=5,
        num_neg_samples=2,
        custom_neg_classes=[0, 4],
    ),
]


def random_sample(rng):
    return rng.choice([random_draw_sample, random_distribution_sample, random_choosing_sample])(rng)
