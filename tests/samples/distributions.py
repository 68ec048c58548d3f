from tests.samples.random import drawn
from tests.sampling import case, floats, given, pir_case, setting


def no_slope(sample):
    return drawn(sample).skip("gradient", why="the op has no gradient")


def truncated(a, b, **attrs):
    return pir_case(
        "truncated_gaussian_random", **{"shape": [2, 3], "mean": 1.0, "std": 0.5, "seed": 0} | attrs, a=a, b=b
    )


CONSTANT = {"min": 2.0, "max": 2.000001, "seed": 3, "diag_num": 2, "diag_step": 2, "diag_val": 5.0}

SAMPLES = [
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


def random_sample(rng):
    """Settings that leave nothing to chance, so that Paddle's answer can be compared."""
    shape, number = [rng.randint(2, 3) for _ in range(rng.randint(2, 3))], float(rng.randint(-3, 3))
    return rng.choice(
        [
            case("gaussian_inplace", {"x": floats(*shape)}, mean=number, std=0.0),
            case("uniform_random_inplace", {"X": floats(*shape)}, **CONSTANT | {"diag_val": number}),
            truncated(number / 4, number / 4, shape=shape),
        ]
    )
