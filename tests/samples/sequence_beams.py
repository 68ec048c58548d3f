import numpy as np

from pirtool.ops.core import loops
from pirtool.ops.core.terms import emit, pd
from tests.sampling import floats, given, ints, pir_program_case, program_case, weight
from tests.sequence_samples import divided, op, ops_case

# A language model that is one table: the probabilities of the next word, by the last one.
DECODER = """
blocks:
  - vars: {all_ids: {type: array}, all_scores: {type: array}, scopes: {type: step_scopes}}
    ops:
      - {type: fill_constant, outputs: {Out: i}, attrs: {shape: [1], dtype: int64, value: 0}}
      - {type: fill_constant, outputs: {Out: n}, attrs: {shape: [1], dtype: int64, value: 4}}
      - {type: write_to_array, inputs: {X: first_ids, I: i}, outputs: {Out: all_ids}}
      - {type: write_to_array, inputs: {X: first_scores, I: i}, outputs: {Out: all_scores}}
      - {type: less_than, inputs: {X: i, Y: n}, outputs: {Out: again}}
      - type: while
        inputs: {Condition: again, X: [all_ids, all_scores, table, i, n]}
        outputs: {Out: [all_ids, all_scores, i, again], StepScopes: scopes}
        attrs: {sub_block: 1, is_test: true}
      - type: beam_search_decode
        inputs: {Ids: all_ids, Scores: all_scores}
        outputs: {SentenceIds: sentences, SentenceScores: marks}
        attrs: {beam_size: 2, end_id: 1}
      - {type: unsqueeze2, inputs: {X: marks}, outputs: {Out: column}, attrs: {axes: [1]}}
      - {type: sequence_pool, inputs: {X: column}, outputs: {Out: final}, attrs: {pooltype: LAST}}
      - {type: sequence_pool, inputs: {X: final}, outputs: {Out: best}, attrs: {pooltype: FIRST}}
  - parent: 0
    ops:
      - {type: read_from_array, inputs: {X: all_ids, I: i}, outputs: {Out: ids}}
      - {type: read_from_array, inputs: {X: all_scores, I: i}, outputs: {Out: scores}}
      - {type: lookup_table, inputs: {Ids: ids, W: table}, outputs: {Out: logits}}
      - {type: softmax, inputs: {X: logits}, outputs: {Out: chances}}
      - type: beam_search
        inputs: {pre_ids: ids, pre_scores: scores, scores: chances}
        outputs: {selected_ids: next_ids, selected_scores: next_scores, parent_idx: parents}
        attrs: {level: 0, beam_size: 2, end_id: 1, is_accumulated: false}
      - {type: increment, inputs: {X: i}, outputs: {Out: i}}
      - {type: write_to_array, inputs: {X: next_ids, I: i}, outputs: {Out: all_ids}}
      - {type: write_to_array, inputs: {X: next_scores, I: i}, outputs: {Out: all_scores}}
      - {type: less_than, inputs: {X: i, Y: n}, outputs: {Out: again}}
fetch: [sentences, marks, final, best]
"""
# After word 2 a sentence soon ends, and after 3 and 4 it goes on.
TABLE = [[0, 1, 2.1, 1.5, 0], [0] * 5, [0, 3, 2, 0, 0], [0, 0.1, 0, 2, 2.3], [0, 0.2, 0, 3.1, 2]]


def decoder(first, table):
    ones = [[1] * len(first)] * 2
    ids, scores = given([[word] for word in first], "int64"), given([[0]] * len(first))
    data = {"first_ids": divided(ids, *ones), "first_scores": divided(scores, *ones), "table": weight(table)}
    return program_case("beam_search_decode", DECODER, **data).skip("gradient", why="it takes too long")


def step(previous, sources, scores, **attrs):
    lod = sources, [1] * len(previous)
    outputs = {"selected_ids": "chosen", "selected_scores": "marks", "parent_idx": "parents"}
    slots = {name: name for name in ("pre_ids", "pre_scores", "ids", "scores")}
    # Each level of the LoD shows in how often it repeats a row.
    return ops_case(
        "beam_search",
        [
            op("beam_search", slots, outputs, end_id=0, **attrs),
            op("sequence_expand", {"X": "places", "Y": "marks"}, {"Out": "inner"}),
            op("sequence_expand", {"X": "groups", "Y": "marks"}, {"Out": "outer"}, ref_level=0),
        ],
        "chosen marks parents inner outer",
        places=floats(len(previous), 1),
        groups=floats(len(lod[attrs["level"]]), 1),
        pre_ids=divided(given([[word] for word in previous], "int64"), *lod),
        pre_scores=divided(floats(len(previous), 1), *lod),
        ids=divided(ints(len(previous), 3, low=0, high=9), *lod),
        scores=divided(scores, *lod),
    )


def two_steps(_, **steps):
    arrays = {"ids": pd.create_array(dtype="int64"), "scores": pd.create_array(dtype="float32")}
    for name, value in steps.items():
        loops.write(arrays[name[:-1]], loops.index(int(name[-1])), value)
    return emit("beam_search_decode", *arrays.values(), beam_size=2, end_id=1)


SAMPLES = [
    step([3, 0, 0, 0, 5, 6, 7], [2, 2, 0, 3], floats(7, 3), level=0, beam_size=2),
    step([1, 2], [2], given([[5, 1, 2], [3, 5, 0]]), level=0, beam_size=1).skip(
        "gradient", why="the scores tie"
    ),
    step([1, 2], [2], floats(2, 3), level=1, beam_size=4),
    decoder([2, 3, 0], given(TABLE)),
    pir_program_case(
        "beam_search_decode",
        two_steps,
        ids0=divided(given([[0]], "int64"), [1], [1]),
        scores0=divided(given([[0]]), [1], [1]),
        ids1=divided(given([[5], [6]], "int64"), [1], [2]),
        scores1=divided(given([[-2], [-1]]), [1], [2]),
    )
    .expect(lambda *_: (np.array([0, 6, 0, 5]), np.float32([0, -1, 0, -2])), why="Paddle 3 gets ordinary ops")
    .skip("gradient", why="it takes too long"),
]


def random_sample(rng):
    return decoder(
        [rng.choice([0, 2, 3]) for _ in range(rng.randint(1, 3))], floats(size := rng.randint(4, 9), size)
    )
