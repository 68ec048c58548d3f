"""Ops on sequences with a LoD, as in `paddle.static.nn.sequence_*`."""

import numpy as np

from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.running import loops
from tests.release_sampling import written_by
from tests.sampling import (
    Data,
    case,
    fixed,
    floats,
    given,
    ints,
    pir_case,
    pir_program_case,
    program_case,
    setting,
    weight,
)
from tests.sequence_samples import divided, op, ops_case, pooled_case, pooling, random_lengths, rows, words

# Setting a LoD, and following it through branches and loops.


UNFOLLOWED = "the prover does not follow a LoD through branches and loops"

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
        ).skip("normal_form", why=UNFOLLOWED)
        for flag in (False, True)
    ),
    pir_program_case(
        "lod_reset",
        lambda _, x: pd.sequence_pool(pd.lod_reset(x, target_lod=[0, 1, 3]), pooltype="SUM"),
        x=floats(3, 2),
    ).expect(lambda x: np.add.reduceat(x, [0, 1]), why="Paddle 3 fails on a lod_reset without y"),
    program_case("in_a_loop", IN_A_LOOP, a=rows([1, 2], 2), b=rows([2, 1], 2)).skip(
        "normal_form", why=UNFOLLOWED
    ),
]


def random_lod_reset(rng):
    lengths = random_lengths(rng, least=0)
    return pooled_case("lod_reset", {"X": floats(sum(lengths), 2), "Y": rows(lengths, 1)})


# Ops that pool, move and pad rows.

L = [3, 1, 2]
NESTED = [2, 1], [1, 3, 2]


def conv(lengths, length, start, padding=0):
    inputs = {"X": fixed(rows(lengths, 2)), "Filter": weight(floats(2 * length, 3))}
    if padding:
        inputs["PaddingData"] = weight(floats(padding, 2))
    return case(
        "sequence_conv", inputs, contextLength=length, contextStart=start, paddingTrainable=padding > 0
    )


def sliced(lengths, offset, length):
    inputs = {"X": rows(lengths, 2), "Offset": given(offset, "int64"), "Length": given(length, "int64")}
    return pooled_case("sequence_slice", inputs)


