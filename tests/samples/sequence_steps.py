from tests.sampling import floats, program_case, weight
from tests.sequence_samples import divided, random_lengths, rows

# As DynamicRNN builds it, with a memory that starts from an input. STEP makes `item` from `step`.
DYNAMIC_RNN = """
blocks:
  - vars:
      table: {type: lod_rank_table}
      steps: {type: array}
      memories: {type: array}
      results: {type: array}
      scopes: {type: step_scopes}
    ops:
      - {type: fill_constant, outputs: {Out: i}, attrs: {shape: [1], dtype: int64, value: 0}}
      - {type: lod_rank_table, inputs: {X: x}, outputs: {Out: table}}
      - {type: max_sequence_len, inputs: {RankTable: table}, outputs: {Out: longest}}
      - {type: less_than, inputs: {X: i, Y: longest}, outputs: {Out: again}}
      - {type: lod_tensor_to_array, inputs: {X: x, RankTable: table}, outputs: {Out: steps}}
      - {type: reorder_lod_tensor_by_rank, inputs: {X: start, RankTable: table}, outputs: {Out: first}}
      - {type: reorder_lod_tensor_by_rank, inputs: {X: context, RankTable: table}, outputs: {Out: sorted}}
      - {type: write_to_array, inputs: {X: first, I: i}, outputs: {Out: memories}}
      - type: while
        inputs: {Condition: again, X: [steps, memories, table, sorted, w, i, longest]}
        outputs: {Out: [memories, results, i, again], StepScopes: scopes}
        attrs: {sub_block: 1, is_test: true}
      - {type: array_to_lod_tensor, inputs: {X: results, RankTable: table}, outputs: {Out: out}}
      - {type: sequence_pool, inputs: {X: out}, outputs: {Out: pooled}, attrs: {pooltype: SUM}}
  - parent: 0
    ops:
      - {type: read_from_array, inputs: {X: steps, I: i}, outputs: {Out: step}}
      - STEP
      - {type: read_from_array, inputs: {X: memories, I: i}, outputs: {Out: all}}
      - {type: shrink_rnn_memory, inputs: {X: all, RankTable: table, I: i}, outputs: {Out: memory}}
      - {type: shrink_rnn_memory, inputs: {X: sorted, RankTable: table, I: i}, outputs: {Out: seen}}
      - {type: sequence_pool, inputs: {X: seen}, outputs: {Out: summary}}
      - {type: mul, inputs: {X: memory, Y: w}, outputs: {Out: carried}}
      - {type: sum, inputs: {X: [carried, item, summary]}, outputs: {Out: total}}
      - {type: tanh, inputs: {X: total}, outputs: {Out: state}}
      - RESULT
      - {type: write_to_array, inputs: {X: result, I: i}, outputs: {Out: results}}
      - {type: increment, inputs: {X: i}, outputs: {Out: i}}
      - {type: write_to_array, inputs: {X: state, I: i}, outputs: {Out: memories}}
      - {type: less_than, inputs: {X: i, Y: longest}, outputs: {Out: again}}
fetch: [out, pooled]
"""
OF_ROWS = DYNAMIC_RNN.replace("STEP", "{type: assign, inputs: {X: step}, outputs: {Out: item}}").replace(
    "RESULT", "{type: assign, inputs: {X: state}, outputs: {Out: result}}"
)
OF_SEQUENCES = DYNAMIC_RNN.replace(
    "STEP", "{type: sequence_pool, inputs: {X: step}, outputs: {Out: item}}"
).replace("RESULT", "{type: sequence_expand_as, inputs: {X: state, Y: step}, outputs: {Out: result}}")


def dynamic_rnn(text, x, count):
    context = rows([1 + n % 2 for n in range(count)], 2)
    return program_case(
        "dynamic_rnn", text, x=x, start=floats(count, 2), context=context, w=weight(floats(2, 2))
    )


SAMPLES = [
    dynamic_rnn(OF_ROWS, rows([1, 2, 1], 2), 3),
    dynamic_rnn(OF_SEQUENCES, divided(floats(7, 2), [1, 3], [2, 1, 3, 1]), 2).skip(
        "gradient", why="the first sample covers it, in less time"
    ),
]


def random_sample(rng):
    lengths = random_lengths(rng)
    return dynamic_rnn(OF_ROWS, rows(lengths, 2), len(lengths))
