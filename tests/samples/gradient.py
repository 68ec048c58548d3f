"""Gradient ops of both IRs."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from pirtool.ops.autodiff.gradients import Cotangents, Tape, pull_back
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.definitions.signatures import pir_layout
from pirtool.ops.notation.terms import emit, emitting, leaves, pd
from tests.sampling import Data, case, floats, given, ints, pir_case, pir_program_case, program_case, setting
from tests.scripts import script_case


def named(name, *operands, **attrs):
    """A named gradient op, given what its forward op and the orders below it really compute.

    `operands` and `attrs` are the forward op's. Each cotangent is a wave of its result.
    """
    chain = [f"pd_op.{name}"]
    while chain[0].endswith("_grad"):
        chain.insert(0, pir_layout(chain[0]).parent)
    data = {f"x{i}": operand for i, operand in enumerate(operands) if isinstance(operand, Data)}

    def body(builder, **values):
        with emitting(tape := Tape(builder)):
            emit(chain[0], *(values.get(f"x{i}", operand) for i, operand in enumerate(operands)), **attrs)
            for gradient_op in chain[1:]:
                step, layout, cotangents = tape.steps[-1], pir_layout(gradient_op), Cotangents()
                for port, result in zip(step.op.signature.results, step.results, strict=True):
                    if port.name in layout.cotangents.values():
                        cotangents.add(result, pd.sin(result + 1))
                pull_back(step, cotangents, lambda term: False, named_ops=True)
                assert tape.steps[-1].op.signature.name == gradient_op
        return list(leaves(tape.steps[-1].results))

    shown = ["data" if isinstance(operand, Data) else operand for operand in operands]
    return replace(pir_program_case(name, body, **data), description=f"{name} of {shown}{attrs}")


def doubles(*shape, **limits):
    return floats(*shape, dtype="float64", **limits)


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.5, high=2.0, dtype=dtype)


def normalized(*shape, channels, dtype="float32"):
    """The operands of a batch_norm."""
    vector = floats(channels, dtype=dtype)
    return floats(*shape, dtype=dtype), vector, positive(channels, dtype=dtype), vector, vector


DOMAINS = {
    (-2.0, 2.0): "abs asinh atan cos cosh elu erf exp expm1 gelu hardsigmoid hardswish leaky_relu log_softmax"
    " logsigmoid mish relu relu6 sigmoid silu sin sinh softmax softplus softsign square swish tanh"
    " tanh_shrink cos_double sin_double tanh_double sigmoid_double relu_double cos_triple sin_triple"
    " tanh_triple sigmoid_triple",
    (-0.8, 0.8): "acos asin atanh tan",
    (1.2, 3.0): "acosh log log10 log1p log2 reciprocal rsqrt sqrt",
}
UNARY = {f"{name}_grad": domain for domain, names in DOMAINS.items() for name in names.split()}
ARITHMETIC = [
    f"{name}_grad"
    for name in [
        "add",
        "subtract",
        "multiply",
        "divide",
        "add_double",
        "subtract_double",
        "multiply_double",
        "divide_double",
        "add_triple",
        "multiply_triple",
    ]
]
MATMULS = ["matmul_grad", "matmul_double_grad", "matmul_triple_grad"]
KINKS = given([-4, -3, -2.5, 0, 2.5, 3, 6, 7])
AT_KINKS = "differences do not give the slope at a kink"
THREE = [floats(2, 3)] * 3

SAMPLES = [
    *(named(name, doubles(2, 3, low=low, high=high)) for name, (low, high) in UNARY.items()),
    *(
        named(f"{name}_grad", KINKS).skip("gradient", why=AT_KINKS)
        for name in ("abs", "elu", "hardswish", "leaky_relu", "relu", "relu6")
    ),
    named("elu_grad", floats(5), alpha=-0.5),
    named("gelu_grad", floats(5), approximate=True),
    named("hardsigmoid_grad", floats(5), slope=0.5, offset=0.25),
    named("leaky_relu_grad", floats(5), negative_slope=-0.25),
    named("mish_grad", floats(5), **{"lambda": 1.0}),
    named("softplus_grad", floats(5), beta=2.0, threshold=1.0),
    named("softmax_grad", floats(2, 3, 2), axis=1),
    named("log_softmax_grad", floats(3, 2), axis=0),
    named("silu_grad", given([-200, 200])),
    named("cos_grad", floats()),
    pir_case("cos_double_grad", floats(3), None, floats(3)),
    pir_case("sin_double_grad", floats(3), None, floats(3)),
    pir_case("cos_triple_grad", floats(3), None, floats(3), floats(3), floats(3)),
    pir_case("sin_triple_grad", floats(3), floats(3), None, floats(3), None),
    pir_case("tanh_triple_grad", *THREE, None, floats(2, 3)),
    pir_case("sigmoid_triple_grad", *THREE, floats(2, 3), None),
    pir_case("cos_grad", floats(2, 3), floats(3)).fails("'out_grad' must have the shape"),
    pir_case("cos_double_grad", floats(2, 3), floats(3), floats(2, 3)).fails("'grad_out' must be"),
    *(named(name, doubles(2, 3), positive(3, dtype="float64")) for name in ARITHMETIC),
    *(named(name, floats(2, 1), positive(2, 1, 3)) for name in ARITHMETIC),
    pir_case("add_grad", floats(2, 3, 2), floats(3), floats(2, 3, 2), axis=1),
    pir_case("multiply_grad", floats(2), floats(2, 3), floats(2, 3), axis=0),
    pir_case("add_grad", floats(2, 3), floats(3), floats(2, 3), axis=2).fails("axis must be from -1 to 1"),
    pir_case("add_double_grad", floats(3), floats(2, 3), None, floats(3)),
    pir_case("multiply_double_grad", *THREE, floats(2, 3), None),
    pir_case("divide_double_grad", positive(2, 3), floats(2, 3), floats(2, 3), None, None, floats(2, 3)),
    pir_case("matmul_double_grad", floats(2, 3), floats(3, 2), floats(2, 2), None, floats(3, 2)),
    *(named(name, doubles(2, 3), doubles(2, 3), transpose_y=True) for name in MATMULS),
    *(named(name, doubles(2, 3, 2), doubles(3, 2), transpose_x=True) for name in MATMULS),
    named("matmul_grad", floats(3), floats(2, 3, 2)),
    named("matmul_grad", floats(3), floats(3, 2), transpose_x=True),
    named("matmul_grad", floats(1, 2, 3), floats(2, 1, 3, 2)),
    named("matmul_double_grad", floats(1, 2, 3), floats(2, 1, 3, 2)),
    named("sum_grad", doubles(2, 3, 2), [0, -1]),
    named("sum_grad", floats(2, 3), [], keepdim=True),
    named("mean_grad", doubles(2, 3), setting([1], "int64"), keepdim=True),
    named("mean_grad", floats(2, 3), []),
    pir_case("mean_grad", floats(2, 3), floats(), [0], reduce_all=True),
    named("reshape_grad", doubles(2, 3), [3, -1]),
    named("flatten_grad", doubles(2, 3, 2), start_axis=1),
    named("transpose_grad", doubles(2, 3, 1), perm=[1, 2, 0]),
    named("transpose_grad", floats(2, 3, 2), perm=[-1, 0, 1]),
    pir_case("transpose_grad", floats(2, 3), perm=[0, 0]).fails("perm must name each of 2 axes once"),
    named("channel_shuffle_grad", doubles(1, 6, 1, 2), groups=2),
    named("channel_shuffle_grad", floats(1, 1, 2, 6), groups=3, data_format="NHWC"),
    named("slice_grad", doubles(3, 4), [1, -3], [2, 100], axes=[0, 1], infer_flags=[1, 1], decrease_axis=[0]),
    named("slice_grad", floats(4), [-1], [4], axes=[0], infer_flags=[1], decrease_axis=[0]),
    named("embedding_grad", ints(2, 3, low=0, high=3), doubles(4, 2), padding_idx=1),
    named("embedding_grad", ints(4, low=0, high=3, dtype="int32"), floats(3, 2)),
    named("conv2d_grad", doubles(1, 2, 4, 3), doubles(2, 2, 2, 2), strides=[2, 1], paddings=[1, 0]),
    named("conv2d_grad", floats(1, 4, 3, 2), floats(2, 1, 2, 2), groups=2, data_format="NHWC"),
    named("depthwise_conv2d_grad", doubles(1, 2, 3, 3), doubles(2, 1, 2, 2), groups=2, dilations=[2, 1]),
    named("pool2d_grad", doubles(1, 2, 4, 3), [2, 2], pooling_type="max", strides=[2, 1]),
    named("pool2d_grad", floats(1, 3, 3, 2), [2, 2], pooling_type="avg", paddings=[1, 1], data_format="NHWC"),
    named("batch_norm_grad", *normalized(2, 2, 2, 2, channels=2, dtype="float64")),
    named("batch_norm_grad", *normalized(2, 2, 3, channels=3), use_global_stats=True, data_format="NHWC"),
    named("batch_norm_grad", *normalized(4, 2, channels=2), is_test=True),
    named("batch_norm_grad", *normalized(4, 2, channels=2), is_test=True, trainable_statistics=True),
    named("batch_norm_grad", *normalized(4, 2, channels=2)[:4], None),
    named("batch_norm_grad", *normalized(4, 2, channels=2)[:3], None, None),
    named("layer_norm_grad", doubles(2, 2, 3), doubles(6), doubles(6)),
    named("layer_norm_grad", floats(2, 2, 4), None, None, begin_norm_axis=2),
    named("layer_norm_grad", floats(2, 4), None, floats(4)),
    named("cross_entropy_with_softmax_grad", doubles(4, 3), ints(4, 1, low=0, high=3), ignore_index=1),
    named("cross_entropy_with_softmax_grad", floats(2, 3, 2), ints(2, 1, 2, low=0, high=3), axis=1),
    named("cross_entropy_with_softmax_grad", floats(2, 3), positive(2, 3), soft_label=True),
    named("cross_entropy_with_softmax_grad", positive(2, 3), ints(2, 1, low=0, high=3), use_softmax=False),
]


def _shape(rng, low=0, high=3):
    return [rng.randint(1, 3) for _ in range(rng.randint(low, high))]


def _broadcast_to(rng, shape):
    return [rng.choice([1, size, size]) for size in shape[rng.randint(0, len(shape)) :]]


def _unary(rng, dtype):
    name, (low, high) = rng.choice(list(UNARY.items()))
    return named(name, floats(*_shape(rng), low=low, high=high, dtype=dtype))


def _arithmetic(rng, dtype):
    shape = _shape(rng, high=4)
    x, y = rng.sample([rng.choice([shape, _broadcast_to(rng, shape)]), _broadcast_to(rng, shape)], 2)
    return named(rng.choice(ARITHMETIC), floats(*x, dtype=dtype), positive(*y, dtype=dtype))


def _matmul(rng, dtype):
    batch, inner, shapes, attrs = _shape(rng, high=2), rng.randint(1, 3), [], {}
    for flag, is_inner_last in (("transpose_x", True), ("transpose_y", False)):
        is_vector = rng.random() < 0.2
        attrs[flag] = not is_vector and rng.random() < 0.5
        matrix = [rng.randint(1, 3), inner][:: 1 if is_inner_last != attrs[flag] else -1]
        shapes.append([inner] if is_vector else _broadcast_to(rng, batch) + matrix)
    return named(rng.choice(MATMULS), *(floats(*shape, dtype=dtype) for shape in shapes), **attrs)


def _reduction(rng, dtype):
    shape = _shape(rng)
    axes = [axis - rng.choice([0, len(shape)]) for axis in range(len(shape)) if rng.random() < 0.5]
    name = rng.choice(["sum_grad", "mean_grad"])
    return named(name, floats(*shape, dtype=dtype), axes, keepdim=rng.random() < 0.5)


def _windows(rng, dtype, channels):
    """An image, and the attributes that convolutions and pools share."""
    layout, sizes = rng.choice(["NCHW", "NHWC"]), [rng.randint(4, 6), rng.randint(4, 6)]
    shape = [2, channels, *sizes] if layout == "NCHW" else [2, *sizes, channels]
    return floats(*shape, dtype=dtype), {
        "strides": [rng.randint(1, 3), rng.randint(1, 2)],
        "paddings": [rng.randint(0, 1) for _ in range(rng.choice([2, 4]))],
        "padding_algorithm": rng.choice(["EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
        "data_format": layout,
    }


def _convolution(rng, dtype):
    name, groups = rng.choice([("conv2d_grad", 1), ("conv2d_grad", 2), ("depthwise_conv2d_grad", 2)])
    x, attrs = _windows(rng, dtype, 2)
    filter = floats(rng.choice([2, 4]), 2 // groups, rng.randint(1, 2), rng.randint(1, 3), dtype=dtype)
    return named(name, x, filter, groups=groups, dilations=[rng.randint(1, 2), 1], **attrs)


def _pool(rng, dtype):
    x, attrs = _windows(rng, dtype, 2)
    attrs |= {flag: rng.random() < 0.4 for flag in ("ceil_mode", "exclusive", "adaptive")}
    attrs |= {"pooling_type": rng.choice(["max", "avg"]), "global_pooling": rng.random() < 0.1}
    return named("pool2d_grad", x, [3, rng.randint(2, 3)], **attrs)


def random_gradient_op_sample(rng):
    draw = rng.choice([_unary, _arithmetic, _arithmetic, _matmul, _matmul, _reduction, _convolution, _pool])
    return draw(rng, rng.choice(["float32", "float64"]))


# Each gradient op is fed as Paddle feeds it. tools/backward_sweep.py covers the regular first-order ones.


def derived(type, shapes, without="", low=-2.0, **attrs):
    """An op that gets every input of its layout, but for `without`, and gives every gradient it can.

    `shapes` is one shape for all, or maps the slots of the forward op to theirs.
    """
    layout = schema_of(type).layout
    inputs = {
        slot: floats(*(shapes[_origin(type, slot)] if isinstance(shapes, dict) else shapes), low=low)
        for slot in [*layout.parent_values, *layout.cotangents]
        if slot not in without.split()
    }
    roles = {layout.parent_values.get(slot) for slot in inputs} | set(layout.shaped_like) - set(
        layout.parent_values.values()
    )
    return case(type, inputs, " ".join(s for s, role in layout.gradients.items() if role in roles), **attrs)


def _origin(type, slot, is_output=False):
    """The slot of the forward op that has this one's shape."""
    if (layout := schema_of(type).layout) is None:
        return slot
    if is_output:
        return _origin(layout.parent, layout.gradients[slot])
    role = (layout.parent_values | layout.cotangents)[slot]
    is_result = slot in layout.cotangents or role not in schema_of(layout.parent).inputs
    return _origin(layout.parent, role, is_result)