ROW_SAMPLES = [
    case("sequence_pool", {"X": rows(L, 2)}),
    case("sequence_pool", {"X": rows([2, 0, 3], 2, 2)}, pooltype="SQRT", pad_value=1.5),
    case("sequence_pool", {"X": rows([2, 0, 3], 2)}, "Out MaxIndex", pooltype="MAX", pad_value=-4.0),
    case("sequence_pool", {"X": rows([0, 2, 3], 2, dtype="float64")}, pooltype="LAST", is_test=True),
    case("sequence_pool", {"X": rows([2, 3, 0], 1)}, pooltype="FIRST", pad_value=2.0),
    pooled_case("sequence_pool", {"X": divided(floats(6, 2), *NESTED)}, pooltype="MAX"),
    case("sequence_pool", {"X": floats(3, 2)}).fails("has no LoD"),
    case("sequence_pool", {"X": rows(L, 2)}, pooltype="MEAN").fails("pooltype"),
    case("sequence_softmax", {"X": rows(L, 1)}),
    case("sequence_softmax", {"X": divided(floats(6, low=60, high=65), *NESTED)}),
    case("sequence_softmax", {"X": rows(L, 2)}).fails("each row must be one number"),
    conv(L, 3, -1),
    conv([1, 0, 4], 2, 1),
    conv([3, 1, 4], 4, -2, padding=3),
    case("row_conv", {"X": rows(L, 2), "Filter": weight(floats(3, 2))}),
    case("row_conv", {"X": floats(2, 3, 2), "Filter": weight(floats(2, 2))}),
    case("sequence_expand", {"X": floats(3, 2), "Y": rows([2, 0, 3], 1)}),
    pooled_case("sequence_expand", {"X": rows([1, 2], 2), "Y": divided(floats(6, 1), *NESTED)}, ref_level=0),
    pooled_case("sequence_expand", {"X": rows([2, 1, 1], 2), "Y": divided(floats(6, 1), *NESTED)}),
    case("sequence_expand", {"X": floats(2, 2), "Y": rows(L, 1)}).fails("the number of sequences in y"),
    pooled_case("sequence_expand_as", {"X": floats(3, 2), "Y": rows([2, 0, 3], 1)}),
    pooled_case(
        "im2sequence", {"X": floats(2, 2, 4, 3)}, kernels=[2, 2], strides=[2, 1], paddings=[1, 0, 2, 1]
    ),
    pooled_case("sequence_concat", {"X": [rows(L, 2), rows([0, 2, 1], 2), rows([1, 1, 1], 2)]}),
    pooled_case("sequence_reverse", {"X": rows([3, 0, 2], 2)}),
    case("sequence_reverse", {"X": divided(floats(6, 2), *NESTED)}).fails("one level of LoD"),
    pooled_case("sequence_reshape", {"X": rows([2, 4], 3)}, new_dim=2),
    case("sequence_reshape", {"X": rows([1, 3], 3)}, new_dim=2).fails("a multiple of 2 numbers"),
    sliced([3, 2, 4], [[1], [0], [2]], [[2], [1], [2]]),
    sliced([3, 2], [[2], [0]], [[2], [1]]).fails("do not fit"),
    case("sequence_pad", {"X": rows(L, 2), "PadValue": fixed(floats(1))}, "Out Length"),
    case("sequence_pad", {"X": rows([2, 0], 2), "PadValue": fixed(floats(2))}, padded_length=3),
    case("sequence_pad", {"X": rows(L, 2), "PadValue": floats(1)}, padded_length=2).fails(
        "padded_length is 2"
    ),
    pooled_case("sequence_unpad", {"X": floats(3, 3, 2), "Length": given([2, 0, 3], "int64")}),
    case("sequence_unpad", {"X": floats(2, 3), "Length": given([1, 3], "int64")}),
    case("sequence_unpad", {"X": floats(2, 3), "Length": given([1, 4], "int64")}).fails("from 0 to 3"),
    case("sequence_scatter", {"X": floats(3, 3), "Ids": words(L, 3), "Updates": rows(L, 1)}),
    case("sequence_scatter", {"X": floats(5, 3), "Ids": words(L, 3), "Updates": rows(L, 1)}),
    pooled_case("sequence_erase", {"X": words([5, 2, 4])}, tokens=[0, 2], is_integer=True),
    case("sequence_erase", {"X": divided(ints(6, 1, low=0, high=3, dtype="int32"), *NESTED)}, tokens=[1]),
    pooled_case("sequence_enumerate", {"X": words(L, 9)}, win_size=3, pad_value=-1, is_integer=True),
    # The way that a LoD takes through ordinary ops, which differs between the IRs.
    ops_case(
        "through_a_layer",
        [
            op("lookup_table", {"Ids": "ids", "W": "table"}, {"Out": "vectors"}),
            op("reshape2", {"X": "vectors"}, {"Out": "square"}, shape=[-1, 2, 2]),
            op("mul", {"X": "square", "Y": "w"}, {"Out": "product"}),
            op("elementwise_div", {"X": "product", "Y": "b"}, {"Out": "ratio"}),
            op("split", {"X": "ratio"}, {"Out": ["left", "right"]}, num=2, axis=1),
            pooling("right"),
        ],
        "pooled",
        ids=fixed(words(L)),
        table=weight(floats(4, 4)),
        w=weight(floats(4, 2)),
        b=weight(floats(2, low=1)),
    ),
    ops_case(
        "from_the_first_operand",
        [op("elementwise_add", {"X": "b", "Y": "a"}, {"Out": "both"}), pooling("both")],
        "pooled",
        a=rows([1, 3], 2),
        b=rows([2, 1, 1], 2),
    ),
    ops_case(
        "end_to_end",
        [op("concat", {"X": ["a", "b"]}, {"Out": "both"}, axis=0), pooling("both")],
        "pooled",
        a=rows([1, 3], 2),
        b=rows([2, 1, 1], 2),
    ),
]
SAMPLES += ROW_SAMPLES


