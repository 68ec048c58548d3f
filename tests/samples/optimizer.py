"""Steps of the optimisers, and their state, as in `paddle.optimizer`."""

import numpy as np

from tests.sampling import case, fixed, floats, given, pir_case, program_case, setting, weight

# SGD, momentum and Adam.


def step(type, state, inputs, in_place, shape, dtype, **attrs):
    state = {"Param": floats(*shape, dtype=dtype)} | state
    inputs = {"Grad": floats(*shape, dtype=dtype), "LearningRate": given([0.1], dtype)} | inputs
    if not in_place:
        return case(type, state | inputs, " ".join(f"{slot}Out" for slot in state), **attrs)
    weights = {slot: weight(data) for slot, data in state.items()}
    outputs = " ".join(f"{slot}Out={slot}" for slot in state)
    return case(type, weights | inputs, outputs, **attrs)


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
    return pir_case(name, *operands, amsgrad=True, **attrs)


DECAY = {"regularization_method": "l2_decay", "regularization_coeff": 0.3}
ADAM = {"beta1": 0.8, "beta2": 0.7, "epsilon": 0.1}


def sparse_momentum(*shape, inputs={}, **attrs):  # noqa: B006
    state = {"Param": fixed(floats(4, 5)), "Velocity": floats(4, 5), "LearningRate": given([0.1])}
    slices = {"Grad": fixed(floats(*shape)), "Index": given([3, 0, 3], "int64")}
    return case("sparse_momentum", state | slices | inputs, "ParamOut VelocityOut", mu=0.5, **attrs)


SPARSE_NORM = """
vars:
  dw: {shape: [4, 2], dtype: float32, type: selected_rows}
  merged: {shape: [4, 2], dtype: float32, type: selected_rows}
ops:
  - type: lookup_table_v2_grad
    inputs: {W: w, Ids: ids, Out@GRAD: g}
    outputs: {W@GRAD: dw}
    attrs: {is_sparse: true}
  - {type: merge_selected_rows, inputs: {X: dw}, outputs: {Out: merged}}
  - {type: get_tensor_from_selected_rows, inputs: {X: merged}, outputs: {Out: rows}}
  - {type: squared_l2_norm, inputs: {X: rows}, outputs: {Out: norm}}
fetch: [norm]
"""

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


def random_common_step(rng):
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


# The other optimisers.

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
    return pir_case(name, weight(floats(4)), floats(4), *operands, **attrs)


RATE = given([0.1])
BETAS = {"beta1": 0.8, "beta2": 0.9, "epsilon": 0.1}

SAMPLES += [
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
    ).skip("gradient", why="the rate jumps where the previous gradient is 0"),
]


def random_other_step(rng):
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


# Steps of many parameters at once, loss scaling, and other state of training.


def updating(type, state, inputs, **attrs):
    """`state` maps each output to its input slot and the parameters in it, which it writes back to."""
    slots = dict(state.values()) | inputs
    slots = {slot: data if isinstance(data, list) else [data] for slot, data in slots.items()}
    names = {slot: [f"{slot}.{i}" for i in range(len(data))] for slot, data in slots.items()}
    data = {
        name: member if slot in inputs else weight(member)
        for slot in slots
        for name, member in zip(names[slot], slots[slot], strict=True)
    }
    outputs = {output: names[slot] for output, (slot, _) in state.items()}
    op = {"type": type, "inputs": names, "outputs": outputs, "attrs": attrs}
    fetch = {f"new.{name}": name for each in outputs.values() for name in each}
    copies = [
        {"type": "assign", "inputs": {"X": [old]}, "outputs": {"Out": [new]}} for new, old in fetch.items()
    ]
    document = {"ops": [op, *copies], "fetch": list(fetch)}
    return program_case(type, repr(document), **data)


def pair(**bounds):
    return [floats(2, 2, **bounds), floats(3, **bounds)]


def rates(count):
    return [given([0.1 * (i + 1)]) for i in range(count)]


def merged_momentum(type, count, **attrs):
    state = {f"{slot}Out": (slot, pair()) for slot in ("Param", "Velocity")}
    return updating(type, state, {"Grad": pair(), "LearningRate": rates(count)}, mu=0.8, **attrs)


def merged_adam(type, inputs=None, **attrs):
    is_merged = type == "merged_adam"
    slots = (
        "Param Moment1 Moment2 Beta1Pow Beta2Pow"
        if is_merged
        else "Params Moments1 Moments2 Beta1Pows Beta2Pows"
    )
    data = [pair(), pair(), pair(low=0.2), [given([0.6]), given([0.5])], [given([0.7]), given([0.4])]]
    state = {f"{slot}Out": (slot, each) for slot, each in zip(slots.split(), data, strict=True)}
    inputs = {"Grad" if is_merged else "Grads": pair(), "LearningRate": rates(1 + is_merged)} | (inputs or {})
    return updating(type, state, inputs, **attrs, **({} if is_merged else {"chunk_size": 32}))