def there_and_back(type, forward, backward, fetch="dx", **data):
    """A forward op and then its gradient op `type`, which needs the forward op's side outputs."""
    text = f"ops: [{{{forward}}}, {{type: {type}, {backward}}}]\nfetch: [{fetch}]"
    return program_case(type, text, **data)


def from_shape_record(type, x, g, attrs, inputs="", **data):
    return there_and_back(
        f"{type}_grad",
        f"type: {type}, inputs: {{X: x, {inputs}}}, outputs: {{Out: out, XShape: record}}, attrs: {attrs}",
        f"inputs: {{XShape: record, Out@GRAD: g}}, outputs: {{X@GRAD: dx}}, attrs: {attrs}",
        x=floats(*x),
        g=floats(*g),
        **data,
    )


def batch_norm(attrs, order=1):
    saved = "X: x, Scale: scale, SavedMean: centre, SavedVariance: inverse"
    running = "MeanOut: mean, VarianceOut: variance" if attrs == "{}" else "Mean: mean, Variance: variance"
    backward = f"""inputs: {{{saved}, Bias: bias, {running}, Y@GRAD: g}},
        outputs: {{X@GRAD: dx, Scale@GRAD: dscale, Bias@GRAD: dlast}}"""
    data = {"x": floats(3, 2, 2, 2), "g": floats(3, 2, 2, 2), "variance": floats(2, low=0.5)}
    data |= {name: floats(2) for name in ("scale", "bias", "mean")}
    if order == 2:
        backward = f"""inputs: {{{saved}, Mean: mean, Variance: variance, DY: g, DDX: ddx, DDScale: ddscale,
            DDBias: ddbias}}, outputs: {{DX: dx, DScale: dscale, DDY: dlast}}"""
        data |= {"ddx": floats(3, 2, 2, 2), "ddscale": floats(2), "ddbias": floats(2)}
    return there_and_back(
        "batch_norm" + "_grad" * order,
        f"""type: batch_norm, inputs: {{X: x, Scale: scale, Bias: bias, Mean: mean, Variance: variance}},
        outputs: {{Y: out, MeanOut: mean, VarianceOut: variance, SavedMean: centre, SavedVariance: inverse,
        ReserveSpace: reserve}}, attrs: {attrs}""",
        f"{backward}, attrs: {attrs}",
        "dx, dscale, dlast",
        **data,
    )