def random_row_op(rng):
    lengths, width = random_lengths(rng, least=0), rng.randint(1, 3)
    others, full = random_lengths(rng, 0, len(lengths)), random_lengths(rng)
    pool = rng.choice(["AVERAGE", "SUM", "SQRT", "MAX", "LAST", "FIRST"])
    return rng.choice(
        [
            case("sequence_pool", {"X": rows(lengths, width)}, pooltype=pool, pad_value=rng.randint(-1, 1)),
            case("sequence_softmax", {"X": rows(lengths, 1)}),
            conv(lengths, rng.randint(1, 4), rng.randint(-3, 1)),
            case("row_conv", {"X": rows(full, width), "Filter": weight(floats(rng.randint(1, 4), width))}),
            pooled_case("sequence_expand", {"X": rows(lengths, width), "Y": rows(others, 1)}),
            pooled_case("sequence_concat", {"X": [rows(lengths, width), rows(others, width)]}),
            pooled_case("sequence_reverse", {"X": rows(lengths, width)}),
            case("sequence_pad", {"X": rows(lengths, width), "PadValue": fixed(floats(1))}, "Out Length"),
            pooled_case("sequence_enumerate", {"X": words(lengths)}, win_size=width, is_integer=True),
        ]
    )


# Boxes that a LoD divides among images.

NMS = {"score_threshold": 0.3, "nms_top_k": 5, "keep_top_k": 4, "background_label": -1}
NO_GRADIENT = {"why": "the op has none"}


def corners(lengths, *shape):
    def draw(rng):
        return (rng.uniform(0, 3, (sum(lengths), *shape, 4)) + np.array([0, 0, 3, 3])).astype("float32")

    return divided(Data(draw), lengths)


def clip(lengths, *shape):
    sizes = setting([[5 + 3 * n, 9 - n, 2] for n in range(len(lengths))], "float32")
    inputs = {"Input": rows(lengths, *shape, 4, low=-2, high=6), "ImInfo": sizes}
    return case("box_clip", inputs)


SAMPLES += [
    clip([2, 1]),
    clip([1, 1, 2], 2),
    # Detection ops whose LoD says how many boxes each image has.
    case("roi_align", {"X": floats(2, 1, 6, 6), "ROIs": corners([1, 2])}, pooled_height=2),
    pooled_case("multiclass_nms", {"BBoxes": corners([3, 2], 2), "Scores": rows([3, 2], 2)}, **NMS).skip(
        "gradient", **NO_GRADIENT
    ),
    pooled_case(
        "multiclass_nms", {"BBoxes": corners([3, 2], 2), "Scores": rows([3, 2], 2, high=0)}, **NMS
    ).skip("gradient", **NO_GRADIENT),
]


def random_box_clip(rng):
    return clip(random_lengths(rng), *rng.choice([(), (2,)]))


# DynamicRNN.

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
    ).skip("normal_form", why=UNFOLLOWED)


DYNAMIC_RNN_SAMPLES = [
    dynamic_rnn(OF_ROWS, rows([1, 2, 1], 2), 3),
    dynamic_rnn(OF_SEQUENCES, divided(floats(7, 2), [1, 3], [2, 1, 3, 1]), 2),
]
SAMPLES += DYNAMIC_RNN_SAMPLES


def random_dynamic_rnn(rng):
    lengths = random_lengths(rng)
    return dynamic_rnn(OF_ROWS, rows(lengths, 2), len(lengths))


# Recurrent cells.


def small(*shape, dtype="float32"):
    return weight(floats(*shape, low=-1, high=1, dtype=dtype))


def lstm(lengths, *, starts=False, projection=0, dtype="float32", **attrs):
    size, width = 2, projection or 2
    inputs = {"Input": rows(lengths, 4 * size, dtype=dtype), "Weight": small(width, 4 * size, dtype=dtype)}
    inputs["Bias"] = small(1, (7 if attrs.get("use_peepholes", True) else 4) * size, dtype=dtype)
    if starts:
        inputs |= {
            "H0": floats(len(lengths), width, dtype=dtype),
            "C0": floats(len(lengths), size, dtype=dtype),
        }
    if projection:
        inputs["ProjWeight"] = small(size, width)
        return written_by("1.8", case("lstmp", inputs, "Projection Cell", **attrs))
    return case("lstm", inputs, "Hidden Cell", **attrs)


