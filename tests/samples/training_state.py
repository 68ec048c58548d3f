import numpy as np

from tests.samples.optimizers import ADAM, IN_PLACE, skipping, step
from tests.sampling import case, floats, given, program_case, setting, weight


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
    return program_case(type, repr(document), **data).skip("gradient", why=IN_PLACE)


def pair(**bounds):
    return [floats(2, 2, **bounds), floats(3, **bounds)]


def rates(count):
    return [given([0.1 * (i + 1)]) for i in range(count)]


def momentum(type, count, **attrs):
    state = {f"{slot}Out": (slot, pair()) for slot in ("Param", "Velocity")}
    return updating(type, state, {"Grad": pair(), "LearningRate": rates(count)}, mu=0.8, **attrs)


def adam(type, inputs=None, **attrs):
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


SAMPLES = [
    momentum("merged_momentum", 1, rescale_grad=0.5),
    momentum(
        "merged_momentum",
        2,
        use_nesterov=True,
        regularization_method=["", "l2_decay"],
        regularization_coeff=[0.2, 0.3],
        rescale_grad=0.5,
    ),
    momentum("lars_momentum", 2, lars_coeff=0.5, lars_weight_decay=[0.3, 0.0], epsilon=0.1, rescale_grad=0.5),
    momentum("merged_momentum", 3).fails("an entry for each parameter"),
    adam("merged_adam", **ADAM),
    adam("merged_adam", use_global_beta_pow=True),
    adam("fused_adam", skipping(False), use_adamw=True, weight_decay=0.3, **ADAM),
    adam("fused_adam", weight_decay=0.3, use_global_beta_pow=True),
    adam("fused_adam", skipping(True)),
    step("proximal_gd", {}, {}, False, (6,), "float32", l1=8.0, l2=0.5),
    step("proximal_gd", {}, {}, False, (3,), "float32"),
    unscale(1, 2),
    unscale(1, np.inf).skip("gradient", why="an infinity has no slope"),
    loss_scaling(False, 0, 1),
    loss_scaling(False, 2, 0, inputs={"StopUpdate": setting([False], "bool")}, stop_update=True),
    loss_scaling(False, 2, 0, 3e38),
    loss_scaling(True, 2, 0),
    loss_scaling(True, 0, 1, 1.5),
    loss_scaling(True, 0, 1, stop_update=True),
    *map(warm_up, (1, 4, 11)),
    accumulate(2, 5),
    accumulate(2, 16383),
    accumulate(3, 9, average_window=0.9, max_average_window=4, min_average_window=2),
]


def random_sample(rng):
    return rng.choice(
        [
            loss_scaling(rng.random() < 0.5, rng.randint(0, 2), rng.randint(0, 1), rng.uniform(1, 9)),
            warm_up(rng.randint(0, 10)),
            accumulate(
                rng.randint(0, 5), rng.randint(5, 9), average_window=rng.random(), min_average_window=2
            ),
        ]
    )