def instance_norm(type, backward, fetch, **data):
    forward = """type: instance_norm, inputs: {X: x, Scale: scale, Bias: bias},
        outputs: {Y: out, SavedMean: centre, SavedVariance: inverse}"""
    data |= {"x": floats(2, 2, 4), "g": floats(2, 2, 4), "scale": floats(2), "bias": floats(2)}
    return there_and_back(type, forward, backward, fetch, **data)


def from_cotangent(type, *shape, **attrs):
    return case(type, {"Out@GRAD": floats(*shape)}, "X@GRAD", **attrs)


def division(dx, outputs):
    inputs = {"Y": floats(3, low=0.5), "Out": floats(2, 3), "DX": floats(*dx), "DDX": floats(*dx)}
    return case("elementwise_div_grad_grad", inputs | {"DDY": floats(3)}, outputs)


def embedding(is_sparse):
    kind = "selected_rows" if is_sparse == "true" else "tensor"
    return program_case(
        "lookup_table_v2_grad",
        f"""
        vars: {{dw: {{shape: [4, 2], dtype: float32, type: {kind}}}}}
        ops:
          - type: lookup_table_v2_grad
            inputs: {{W: w, Ids: ids, Out@GRAD: g}}
            outputs: {{W@GRAD: dw}}
            attrs: {{is_sparse: {is_sparse}, padding_idx: 1}}
          - {{type: sum, inputs: {{X: [w, dw]}}, outputs: {{Out: total}}}}
        fetch: [total]
        """,
        w=floats(4, 2),
        ids=given([3, 1, 3], "int64"),
        g=floats(3, 2),
    )