def gru(lengths, *, starts=False, **attrs):
    inputs = {"Input": rows(lengths, 9), "Weight": small(3, 9)}
    return case(
        "gru", inputs | ({"H0": floats(len(lengths), 3), "Bias": small(1, 9)} if starts else {}), **attrs
    )


OTHERS = {"gate_activation": "tanh", "cell_activation": "relu", "candidate_activation": "sigmoid"}

SAMPLES += [
    lstm([1, 2], starts=True),
    lstm([2, 0, 3], use_peepholes=False, is_reverse=True, dtype="float64"),
    lstm([2, 3, 1], starts=True, is_reverse=True, **OTHERS),
    lstm([2, 3], projection=3, starts=True, cell_clip=0.3, proj_clip=0.1),
    lstm([1, 2], projection=1, use_peepholes=False, is_reverse=True, proj_activation="identity"),
    lstm([3], projection=3, proj_activation="sigmoid", **OTHERS),
    case("lstm", {"Input": rows([2], 8), "Weight": small(2, 8), "Bias": small(1, 8)}).fails("the bias"),
    gru([1, 2]),
    gru([2, 0, 3], starts=True, is_reverse=True, origin_mode=True, activation="relu", gate_activation="tanh"),
]


def random_cell(rng):
    lengths, shared = (
        random_lengths(rng, least=0),
        {"starts": rng.random() < 0.5, "is_reverse": rng.random() < 0.5},
    )
    flag = rng.random() < 0.5
    return rng.choice([lstm(lengths, use_peepholes=flag, **shared), gru(lengths, origin_mode=flag, **shared)])


# A projection and a sequence op in one.


def cell(type, gates, bias, starts, outputs, lengths=(2, 3), **attrs):
    inputs = {"X": rows(list(lengths), 3), "WeightX": small(3, 2 * gates), "WeightH": small(2, 2 * gates)}
    inputs |= {"Bias": small(1, 2 * bias)} | {slot: floats(len(lengths), 2) for slot in starts.split()}
    return case(type, inputs, outputs, **attrs)


def fusion_gru(starts="", **attrs):
    return cell("fusion_gru", 3, 3, starts, "Hidden", **attrs)


SAMPLES += [
    fusion_gru(),
    fusion_gru(origin_mode=True, use_mkldnn=True),
    fusion_gru("H0", activation="relu", gate_activation="tanh", is_reverse=True, origin_mode=True),
    cell("fusion_lstm", 4, 7, "", "Hidden Cell"),
    cell("fusion_lstm", 4, 4, "H0 C0", "Hidden Cell", use_peepholes=False, is_reverse=True, **OTHERS),
    case(
        "fusion_seqconv_eltadd_relu",
        {"X": rows([1, 3], 2), "Filter": small(6, 2), "Bias": small(1, 2)},
        contextLength=3,
        contextStart=-1,
    ),
    case("fusion_seqpool_concat", {"X": [rows([1, 3], 2), rows([2, 2], 2)]}, pooltype="SQRT"),
]

TWO = [rows([1, 3], 3, low=0.25), rows([2, 2], 3, low=0.25)]
CELL = [small(2, 8), small(1, 14), floats(2, 2), floats(2, 2)]
ATTENDING = {
    "X": rows([3, 2], 3),
    "C0": floats(2, 2),
    "H0": floats(2, 2),
    "AttentionWeight": small(5, 1),
    "AttentionBias": given([[1.5]]),
    "AttentionScalar": given([[1.25]]),
    "AttentionScalarBias": given([[0.25]]),
    "LSTMWeight": small(5, 8),
    "LSTMBias": small(1, 8),
}
TEXTS = {"X": rows([2, 1], 2), "Y": rows([3, 2], 2), "W": small(2, 3, 2)}
EMBEDDED = dict(
    zip(
        ("Ids", "Embeddings", "WeightH", "Bias", "H0", "C0"), [words([2, 3]), small(4, 8), *CELL], strict=True
    )
)