def loss_scaling(found, good, bad, scale=8.0, inputs=None, **attrs):
    state = {
        "Out": ("X", pair()),
        "LossScaling": ("PrevLossScaling", given([scale])),
        "OutGoodSteps": ("InGoodSteps", given([good], "int32")),
        "OutBadSteps": ("InBadSteps", given([bad], "int32")),
    }
    attrs |= {"incr_every_n_steps": 3, "decr_every_n_nan_or_inf": 2, "incr_ratio": 2.0, "decr_ratio": 0.5}
    return updating(
        "update_loss_scaling", state, {"FoundInfinite": given([found], "bool")} | (inputs or {}), **attrs
    )


def unscale(*middle):
    inputs = {"X": [floats(2), given(middle), floats(2, 2)], "Scale": given([4])}
    return case("check_finite_and_unscale", inputs, "Out:3 FoundInfinite")


def warm_up(now):
    state = {"LearningRateOut": ("LearningRate", given([9])), "StepOut": ("Step", given([now], "int64"))}
    return updating(
        "pow2_decay_with_linear_warmup", state, {}, warmup_steps=3, total_steps=9, base_lr=0.5, end_lr=0.1
    )


def accumulate(count, updates, **attrs):
    counts = {"num_accumulates": count, "old_num_accumulates": 7, "num_updates": updates}
    state = {f"sum_{i}": floats(3) for i in (1, 2, 3)} | {
        name: given([n], "int64") for name, n in counts.items()
    }
    state = {f"out_{name}": (f"in_{name}", data) for name, data in state.items()}
    return updating("average_accumulates", state, {"param": floats(3)}, **attrs)


SAMPLES += [
    merged_momentum("merged_momentum", 1, rescale_grad=0.5),
    merged_momentum(
        "merged_momentum",
        2,
        use_nesterov=True,
        regularization_method=["", "l2_decay"],
        regularization_coeff=[0.2, 0.3],
        rescale_grad=0.5,
    ),
    merged_momentum(
        "lars_momentum", 2, lars_coeff=0.5, lars_weight_decay=[0.3, 0.0], epsilon=0.1, rescale_grad=0.5
    ),
    merged_momentum("merged_momentum", 3).fails("an entry for each parameter"),
    merged_adam("merged_adam", **ADAM),
    merged_adam("merged_adam", use_global_beta_pow=True),
    merged_adam("fused_adam", skipping(False), use_adamw=True, weight_decay=0.3, **ADAM),
    merged_adam("fused_adam", weight_decay=0.3, use_global_beta_pow=True),
    merged_adam("fused_adam", skipping(True)),
    step("proximal_gd", {}, {}, False, (6,), "float32", l1=8.0, l2=0.5),
    step("proximal_gd", {}, {}, False, (3,), "float32"),
    unscale(1, 2),
    unscale(1, np.inf).skip("gradient", why="an infinity has no slope"),
    loss_scaling(False, 0, 1),
    loss_scaling(False, 2, 0, inputs={"StopUpdate": setting([False], "bool")}, stop_update=True),
    loss_scaling(False, 2, 0, 3e38).skip("gradient", why="the scale overflows only in float32"),
    loss_scaling(True, 2, 0),
    loss_scaling(True, 0, 1, 1.5),
    loss_scaling(True, 0, 1, stop_update=True),
    *map(warm_up, (1, 4, 11)),
    sparse_momentum(3, 5, use_nesterov=True, rescale_grad=0.5),
    sparse_momentum(4, 3, axis=1, regularization_method="l2_decay", regularization_coeff=0.25),
    sparse_momentum(4, 3, inputs={"Axis": setting([1])}),
    pir_case(
        "sparse_momentum",
        floats(4, 2),
        floats(1, 2),
        floats(4, 2),
        given([2], "int32"),
        given([0.1]),
        None,
        0,
        mu=0.5,
    ),
    program_case(
        "merge_selected_rows", SPARSE_NORM, w=floats(4, 2), ids=given([3, 1, 3], "int64"), g=floats(3, 2)
    ),
    accumulate(2, 5),
    accumulate(2, 16383),
    accumulate(3, 9, average_window=0.9, max_average_window=4, min_average_window=2),
]


def random_state_update(rng):
    return rng.choice(
        [
            loss_scaling(rng.random() < 0.5, rng.randint(0, 2), rng.randint(0, 1), rng.uniform(1, 9)),
            warm_up(rng.randint(0, 10)),
            accumulate(
                rng.randint(0, 5), rng.randint(5, 9), average_window=rng.random(), min_average_window=2
            ),
        ]
    )


def random_sample(rng):
    kinds = [random_common_step, random_other_step, random_state_update]
    return rng.choice(kinds)(rng)
