from tests.samples.optimizers import IN_PLACE, adam_state, skipping, step
from tests.sampling import case, floats, given, pir_case, setting, weight

STATE = {
    "adagrad": "Moment",
    "decayed_adagrad": "Moment",
    "adadelta": "AvgSquaredGrad AvgSquaredUpdate",
    "adamax": "Moment InfNorm",
    "rmsprop": "Moment MeanSquare MeanGrad",
}


def stepped(type, in_place=True, shape=(2, 3), dtype="float32", **attrs):
    state = {
        slot: floats(*shape, low=0.1, high=0.5, dtype=dtype)
        if slot == "MeanGrad"
        else floats(*shape, low=0.5, dtype=dtype)
        for slot in STATE[type].split()
    }
    inputs = {"Beta1Pow": given([0.6], dtype)} if type == "adamax" else {}
    return step(type, state, inputs, in_place, shape, dtype, **attrs)


def lamb(in_place=True, inputs=None, dtype="float32", **attrs):
    return step("lamb", adam_state((4,), dtype), inputs or {}, in_place, (4,), dtype, **attrs)


def ftrl(**attrs):
    inputs = {slot: floats(6) for slot in ("Param", "LinearAccumulator", "Grad")}
    inputs |= {"SquaredAccumulator": floats(6, low=0.5), "LearningRate": given([0.5])}
    return case("ftrl", inputs, "ParamOut SquaredAccumOut LinearAccumOut", **attrs)


def dpsgd(**attrs):
    return step("dpsgd", {}, {}, False, (4,), "float32", sigma=0.0, **attrs).skip(
        "gradient", why="the op has no gradient"
    )


def share(low=0.2, high=0.8):
    return weight(floats(4, low=low, high=high))


def in_place(name, *operands, **attrs):
    return pir_case(name, weight(floats(4)), floats(4), *operands, **attrs).skip("gradient", why=IN_PLACE)


RATE = given([0.1])
BETAS = {"beta1": 0.8, "beta2": 0.9, "epsilon": 0.1}

SAMPLES = [
    stepped("adagrad", epsilon=0.1),
    stepped("adagrad", False, dtype="float64"),
    stepped("decayed_adagrad", False, decay=0.7, epsilon=0.1),
    stepped("adadelta", rho=0.7, epsilon=0.1),
    stepped("adadelta", False, (3,)),
    stepped("adamax", **BETAS),
    stepped("adamax", False, (3,), "float64"),
    stepped("rmsprop", epsilon=0.1, decay=0.7, momentum=0.5, centered=True),
    stepped("rmsprop", dtype="float64", momentum=0.5),
    lamb(weight_decay=0.3, **BETAS),
    lamb(False, weight_decay=0.0, always_adapt=True, dtype="float64"),
    lamb(inputs=skipping(False), weight_decay=0.0),
    lamb(inputs=skipping(True), weight_decay=0.1),
    ftrl(l1=0.8, l2=0.3),
    ftrl(lr_power=-0.3),
    dpsgd(clip=0.5, batch_size=4.0, seed=3),
    dpsgd(),
    in_place("nadam_", RATE, *[share()] * 5, momentum_decay=0.5, **BETAS),
    in_place("radam_", RATE, *[share()] * 5, **BETAS),
    in_place("radam_", RATE, share(), share(), share(15, 16), share(), share(), **BETAS),
    in_place("asgd_", RATE, share(), share(), given([3])),
    in_place(
        "rprop_",
        weight(given([1, -1, 0, 2])),
        share(),
        None,
        setting([0.2, 0.7], "float32"),
        setting([0.5, 1.2], "float32"),
    ),
]


def random_sample(rng):
    type, shape = rng.choice(list(STATE)), [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    attrs = {"epsilon": rng.uniform(0.01, 0.5)} | (
        {"centered": rng.random() < 0.5} if type == "rmsprop" else {}
    )
    return rng.choice(
        [
            stepped(type, type != "decayed_adagrad", shape, **attrs),
            lamb(weight_decay=rng.choice([0.0, 0.2]), always_adapt=rng.random() < 0.5),
            ftrl(l1=rng.random(), l2=rng.random(), lr_power=-rng.random()),
        ]
    )