SAMPLES += [
    case("fusion_seqpool_cvm_concat", {"X": TWO, "CVM": floats(2, 2)}, pooltype="AVERAGE"),
    case("fused_embedding_fc_lstm", EMBEDDED, "Hidden Cell"),
    case(
        "fused_embedding_fc_lstm",
        {"Ids": words([2, 3]), "Embeddings": small(4, 8), "WeightH": small(2, 8), "Bias": small(1, 8)},
        use_peepholes=False,
        is_reverse=True,
        **OTHERS,
    ),
    case("attention_lstm", ATTENDING, "Hidden Cell", **OTHERS).skip("normal_form", why=UNFOLLOWED),
    case(
        "attention_lstm", {s: ATTENDING[s] for s in ("X", "C0", "AttentionWeight", "LSTMWeight", "LSTMBias")}
    ).skip("normal_form", why=UNFOLLOWED),
    case(
        "fusion_seqexpand_concat_fc",
        {"X": [rows([1, 3], 2), rows([1, 1], 3)], "FCWeight": small(5, 2), "FCBias": small(1, 2)},
        fc_activation="tanh",
    ),
    case(
        "fused_embedding_seq_pool",
        {"W": floats(4, 3), "Ids": divided(ints(5, 2, 1, low=0, high=4), [2, 3])},
        padding_idx=1,
    ),
    case("match_matrix_tensor", TEXTS, "Out Tmp", dim_t=3),
    case(
        "var_conv_2d",
        {"X": rows([12, 8], 1), "ROW": rows([3, 1], 1), "COLUMN": rows([2, 4], 1), "W": small(3, 12)},
        "Out Col",
        InputChannel=2,
        OutputChannel=3,
        KernelH=3,
        KernelW=2,
        StrideH=2,
        StrideW=3,
    ),
    case("hash", {"X": divided(ints(3, 1, high=1000, dtype="int32"), [1, 2])}, num_hash=2),
    case("hash", {"X": divided(ints(3, 5, high=1000), [1, 2])}, num_hash=3, mod_by=2**40),
    case("hash", {"X": divided(ints(2, 19, high=1000, dtype="int32"), [2])}),
    case(
        "im2sequence",
        {"X": floats(2, 2, 4, 5), "Y": setting([[5, 12], [8, 5]], "float32")},
        kernels=[2, 3],
        strides=[1, 2],
        paddings=[1, 0, 0, 1],
        out_stride=[2, 2],
    ),
    pir_case(
        "fusion_gru", rows([2, 3], 3), floats(2, 2), small(3, 6), small(2, 6), small(1, 6), origin_mode=True
    ),
    pir_case("fusion_lstm", rows([2, 3], 3), small(3, 8), *CELL),
    pir_case("fused_embedding_fc_lstm", *EMBEDDED.values()),
    pir_case("attention_lstm", *ATTENDING.values()),
    pir_case("fusion_seqconv_eltadd_relu", rows([1, 3], 2), small(4, 2), small(1, 2), context_length=2),
    pir_case("fusion_seqpool_concat", TWO),
    pir_case("fusion_seqpool_cvm_concat", TWO, floats(2, 2)),
    pir_case("match_matrix_tensor", *TEXTS.values(), dim_t=3),
    pir_case("hash", words([1, 2]), runtime_shape=False),
]