def through_an_array(type, g, **attrs):
    """Three writes, a read and an op `type`, and then their gradient ops."""

    def write(s, x, g, of_read):
        array, positions = s.array(), [s.constant(position) for position in range(3)]
        items = [s(name, x) for name in ("sin", "cos", "tanh")]
        for position, item in zip(positions, items, strict=True):
            s.write(array, position, item)
        total, *parts = names = [f"{array}@GRAD{suffix}" for suffix in ("", "@RENAME@0", "@RENAME@1")]
        s.block["vars"] |= {name: {"type": "array", "dtype": "float32"} for name in names}
        slot = "Input" if type == "slice" else "X"
        s.op(f"{type}_grad", {slot: array, "Out@GRAD": g}, {f"{slot}@GRAD": parts[0]}, **attrs)
        s.write(parts[1], positions[1], of_read)
        s.op("sum", {"X": parts}, total)
        reads = ({"X": total, "I": i, "X_W": item} for i, item in zip(positions, items, strict=True))
        return [s.op("read_from_array", inputs) for inputs in reads]

    sample = script_case(write, f"{type}_grad", x=floats(2, 3), g=floats(*g), of_read=floats(2, 3))
    return sample.skip("normal_form", why="the prover does not follow the gradient of a tensor array")


HIGHER = """abs_double_grad celu_grad_grad cos_double_grad cos_triple_grad elu_grad_grad leaky_relu_grad_grad
    sigmoid_grad_grad sigmoid_triple_grad sin_double_grad sin_triple_grad softplus_double_grad
    square_grad_grad tanh_grad_grad tanh_triple_grad relu_grad_grad""".split()  # noqa: SIM905
BROADCAST = {"X": (2, 3), "Y": (3,), "Out": (2, 3)}
PRODUCT = {"X": (2, 3), "Y": (3, 4), "Out": (2, 4)}
MASK = given([[1, 0, 1], [0, 0, 1]], "uint8")
LAYER = {"Input": (1, 2, 3, 3), "Filter": (2, 2, 2, 2)}
RNN = "{mode: RNN_TANH, input_size: 2, hidden_size: 2}"
RNN_INPUTS = "Input: x, PreState: [h], WeightList: [wi, wh, bi, bh]"
WINDOW = {"ksize": [2, 2], "strides": [1, 1], "paddings": [0, 0]}

