"""The ops of data-parallel training. Paddle runs none of them in one process, where they change nothing."""

import numpy as np

from tests.sampling import PADDLES, case, fixed, floats, pir_case, program_case, weight

ALONE = "Paddle needs a group of processes"
NORM = {"Scale": floats(3), "Bias": floats(3)}


def alone(sample, formula=lambda x, *_: x):
    return sample.expect(formula, why=ALONE).skip(*PADDLES, why=ALONE)


def collective(sample, *formula):
    return alone(sample, *formula).skip("gradient", why="that depends on how the work is divided")


def in_training(x, scale, bias, mean, variance):
    centre, spread = x.mean((0, 1, 2)), x.var((0, 1, 2))
    y = (x - centre) / np.sqrt(spread + 1e-3) * scale + bias
    return y, 0.75 * mean + 0.25 * centre, 0.75 * variance + 0.25 * spread


def frozen(x, scale, bias, mean, variance):
    return (x - mean) / np.sqrt(variance + 1e-5) * scale + bias


def norm(x, outputs, **attrs):
    statistics = {"Mean": weight(floats(3)), "Variance": weight(floats(3, low=0.5))}
    return case("sync_batch_norm", {"X": x} | NORM | statistics, outputs, **attrs)


def norm_gradients(x, scale, bias, mean, variance, g):
    inverse = 1 / np.sqrt(x.var((0, 1, 2)) + 1e-3)
    unit = (x - x.mean((0, 1, 2))) * inverse
    dx = scale * inverse * (g - g.mean((0, 1, 2)) - unit * (g * unit).mean((0, 1, 2)))
    return dx, (g * unit).sum((0, 1, 2)), g.sum((0, 1, 2))


SETTINGS = "attrs: {epsilon: 0.001, momentum: 0.75, data_layout: NHWC}"
THERE_AND_BACK = f"""
ops:
  - type: sync_batch_norm
    inputs: {{X: x, Scale: s, Bias: b, Mean: m, Variance: v}}
    outputs: {{Y: y, MeanOut: m, VarianceOut: v, SavedMean: sm, SavedVariance: sv}}
    {SETTINGS}
  - type: sync_batch_norm_grad
    inputs: {{X: x, Scale: s, Bias: b, SavedMean: sm, SavedVariance: sv, Y@GRAD: g}}
    outputs: {{X@GRAD: dx, Scale@GRAD: ds, Bias@GRAD: db}}
    {SETTINGS}
fetch: [dx, ds, db]
"""
JOINING = """
ops:
  - {type: c_gen_nccl_id, attrs: {rank: 1}}
  - {type: c_comm_init, attrs: {nranks: 2}}
  - {type: scale, inputs: {X: x}, outputs: {Out: y}, attrs: {scale: 2.0}}
fetch: [y]
"""
NOT_FROM_A_FILE = "Paddle 3 wants its result to be the very variable that it reads"
DEPENDING = """
ops:
  - {type: tanh, inputs: {X: x}, outputs: {Out: h}}
  - {type: depend, inputs: {X: h, Dep: [other]}, outputs: {Out: h}}
fetch: [h]
"""
PARTS = {"Input": [fixed(floats(2, 3)), fixed(floats(5))]}
STATISTICS = "Y MeanOut=Mean VarianceOut=Variance"

SAMPLES = [
    collective(
        case("c_allreduce_sum", {"X": floats(3)}, ring_id=1, use_calc_stream=True, use_model_parallel=True)
    ),
    *(collective(case(f"c_allreduce_{how}", {"X": floats(3)}, ring_id=1)) for how in ("max", "min", "prod")),
    collective(case("all_reduce", {"x": floats(3)}, ring_id=1, reduce_type=2)),
    collective(case("c_broadcast", {"X": floats(3)}, ring_id=1, root=1)),
    collective(case("broadcast", {"x": floats(3)}, ring_id=1, root=1)),
    alone(case("c_sync_calc_stream", {"X": floats(3)})),
    *(
        alone(case(type, {"X": [floats(3)]}, ring_id=1))
        for type in ("c_sync_comm_stream", "c_wait_comm", "c_wait_compute")
    ),
    program_case("depend", DEPENDING, x=floats(3), other=floats(2)),
    pir_case("depend", floats(3), [floats(2)])
    .expect(lambda x, _: x, why=NOT_FROM_A_FILE)
    .skip("paddle-3.0.0", "paddle-3.3.1", why=NOT_FROM_A_FILE),
    program_case("c_comm_init", JOINING, x=floats(3)).expect(lambda x: 2 * x, why=ALONE),
    collective(
        norm(floats(2, 2, 2, 3), STATISTICS, momentum=0.75, epsilon=1e-3, data_layout="NHWC"), in_training
    ),
    collective(norm(floats(2, 3), "Y", is_test=True), frozen),
    collective(norm(floats(2, 3), "Y", use_global_stats=True, trainable_statistics=True), frozen),
    collective(
        program_case(
            "sync_batch_norm_grad",
            THERE_AND_BACK,
            x=floats(2, 2, 2, 3),
            s=floats(3),
            b=floats(3),
            m=weight(floats(3)),
            v=weight(floats(3, low=0.5)),
            g=floats(2, 2, 2, 3),
        ),
        norm_gradients,
    ),
    case("coalesce_tensor", PARTS, "Output:2 FusedOutput", dtype="float32", copy_data=True, use_align=False),
    case(
        "coalesce_tensor",
        PARTS,
        "Output:2 FusedOutput",
        dtype="float32",
        set_constant=True,
        constant=1.5,
        align_size=16,
    ),
    pir_case("coalesce_tensor", [floats(2), floats(2, 2)], dtype="float32", copy_data=True, use_align=False),
]