def random_fusion_gru(rng):
    lengths = [rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
    return fusion_gru(lengths=lengths, is_reverse=rng.random() < 0.5, origin_mode=rng.random() < 0.5)


# Scoring and decoding sequences of labels.


def lengths_of(values, column=False):
    return given([[n] for n in values] if column else values, "int64")


def crf(type, lengths, *, padded=False, labelled=True, tags=3):
    shape = len(lengths), max(lengths) + 1
    inputs = {"Emission": floats(*shape, tags) if padded else rows(lengths, tags)}
    inputs["Transition"] = weight(floats(tags + 2, tags))
    if labelled:
        inputs["Label"] = ints(*shape, low=0, high=tags) if padded else words(lengths, tags)
    return case(type, inputs | ({"Length": lengths_of(lengths, column=True)} if padded else {}))


def padded_ctc(lengths, labels, sizes, **attrs):
    inputs = {"Logits": floats(max(lengths), len(lengths), 3), "Label": given(labels, "int32")}
    return case(
        "warpctc", inputs | {"LogitsLength": lengths_of(lengths), "LabelLength": lengths_of(sizes)}, **attrs
    )


def tokens(values, lengths):
    return fixed(divided(given([[value] for value in values], "int64"), lengths))


LABEL_SAMPLES = [
    crf("crf_decoding", [4, 1, 0, 5], labelled=False),
    crf("crf_decoding", L),
    crf("crf_decoding", [2, 0, 4], padded=True, labelled=False),
    crf("crf_decoding", [5, 3], padded=True, tags=2),
    crf("linear_chain_crf", [2, 0, 1]),
    crf("linear_chain_crf", [1, 2], padded=True, tags=2),
    case("warpctc", {"Logits": rows([3, 2], 3), "Label": words([2, 1], 3, 1, "int32")}),
    padded_ctc([3, 2], [[0, 0], [1, 2]], [2, 1], blank=2, norm_by_times=True),
    padded_ctc([4, 2, 3], [[1, 2], [1, 1], [2, 2]], [2, 2, 0]),
    padded_ctc([2], [[1]], [1], blank=3).fails("blank must be a class"),
    pooled_case("ctc_align", {"Input": tokens([1, 1, 0, 1, 0, 0, 2, 2, 2], [4, 2, 2, 1])}, is_integer=True),
    case("ctc_align", {"Input": tokens([2, 2, 2], [1, 2])}, blank=2),
    case(
        "ctc_align",
        {"Input": ints(3, 5, low=0, high=3), "InputLength": lengths_of([5, 0, 3], column=True)},
        "Output OutputLength",
        blank=1,
        merge_repeated=False,
        padding_value=7,
    ),
    case("edit_distance", {"Hyps": words([4, 0, 6], 3), "Refs": words([5, 2, 3], 3)}, "Out SequenceNum"),
    case(
        "edit_distance",
        {
            "Hyps": ints(2, 5, low=0, high=3),
            "Refs": ints(2, 4, low=0, high=3),
            "HypsLength": lengths_of([5, 2]),
            "RefsLength": lengths_of([3, 4]),
        },
        normalized=True,
    ),
]
SAMPLES += LABEL_SAMPLES


def random_label_op(rng):
    lengths, is_padded = random_lengths(rng), rng.random() < 0.5
    others = random_lengths(rng, count=len(lengths))
    return rng.choice(
        [
            crf("crf_decoding", lengths, padded=is_padded, labelled=rng.random() < 0.5),
            crf("linear_chain_crf", lengths, padded=is_padded),
            case(
                "warpctc",
                {"Logits": rows([n + 2 for n in lengths], 3), "Label": words(others, 3, 1, "int32")},
            ),
            case("ctc_align", {"Input": words(lengths, 3)}, merge_repeated=is_padded),
            case(
                "edit_distance", {"Hyps": words(lengths, 3), "Refs": words(others, 3)}, normalized=is_padded
            ),
        ]
    )


# Beam search.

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
    return program_case("beam_search_decode", DECODER, **data).skip("normal_form", why=UNFOLLOWED)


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


SAMPLES += [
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
    .skip("normal_form", why="the prover cannot trace create_array"),
]


def random_decoder(rng):
    return decoder(
        [rng.choice([0, 2, 3]) for _ in range(rng.randint(1, 3))], floats(size := rng.randint(4, 9), size)
    )


def random_sample(rng):
    kinds = [
        random_lod_reset,
        random_row_op,
        random_box_clip,
        random_dynamic_rnn,
        random_cell,
        random_fusion_gru,
        random_label_op,
        random_decoder,
    ]
    return rng.choice(kinds)(rng)
