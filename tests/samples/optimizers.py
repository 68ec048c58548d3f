from tests.sampling import case, floats, given, pir_case, setting, weight

IN_PLACE = "a parameter that is updated in place has no gradient; the samples with feeds check the rules"


def step(type, state, inputs, in_place, shape, dtype, **attrs):
    state = {"Param": floats(*shape, dtype=dtype)} | state
    inputs = {"Grad": floats(*shape, dtype=dtype), "LearningRate": given([0.1], dtype)} | inputs
    if not in_place:
        return case(type, state | inputs, " ".join(f"{slot}Out" for slot in state), **attrs)
    weights = {slot: weight(data) for slot, data in state.items()}
    outputs = " ".join(f"{slot}Out={slot}" for slot in state)
    return case(type, weights | inputs, outputs, **attrs).skip("gradient", why=IN_PLACE)


def sgd(in_place=True, shape=(2, 3), dtype="float32", **inputs):
    return step("sgd", {}, inputs, in_place, shape, dtype)


def momentum(in_place=True, shape=(2, 3), dtype="float32", **attrs):
    return step("momentum", {"Velocity": floats(*shape, dtype=dtype)}, {}, in_place, shape, dtype, **attrs)


def adam_state(shape, dtype):
    return {
        "Moment1": floats(*shape, dtype=dtype),
        "Moment2": floats(*shape, low=0.2, dtype=dtype),
        "Beta1Pow": given([0.6], dtype),
        "Beta2Pow": given([0.7], dtype),
    }


def adam(type, in_place=True, shape=(3,), dtype="float32", inputs=None, **attrs):
    return step(type, adam_state(shape, dtype), inputs or {}, in_place, shape, dtype, **attrs)


def tensors(dtype="float32"):
    numbers = {"Beta1Tensor": 0.5, "Beta2Tensor": 0.75, "EpsilonTensor": 0.25}
    return {slot: setting([number], dtype) for slot, number in numbers.items()}


def skipping(flag):
    return {"SkipUpdate": setting([flag], "bool")}


def amsgrad(name, **attrs):
    m1, m2, p1, p2 = map(weight, adam_state((4,), "float32").values())
    param, peak = weight(floats(4)), weight(floats(4, low=0.2))
    operands = [param, floats(4), given([0.1]), m1, m2, peak, p1, p2, None, None, 0.5, 0.75, 0.125]
    return pir_case(name, *operands, amsgrad=True, **attrs).skip("gradient", why=IN_PLACE)


DECAY = {"regularization_method": "l2_decay", "regularization_coeff": 0.3}
ADAM = {"beta1": 0.8, "beta2": 0.7, "epsilon": 0.1}

SAMPLES = [
    sgd(),
    sgd(shape=(), dtype="float64", LearningRate=given(0.1, "float64")),
    sgd(in_place=False),
    sgd(Grad=floats(3)).fails("the shapes of the parameter and of"),
    sgd(LearningRate=floats(2)).fails("must hold one number"),
    momentum(mu=0.9, rescale_grad=0.5, regularization_coeff=0.3),
    momentum(dtype="float64", mu=0.8, use_nesterov=True, **DECAY),
    momentum(in_place=False, mu=0.8, use_nesterov=True, **DECAY),
    adam("adam", lazy_mode=True, **ADAM),
    adam("adam", dtype="float64", inputs=tensors("float64") | skipping(False), use_global_beta_pow=True),
    adam("adam", inputs=skipping(True)),
    adam("adam", in_place=False, inputs=skipping(True)),
    adam("adamw", coeff=0.5, lr_ratio=0.5, lazy_mode=True, **ADAM),
    adam("adamw", inputs=tensors(), with_decay=True, coeff=0.5, lr_ratio=0.5, use_global_beta_pow=True),
    adam("adamw", dtype="float64", inputs=skipping(True), with_decay=True),
    adam("adamw", in_place=False, dtype="float64", with_decay=True, coeff=0.3, lr_ratio=0.7, **ADAM),
    amsgrad("adam_"),
    amsgrad("adamw_", with_decay=True, coeff=0.5),
]


def random_sample(rng):
    def flag():
        return rng.random() < 0.5

    dtype, in_place = rng.choice(["float32", "float64"]), rng.random() < 0.75
    common = in_place, [rng.randint(1, 4) for _ in range(rng.randint(0, 3))], dtype
    type = rng.choice(["sgd", "momentum", "momentum", "adam", "adam", "adamw", "adamw"])
    if type == "sgd":
        return sgd(*common)
    if type == "momentum":
        decay = DECAY if flag() else {}
        return momentum(*common, mu=rng.random(), use_nesterov=flag(), rescale_grad=rng.random(), **decay)
    inputs = {slot: data for slot, data in (tensors(dtype) | skipping(flag())).items() if flag()}
    attrs = {name: rng.uniform(0.1, 0.99) for name in ADAM} | {"use_global_beta_pow": in_place and flag()}
    if type == "adamw":
        attrs |= {"with_decay": flag(), "coeff": rng.random(), "lr_ratio": rng.random()}
    return adam(type, *common, inputs, **attrs)
