from tests.sampling import case, fixed, floats, given, ints, weight
from tests.sequence_samples import divided, op, ops_case, pooled_case, pooling, random_lengths, rows, words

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


SAMPLES = [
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


def random_sample(rng):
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