SAMPLES += [
    case(
        "affine_channel_grad",
        {"X": floats(2, 3, 2, 2), "Scale": floats(3), "Out@GRAD": floats(2, 3, 2, 2)},
        "X@GRAD Scale@GRAD Bias@GRAD",
        data_layout="NCHW",
    ),
    batch_norm("{}"),
    batch_norm("{use_global_stats: true}"),
    instance_norm(
        "instance_norm_grad",
        """inputs: {X: x, Scale: scale, SavedMean: centre, SavedVariance: inverse, Y@GRAD: g},
        outputs: {X@GRAD: dx, Scale@GRAD: dscale, Bias@GRAD: dbias}""",
        "dx, dscale, dbias",
    ),
    there_and_back(
        "cross_entropy_grad2",
        "type: cross_entropy2, inputs: {X: x, Label: label}, outputs: {Y: loss, MatchX: p, XShape: record}",
        "inputs: {Label: label, MatchX: p, XShape: record, Y@GRAD: g}, outputs: {X@GRAD: dx}",
        x=floats(3, 4, low=0.2, high=1),
        label=given([[2], [-100], [0]], "int64"),
        g=floats(3, 1),
    ),
    there_and_back(
        "einsum_grad",
        """type: einsum, inputs: {Operands: [a, b]}, attrs: {equation: 'ij,jk->ik'},
        outputs: {Out: out, InnerCache: [cache_a, cache_b], XShape: [shape_a, shape_b]}""",
        """inputs: {x_shape: [shape_a, shape_b], InnerCache: [cache_a, cache_b], Out@GRAD: g},
        outputs: {Operands@GRAD: [da, db]}, attrs: {equation: 'ij,jk->ik'}""",
        "da, db",
        a=floats(2, 3),
        b=floats(3, 4),
        g=floats(2, 4),
    ),
    case("expand_as_v2_grad", {"X": floats(3), "Out@GRAD": floats(2, 3)}, "X@GRAD", target_shape=[2, 3]),
    case("meshgrid_grad", {"X": [floats(2), floats(3)], "outputs@GRAD": [floats(2, 3)] * 2}, "X@GRAD:2"),
    case(
        "softmax_with_cross_entropy_grad",
        {"Softmax": floats(3, 4, low=0.1, high=1), "Label": ints(3, 1, low=0, high=4)}
        | {"Loss@GRAD": floats(3, 1)},
        "Logits@GRAD",
    ),
    from_shape_record("reshape2", (2, 3), (3, 2), "{shape: [-1, -1]}", "Shape: to", to=setting([3, 2])),
    from_shape_record("transpose2", (2, 3, 4), (3, 4, 2), "{axis: [1, 2, 0]}"),
    from_shape_record("flatten_contiguous_range", (2, 3, 2), (2, 6), "{start_axis: 1, stop_axis: 2}"),
    from_cotangent("pad_grad", 4, 5, paddings=[1, 0, 2, 1]),
    from_cotangent("pixel_shuffle_grad", 1, 1, 4, 2, upscale_factor=2),
    from_cotangent("pixel_unshuffle_grad", 1, 1, 2, 4, downscale_factor=2, data_format="NHWC"),
    case("unstack_grad", {"Y@GRAD": [floats(2, 3)] * 2}, "X@GRAD", axis=1, num=2),
    case("huber_loss_grad", {"Residual": floats(4, 1), "Out@GRAD": floats(4, 1)}, "X@GRAD Y@GRAD", delta=1.0),
    case(
        "modified_huber_loss_grad",
        {
            "Y": given([[0.0], [1.0], [1.0], [0.0]]),
            "IntermediateVal": given([[-2.0], [0.25], [1.5], [-0.5]]),
            "Out@GRAD": floats(4, 1),
        },
        "X@GRAD",
    ),
    case("crop_tensor_grad", {"X": floats(3, 4), "Out@GRAD": floats(2, 2)}, "X@GRAD", offsets=[1, 2]),
    case(
        "bilinear_tensor_product_grad",
        {"X": floats(2, 3), "Y": floats(2, 2), "Weight": floats(4, 3, 2), "Out@GRAD": floats(2, 4)},
        "X@GRAD Y@GRAD Weight@GRAD Bias@GRAD",
    ),
    case(
        "top_k_grad",
        {"X": given([[1, 4, 3]]), "Indices": given([[1, 2]], "int64"), "Out@GRAD": floats(1, 2)},
        "X@GRAD",
    ),
    *(
        case("dropout_grad", {"Mask": MASK, "Out@GRAD": floats(2, 3)}, "X@GRAD", dropout_prob=0.25, **attrs)
        for attrs in ({}, {"dropout_implementation": "upscale_in_train"}, {"is_test": True})
    ),
    from_cotangent("dropout_grad", 2, 3).fails("input slot 'Mask' is missing"),
    there_and_back(
        "rnn_grad",
        f"""type: rnn, inputs: {{{RNN_INPUTS}}}, attrs: {RNN},
        outputs: {{Out: out, State: [last], Reserve: reserve, DropoutState: seeds}}""",
        f"""inputs: {{{RNN_INPUTS}, Out: out, Reserve: reserve, DropoutState: seeds, Out@GRAD: g,
        State@GRAD: [glast]}}, attrs: {RNN},
        outputs: {{Input@GRAD: dx, PreState@GRAD: [dh], WeightList@GRAD: [dwi, dwh, dbi, dbh]}}""",
        "dx, dh, dwi, dbh",
        **{name: floats(5, 1, 2) for name in ("x", "g")},
        **{name: floats(1, 1, 2) for name in ("h", "glast")},
        **{name: floats(2, 2, low=-0.5, high=0.5) for name in ("wi", "wh")},
        **{name: floats(2) for name in ("bi", "bh")},
    ),
    case("selu_grad", {"Out": floats(3), "Out@GRAD": floats(3)}, "X@GRAD", alpha=-0.5).fails(
        "hides the sign"
    ),
    case("concat", {"X": [floats(2, 1), floats(2, 3)]}, axis=1, num=0, sections=[1, 3]),
    through_an_array("tensor_array_to_tensor", (2, 9), axis=1),
    through_an_array("tensor_array_to_tensor", (3, 2, 3), use_stack=True),
    through_an_array("slice", (2, 3), axes=[0], starts=[0], ends=[1], decrease_axis=[0]),
    embedding("false"),
    embedding("true"),
    program_case(
        "concat_grad",
        """
        ops:
          - type: concat_grad
            inputs: {X: [x, w, x], Out@GRAD: g}
            outputs: {X@GRAD: [x@GRAD@RENAME@block0@0, "@EMPTY@", x@GRAD@RENAME@block0@1]}
          - type: sum
            inputs: {X: [x@GRAD@RENAME@block0@0, x@GRAD@RENAME@block0@1]}
            outputs: {Out: x@GRAD}
        fetch: [x@GRAD]
        """,
        x=floats(2, 2),
        w=floats(1, 2),
        g=floats(5, 2),
    ),
    program_case(
        "elementwise_mul_grad",
        """
        ops:
          - {type: elementwise_mul_grad, inputs: {X: x, Y: x, Out@GRAD: g}, outputs: {X@GRAD: a, Y@GRAD: b}}
        fetch: [a, b]
        """,
        x=floats(3),
        g=floats(3),
    ),
]

