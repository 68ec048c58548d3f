import numpy as np

from pirtool.ops.core.terms import pd
from tests.sampling import floats, given, pir_program_case, program_case
from tests.sequence_samples import divided, op, ops_case, pooled_case, pooling, random_lengths, rows

IN_A_BRANCH = """
blocks:
  - vars: {scopes: {type: step_scopes}}
    ops:
      - {type: assign, inputs: {X: a}, outputs: {Out: chosen}}
      - type: conditional_block
        inputs: {Cond: flag, Input: b}
        outputs: {Out: chosen, Scope: scopes}
        attrs: {sub_block: 1, is_scalar_condition: true}
      - {type: sequence_pool, inputs: {X: chosen}, outputs: {Out: pooled}}
  - parent: 0
    ops:
      - {type: tanh, inputs: {X: b}, outputs: {Out: chosen}}
fetch: [pooled]
"""

IN_A_LOOP = """
blocks:
  - vars: {scopes: {type: step_scopes}}
    ops:
      - {type: assign, inputs: {X: a}, outputs: {Out: grown}}
      - {type: fill_constant, outputs: {Out: i}, attrs: {shape: [1], dtype: int64, value: 0}}
      - {type: fill_constant, outputs: {Out: n}, attrs: {shape: [1], dtype: int64, value: 2}}
      - {type: less_than, inputs: {X: i, Y: n}, outputs: {Out: again}}
      - type: while
        inputs: {Condition: again, X: [grown, b, i, n]}
        outputs: {Out: [grown, i, again], StepScopes: scopes}
        attrs: {sub_block: 1, is_test: true}
      - {type: sequence_pool, inputs: {X: grown}, outputs: {Out: pooled}}
  - parent: 0
    ops:
      - {type: sequence_concat, inputs: {X: [grown, b]}, outputs: {Out: longer}}
      - {type: assign, inputs: {X: longer}, outputs: {Out: grown}}
      - {type: increment, inputs: {X: i}, outputs: {Out: i}}
      - {type: less_than, inputs: {X: i, Y: n}, outputs: {Out: again}}
fetch: [pooled]
"""

SAMPLES = [
    pooled_case("lod_reset", {"X": rows([1, 4], 2)}, target_lod=[0, 2, 2, 5]),
    pooled_case("lod_reset", {"X": floats(5, 2), "Y": rows([3, 2], 1)}),
    pooled_case("lod_reset", {"X": floats(5, 2), "Y": given([0, 1, 5], "int32")}),
    pooled_case("lod_reset", {"X": floats(4, 2), "Y": divided(floats(4, 1), [2, 1], [1, 1, 2])}),
    ops_case(
        "lod_reset",
        [
            op("lod_reset", {"X": "x"}, {"Out": "nested"}, target_lod=[0, 1, 2, 3], append=True),
            pooling("nested", "inner"),
            pooling("inner"),
        ],
        "pooled",
        x=rows([1, 2], 2),
    ),
    pooled_case("lod_reset", {"X": floats(5, 2)}, target_lod=[0, 2, 4]).fails("must rise from 0 to 5"),
    *(
        program_case(
            "in_a_branch", IN_A_BRANCH, flag=given([flag], "bool"), a=rows([1, 2], 2), b=rows([2, 1, 1], 2)
        )
        for flag in (False, True)
    ),
    pir_program_case(
        "lod_reset",
        lambda _, x: pd.sequence_pool(pd.lod_reset(x, target_lod=[0, 1, 3]), pooltype="SUM"),
        x=floats(3, 2),
    ).expect(lambda x: np.add.reduceat(x, [0, 1]), why="Paddle 3 fails on a lod_reset without y"),
    program_case("in_a_loop", IN_A_LOOP, a=rows([1, 2], 2), b=rows([2, 1], 2)),
]


def random_sample(rng):
    lengths = random_lengths(rng, least=0)
    return pooled_case("lod_reset", {"X": floats(sum(lengths), 2), "Y": rows(lengths, 1)})