NO_KERNEL = "Paddle 2.6.2 has no CPU kernel for it"


def product_triple_gradients(x, y, g, ddx, ddy, by_dx, by_dy, by_ddout):
    """Return the gradients of dx = g ddy, dy = sum(g ddx) and ddout = ddx y + x ddy, where y is one row."""
    return (
        by_ddout * ddy,
        (by_ddout * ddx).sum(0),
        by_dx * ddy + by_dy * ddx,
        by_dy * g + by_ddout * y,
        (by_dx * g + by_ddout * x).sum(0),
    )


def convolution_double_gradients(equation, windows, x, w, g, ddx, ddw):
    """Return the second-order gradients of a convolution with a 2 x 2 filter.

    `equation` labels its input, its filter, its output, and for each axis a table of which element lies
    under each tap of each window.
    """
    labels = equation.split(",")
    taps = np.array([np.eye(2, windows + 1, start, x.dtype) for start in range(windows)])

    def contracted(*operands):
        at = next(at for at, operand in enumerate(operands) if operand is None)
        filled = [np.ones_like([x, w, g][at]) if operand is None else operand for operand in operands]
        return np.einsum(f"{equation}->{labels[at]}", *filled, taps, taps)

    return (
        contracted(None, ddw, g),
        contracted(ddx, None, g),
        contracted(ddx, w, None) + contracted(x, ddw, None),
    )


SAMPLES += [
    *(derived(type, (2, 3)) for type in HIGHER),
    *(derived(type, (2, 3), low=0.5) for type in ("log_grad_grad", "sqrt_grad_grad", "rsqrt_grad_grad")),
    *(derived(type, (2, 3), "FactorTensor", factor=3.0) for type in ("pow_double_grad", "pow_triple_grad")),
    derived("tanh_triple_grad", (2, 3), "grad_out_new@GRAD"),
    derived("clip_double_grad", (2, 3), "Min Max", min=-1.0, max=1.0),
    derived("reshape2_grad_grad", {"X": (2, 3), "Out": (6,)}, shape=[6]),
    derived("pad3d_double_grad", (1, 1, 2, 2, 2), "Paddings", paddings=[1, 0, 0, 1, 0, 0]),
    derived("pool2d_double_grad", (1, 2, 3, 3), pooling_type="avg", **WINDOW),
    derived("pool2d_double_grad", (1, 2, 3, 3), pooling_type="max", **WINDOW).fails("must be 'avg'"),
    *(derived(f"elementwise_{name}_grad_grad", BROADCAST) for name in ("add", "sub", "mul")),
    derived("elementwise_add_triple_grad", BROADCAST),
    derived("elementwise_mul_triple_grad", (2, 3)),
    derived("elementwise_mul_triple_grad", BROADCAST).expect(
        product_triple_gradients, why="Paddle 2.6.2 gives the first row of D_Y, and not the sum of the rows"
    ),
    derived("elementwise_add_grad_grad", BROADCAST, "DDX"),
    derived("elementwise_mul_grad_grad", BROADCAST, "DDY"),
    division((2, 3), "Y@GRAD DOut DDOut"),
    division((1, 3), "DOut").fails("X was broadcast"),
    *(derived(f"{name}_grad_grad", PRODUCT) for name in ("matmul", "matmul_v2", "mul")),
    derived("matmul_v2_triple_grad", PRODUCT),
    derived("matmul_v2_triple_grad", PRODUCT | {"Y": (4, 3)}, "grad_grad_y grad_x@GRAD", trans_y=True),
    derived("conv2d_grad_grad", LAYER | {"Output": (1, 2, 2, 2)}),
    derived("conv2d_transpose_grad_grad", LAYER | {"Output": (1, 2, 4, 4)}).expect(
        partial(convolution_double_gradients, "nchw,cmkl,nmpq,hkp,wlq", 3), why=NO_KERNEL
    ),
    derived(
        "depthwise_conv2d_grad_grad", LAYER | {"Filter": (2, 1, 2, 2), "Output": (1, 2, 2, 2)}, groups=2
    ).expect(partial(convolution_double_gradients, "nchw,cmkl,ncpq,pkh,qlw", 2), why=NO_KERNEL),
    derived(
        "conv3d_grad_grad", {"Input": (1, 1, 2, 3, 3), "Filter": (1, 1, 2, 2, 2), "Output": (1, 1, 1, 2, 2)}
    ),
    batch_norm("{}", order=2),
    batch_norm("{use_global_stats: true}", order=2),
    instance_norm(
        "instance_norm_double_grad",
        """inputs: {x: x, fwd_scale: scale, saved_mean: centre, saved_variance: inverse, grad_y: g,
        grad_x@GRAD: ddx, grad_scale@GRAD: ddscale, grad_bias@GRAD: ddbias},
        outputs: {x@GRAD: dx, fwd_scale@GRAD: dscale, grad_y@GRAD: ddy}""",
        "dx, dscale, ddy",
        ddx=floats(2, 2, 4),
        ddscale=floats(2),
        ddbias=floats(2),
    ),
]


def _eigen_gradient(vectors, g):
    """That of the lower triangle, which is all that the op reads."""
    whole = (vectors * g) @ vectors.T
    return np.tril(whole) + np.tril(whole, -1)


_ROTATION = given([[0.6, -0.8], [0.8, 0.6]], "float64")
_SPREAD = "Paddle spreads the gradient over both triangles"

# These are not given the forward op's input, which ops/autodiff/recovery.py makes up for.
SAMPLES += [
    *(case(f"{part}_grad", {"Out@GRAD": floats(2, 3)}, "X@GRAD") for part in ("real", "imag")),
    case(
        "fft_c2r_grad",
        {"Out@GRAD": floats(2, 5)},
        "X@GRAD",
        axes=[1],
        normalization="ortho",
        forward=False,
        last_dim_size=5,
    ),
    case("fill_diagonal_tensor_grad", {"Out@GRAD": floats(3, 4)}, "X@GRAD", offset=2),
    case("soft_relu_grad", {"Out": floats(5, low=0.1), "Out@GRAD": floats(5)}, "X@GRAD", threshold=9.0),
    case(
        "eigvalsh_grad", {"Eigenvectors": _ROTATION, "Eigenvalues@GRAD": floats(2, dtype="float64")}, "X@GRAD"
    ).expect(_eigen_gradient, why=_SPREAD),
]


def _softmax_slope(out, g):
    return out * (g - (g * out).sum(-1, keepdims=True))


def _eigh_slope(values, vectors, by_values, by_vectors):
    turned, gaps = vectors.T @ by_vectors, values - values[:, None] + np.eye(len(values))
    return vectors @ ((turned - turned.T) / 2 / gaps + np.diag(by_values)) @ vectors.T


def _attention_slopes(q, k, v, _, g):
    weights = np.exp(q[0, :, 0] @ k[0, :, 0].T)
    weights /= weights.sum(-1, keepdims=True)
    by_scores = _softmax_slope(weights, g[0, :, 0] @ v[0, :, 0].T)
    slopes = by_scores @ k[0, :, 0], by_scores.T @ q[0, :, 0], weights.T @ g[0, :, 0]
    return tuple(slope[None, :, None] for slope in slopes)


def _attention(q, k, v, out, g, **attrs):
    operands = q, k, v, None, None, None, out, None, None, g, -1, -1
    return pir_case("memory_efficient_attention_grad", *operands, causal=False, scale=1.0, **attrs)


def _whole(type):
    """A gradient op of arithmetic on integers."""
    inputs = {"X": ints(2, 3, low=-50, high=50), "Y": given([3, -2, 7], "int64"), "Out@GRAD": ints(2, 3)}
    forward = f"{{type: {type}, inputs: {{X: x, Y: y}}, outputs: {{Out: out}}}}"
    backward = f"""{{type: {type}_grad, inputs: {{X: x, Y: y, Out: out, Out@GRAD: g}},
        outputs: {{X@GRAD: dx, Y@GRAD: dy}}}}"""
    text = f"{{ops: [{forward}, {backward}], fetch: [dx, dy]}}"
    return program_case(f"{type}_grad", text, **dict(zip("xyg", inputs.values(), strict=True)))


def _fused(functors):
    attrs = f"{{functor_list: [{', '.join(functors)}], scale: 0.5}}"
    backward = f"{{functor_list: [{', '.join(f'{name}_grad' for name in functors)}], scale: 0.5}}"
    text = f"""
    ops:
    - {{type: fused_elemwise_activation, inputs: {{X: x, Y: y}}, outputs: {{Out: out}}, attrs: {attrs}}}
    - {{type: fused_elemwise_activation_grad, inputs: {{X: x, Y: y, Out: out, Out@GRAD: g}},
       outputs: {{X@GRAD: dx, Y@GRAD: dy}}, attrs: {backward}}}
    fetch: [dx, dy]
    """
    return program_case("fused_elemwise_activation_grad", text, x=floats(2, 3), y=floats(3), g=floats(2, 3))


_NEVER_WRITTEN = "no file gets the op, so Paddle would run pirtool's plain ops"
_DIAGONAL = given([[1, 0], [0, 1]], "complex128")

SAMPLES += [
    *(_whole(f"elementwise_{kind}") for kind in ("add", "sub", "mul", "div")),
    _fused(["elementwise_mul", "scale"]),
    _fused(["tanh", "elementwise_add"]),
    case("crop_grad", {"X": floats(3, 4), "Out@GRAD": floats(2, 2)}, "X@GRAD", offsets=[1, 1]),
    case("lod_reset_grad", {"X": floats(3, 2), "Out@GRAD": floats(3, 2)}, "X@GRAD"),
    case("add_position_encoding_grad", {"Out@GRAD": floats(3, 2)}, "X@GRAD", alpha=0.5),
    pir_case(
        "divide_grad", *[given([7, -9], "int64")] * 2, given([1, 1], "int64"), given([20, 20], "int64")
    ).expect(lambda *_: (np.array([2, -2]), np.array([-2, 2])), why=_NEVER_WRITTEN),
    pir_case("set_value_grad", floats(2, 3)).expect(lambda g: g, why=_NEVER_WRITTEN),
    pir_case("gumbel_softmax_grad", floats(2, 3), floats(2, 3)).expect(_softmax_slope, why=_NEVER_WRITTEN),
    pir_case("cvm_grad", floats(2, 4), floats(2, 2), floats(2, 4), use_cvm=True).expect(
        lambda x, counts, g: np.concatenate([counts, g[:, 2:]], 1), why=_NEVER_WRITTEN
    ),
    pir_case("eigh_grad", given([1, 3], "float64"), _ROTATION, doubles(2), doubles(2, 2)).expect(
        _eigh_slope, why=_NEVER_WRITTEN
    ),
    pir_case("eig_grad", given([1, 3], "complex128"), _DIAGONAL, given([2j, 5], "complex128"), None).expect(
        lambda values, vectors, g: np.diag(g), why=_NEVER_WRITTEN
    ),
    pir_case(
        "warpctc_grad",
        floats(3, 2, 2),
        setting([3, 2], "int64"),
        floats(3, 2, 2),
        floats(2, 1),
        norm_by_times=True,
    ).expect(lambda x, n, saved, g: saved * g / n[:, None].astype("float32"), why=_NEVER_WRITTEN),
    pir_case("warprnnt_grad", floats(2, 2, 1, 2), setting([2, 2]), floats(2, 2, 1, 2), floats(2)).expect(
        lambda x, n, saved, g: saved * g[:, None, None, None], why=_NEVER_WRITTEN
    ),
    _attention(*[doubles(1, 2, 1, 3)] * 5, dropout_p=0.0).expect(_attention_slopes, why=_NEVER_WRITTEN),
    _attention(*[doubles(1, 2, 1, 3)] * 5, dropout_p=0.5).fails("the dropout must be 0"),
]


SAMPLES += [
    case(type, {"X": given(x), "Y": given(y), "Out@GRAD": floats(2, 3)}, "X@GRAD Y@GRAD").skip(
        "gradient", why="there is no derivative at a tie or a NaN"
    )
    for type in ("elementwise_max_grad", "elementwise_min_grad")
    for x, y in itertools.permutations([[[2, 1, np.nan], [0, 5, 3]], [2, 3, 3]])
]


KINKS = given([[2, 1, 2], [-1, 0, -1]])
SAMPLES += [
    sample.skip("gradient", why="there is no derivative at a kink")
    for sample in (
        case("clip_grad", {"X": KINKS, "Out@GRAD": floats(2, 3)}, "X@GRAD", min=-1.0, max=1.0),
        *(
            case(type, {"X": KINKS, "Out": given(out), "Out@GRAD": floats(2)}, "X@GRAD", dim=[1])
            for type, out in (("reduce_max_grad", [2, 0]), ("reduce_min_grad", [1, -1]))
        ),
        case(
            "p_norm_grad", {"X": KINKS, "Out": given([2, 1]), "Out@GRAD": floats(2)}, "X@GRAD", porder=np.inf
        ),
        case(
            "dist_grad",
            {"X": KINKS, "Y": given([0]), "Out": given(2), "Out@GRAD": floats()},
            "X@GRAD Y@GRAD",
            p=np.inf,
        ),
        pir_case("p_norm_grad", KINKS, given([2, 1]), floats(2), porder=np.inf),
        pir_case("dist_grad", KINKS, given([0]), given(2), floats(), p=np.inf),
        named("clip_grad", KINKS, -1.0, 1.0),
        named("max_grad", KINKS, [1]),
        named("maximum_grad", KINKS, given([2, 0, 0])),
    )
]


def random_legacy_gradient_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.5:
        return derived(rng.choice(HIGHER), shape)
    shapes = {"X": shape, "Y": [rng.choice([1, n]) for n in shape[rng.randrange(len(shape)) :]], "Out": shape}
    type = f"elementwise_{rng.choice(['add', 'sub', 'mul'])}_grad_grad"
    return derived(type, shapes, rng.choice(["", "DDX", "DDY"]))


def random_sample(rng):
    return rng.choice([random_gradient_op_sample, random_legacy_gradient_sample])(rng)


SAMPLES += [
    case(
        "gumbel_softmax_grad",
        {"Out": given([[0.2, 0.8], [0.7, 0.3]]), "Out@GRAD": floats(2, 2)},
        "X@GRAD",
        temperature=0.5,
    ),
    # The op is not told that the parent's Out_size was 2.
    case(
        "graph_send_recv_grad",
        {
            "X": given([[1], [2], [3]]),
            "Src_index": setting([0, 1, 2], "int64"),
            "Dst_index": setting([0, 0, 1], "int64"),
            "Out": setting([[1], [3]], "float32"),
            "Out@GRAD": floats(2, 1),
        },
        "X@GRAD",
        reduce_op="MIN",
    ),
]
