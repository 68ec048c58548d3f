"""Reshaping, broadcasting, joining and slicing, as in `paddle.tensor.manipulation`."""

import math

import numpy as np

from pirtool.ops.notation.terms import pd
from tests.movement_samples import DTYPES, integer_list, random_shape, signed, tensor
from tests.sampling import (
    bools,
    case,
    fixed,
    floats,
    ints,
    pir_case,
    pir_program_case,
    program_case,
    setting,
)

REMOVED = "Paddle 2.6 no longer has this op of Paddle 1"
RANK = "the rank of the result depends on the sizes"
EMPTY = "Paddle 2.6 cannot fetch the result of reshaping an empty tensor"


def shape_built_at_run_time(builder, x):
    rows = pd.slice(pd.shape64(x), [0], [1], axes=[0], decrease_axis=[0])
    return pd.reshape(x, pd.stack([pd.full(shape=[], value=-1, dtype="int64"), rows]))


def times_detached(builder, x):
    return pd.share_data_(x) * pd.sin(x)


def detach_then_read(builder, x):
    pd.share_data_(x)
    return x * x


SAMPLES = [
    case("reshape2", {"X": floats(2, 3, 4)}, shape=[0, -1, 2]),
    case("reshape2", {"X": ints(1, 1)}, shape=[]),
    case("reshape2", {"X": floats(6), "Shape": setting([2, -1])}, shape=[1, 6]),
    case(
        "reshape2",
        {"X": floats(3, 2), "Shape": setting([2, 3]), "ShapeTensor": [setting(0), setting([1]), setting(2)]},
    ),
    case("reshape2", {"X": floats(2, 0)}, shape=[0, -1])
    .expect(lambda x: x, why=EMPTY)
    .skip("unknown", why="a 0 for an unknown dimension of an empty tensor is a size in PIR"),
    case("reshape2", {"X": floats(2, 3)}, shape=[4, -1]).fails("cannot be reshaped"),
    case("reshape2", {"X": floats(2, 3)}, shape=[-1, -1]).fails("one -1"),
    case("reshape", {"X": ints(2, 3)}, shape=[3, 2]),
    case("reshape", {"X": floats(6), "Shape": setting([6, 1]), "ShapeTensor": [setting([2]), setting([3])]}),
    pir_case("reshape", floats(0, 6), [3, 0]).skip("unknown", why="Paddle 2.6 reads the 0 as a copy"),
    pir_case("reshape", floats(0, 6), [0, -1, 2]).skip(
        "paddle-2.6.2", "paddle-3.0.0", why="only 3.3 infers the -1"
    ),
    pir_program_case("reshape", shape_built_at_run_time, x=floats(2, 3)),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=[-1]),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=[1, 0]).skip("unknown", why=RANK),
    case("squeeze2", {"X": floats(1, 1)}).skip("unknown", why=RANK),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=setting([2])),
    case("squeeze2", {"X": floats(1, 3)}, axes=[2]).fails("out of range"),
    case("squeeze", {"X": floats(1, 3, 1)}, axes=[0]).expect(lambda x: x[0], why=REMOVED),
    case("unsqueeze2", {"X": floats(2, 3)}, axes=[2, 0, -1, 1]),
    case("unsqueeze2", {"X": bools()}, axes=[0]),
    case("unsqueeze2", {"X": floats(2, 3), "AxesTensor": setting([1])}),
    case("unsqueeze2", {"X": floats(2, 3), "AxesTensorList": [setting([0]), setting(-1)]}),
    case("unsqueeze", {"X": floats(2)}, axes=[1]).expect(lambda x: x[:, None], why=REMOVED),
    case("unsqueeze", {"X": floats(2), "AxesTensor": setting([0]), "AxesTensorList": [setting([1])]}).expect(
        lambda x, *_: x[None], why=REMOVED
    ),
    case("flatten_contiguous_range", {"X": floats(2, 3, 2, 2)}, start_axis=-3, stop_axis=2),
    case("flatten_contiguous_range", {"X": floats()}, start_axis=0, stop_axis=-1),
    case("flatten_contiguous_range", {"X": floats(2, 3)}, stop_axis=0).fails("must not come after"),
    case("flatten2", {"X": floats(2, 3, 2)}, axis=2),
    case("flatten2", {"X": floats(2, 3)}, axis=0),
    case("flatten2", {"X": floats()}, axis=0),
    case("flatten2", {"X": floats(2, 3)}, axis=3).fails("axis must be from 0 to 2"),
    case("flatten", {"X": floats(2, 3, 2)}, axis=2).expect(lambda x: x.reshape(6, 2), why=REMOVED),
    case("transpose2", {"X": floats(2, 3, 4)}, axis=[-1, 0, 1]),
    case("transpose2", {"X": floats(2, 3)}, axis=[0, 0]).fails("an order of 2 axes"),
    case("transpose", {"X": ints(2, 3)}, axis=[1, 0]),
    case("share_data", {"X": floats(2, 3)}),
    pir_program_case("share_data_", detach_then_read, x=floats(3)),
    pir_program_case("share_data_ and gradients", times_detached, x=floats(3)),
    pir_case("share_data_", ints(3)),
]


def random_reshape(rng, x, shape):
    new = rng.sample(shape, len(shape)) + [1] * rng.randint(0, 1)
    if len(new) > 1 and rng.random() < 0.5:
        new[:2] = [math.prod(new[:2])]
    new = [0 if [size] == shape[i : i + 1] and rng.random() < 0.5 else size for i, size in enumerate(new)]
    if new and rng.random() < 0.5:
        new[rng.randrange(len(new))] = -1
    slots, attrs = integer_list(rng, new, "shape", "Shape", "ShapeTensor")
    return case("reshape2", {"X": x} | slots, **{} if slots else attrs)


def random_reshaping_sample(rng):
    shape = random_shape(rng, 0)
    rank, x = len(shape), tensor(shape, rng.choice(DTYPES))
    ones = [signed(rng, axis, rank) for axis, size in enumerate(shape) if size == 1 and rng.random() < 0.7]
    added = [rng.randint(-rank - 1, rank) for _ in range(rng.randint(1, 2))]
    slots, attrs = integer_list(rng, added, "axes", "AxesTensor", "AxesTensorList")
    start, stop = sorted(rng.randrange(rank or 1) for _ in range(2))
    squeeze = case("squeeze2", {"X": x}, axes=rng.choice([ones, ones and setting(ones)]))
    return rng.choice(
        [
            random_reshape(rng, x, shape),
            squeeze if ones else squeeze.skip("unknown", why=RANK),
            case("unsqueeze2", {"X": x} | slots, **{} if slots else attrs),
            case("flatten_contiguous_range", {"X": x}, start_axis=signed(rng, start, rank), stop_axis=stop),
            case("flatten2", {"X": x}, axis=rng.randint(0, rank)),
            case("transpose2", {"X": x}, axis=[signed(rng, a, rank) for a in rng.sample(range(rank), rank)]),
        ]
    )


SAMPLES += [
    case("expand_v2", {"X": floats(3, 1)}, shape=[2, -1, 2]),
    case("expand_v2", {"X": bools()}, shape=[2]),
    case("expand_v2", {"X": floats(1, 2), "Shape": setting([3, -1])}),
    case("expand_v2", {"X": floats(2), "expand_shapes_tensor": [setting(3), setting([2])]}, shape=[-2, 2]),
    case("expand_v2", {"X": floats(2)}, shape=[3]).fails("cannot be expanded"),
    case("expand_v2", {"X": floats(2)}, shape=[-1, 2]).fails("cannot be expanded"),
    pir_case("expand", floats(1, 2), [0, 2]),
    case("expand_as_v2", {"X": floats(3, 1)}, target_shape=[2, 3, 2]),
    case("expand_as_v2", {"X": floats(1, 2), "Y": floats(3, 2)}, target_shape=[-1, 2]),
    case("expand_as_v2", {"X": floats(1), "Y": floats(3)}, target_shape=[4]),
    pir_case("expand_as", floats(1), floats(3), target_shape=[4]).skip(
        "paddle-3.0.0", why="Paddle 3.0 prefers the stale target_shape"
    ),
    case("tile", {"X": floats(2, 3)}, repeat_times=[2, 1, 2]),
    case("tile", {"X": ints(2, 3)}, repeat_times=[2]),
    case("tile", {"X": floats()}, repeat_times=setting([3])),
    case("tile", {"X": floats(2, 1), "RepeatTimes": setting([2, 3])}, repeat_times=[-1, -1]),
    case("tile", {"X": floats(2), "repeat_times_tensor": [setting(2), setting([2])]}, repeat_times=[-1, 2]),
    case("tile", {"X": floats(2)}, repeat_times=[-2]).fails("must not be negative"),
    pir_case("tile", floats(2, dtype="float16"), [2]),
    case("expand", {"X": floats(2, 3)}, expand_times=[2, 1]),
    case("expand", {"X": floats(2), "ExpandTimes": setting([2]), "expand_times_tensor": [setting([3])]}),
    case("broadcast_tensors", {"X": [floats(2, 1), floats(3), floats(1, 1, 1)]}, "Out:3"),
    case("broadcast_tensors", {"X": [floats(2), floats(3)]}, "Out:2").fails("do not broadcast"),
    case("meshgrid", {"X": [floats(2), floats(), floats(3)]}, "Out:3"),
    case("meshgrid", {"X": [ints(2), ints(3)]}, "Out:2"),
]


def random_broadcasting_sample(rng):
    dtype, whole = rng.choice(DTYPES), random_shape(rng)

    def narrower():
        return [rng.choice([size, 1]) for size in whole[rng.randint(0, len(whole)) :]]

    shape = narrower()
    x, added = tensor(shape, dtype), len(whole) - len(shape)
    wanted = whole[:added] + [rng.choice([size, -1]) for size in whole[added:]]
    expand = integer_list(rng, wanted, "shape", "Shape", "expand_shapes_tensor")
    tile = integer_list(rng, random_shape(rng, 1, 3, 2), "repeat_times", "RepeatTimes", "repeat_times_tensor")
    return rng.choice(
        [
            case("expand_v2", {"X": x} | expand[0], **expand[1]),
            case("tile", {"X": x} | tile[0], **tile[1]),
            case("expand_as_v2", {"X": x, "Y": tensor(whole, dtype)}, target_shape=wanted),
            case("broadcast_tensors", {"X": [x, tensor(narrower(), dtype), tensor(whole, dtype)]}, "Out:3"),
            case("meshgrid", {"X": [tensor(random_shape(rng, 0, 1), dtype) for _ in range(2)]}, "Out:2"),
        ]
    )


SAMPLES += [
    case("concat", {"X": [floats(2, 1), floats(2, 3)]}, axis=-1),
    case("concat", {"X": [floats(0, 2), floats(1, 2)]}),
    case("concat", {"X": [bools(2)]}),
    case("concat", {"X": [floats(2, 1), floats(2, 3)], "AxisTensor": setting([-1])}),
    case("concat", {"X": [floats(2, 1), floats(2, 3)]}).fails("shapes apart from axis 0 differ"),
    case("concat", {"X": [floats(2), ints(2)]}).fails("one dtype"),
    case("stack", {"X": [floats(2, 3), floats(2, 3)]}, axis=-2),
    case("stack", {"X": [ints(), ints()]}),
    case("stack", {"X": [floats(2), floats(3)]}).fails("shapes differ"),
    case("split", {"X": floats(2, 6)}, "Out:3", num=3, axis=1),
    case("split", {"X": floats(5, 2)}, "Out:3", sections=[1, -1, 0]),
    case("split", {"X": floats(4)}, "Out:2", sections=[1, 3], num=2),
    case("split", {"X": floats(2, 4)}, "Out:2", sections=[1, 3], axis=-1).expect(
        lambda x: (x[:, :1], x[:, 1:]), why="along a negative axis, Paddle reads the wrong elements"
    ),
    case("split", {"X": floats(2, 4), "AxisTensor": setting([1])}, "Out:2", num=2),
    case(
        "split",
        {"X": floats(4), "SectionsTensorList": [setting([-1]), setting(1)]},
        "Out:2",
        sections=[-1, -1],
    ),
    case("split", {"X": floats(4)}, "Out:2", num=2, axis=-1).fails("must not be negative"),
    case("split", {"X": floats(5)}, "Out:2", num=2).fails("does not split into 2 equal parts"),
    case("split", {"X": floats(5)}, "Out:2", sections=[1, 3]).fails("do not add up"),
    case("unbind", {"X": floats(3, 2)}, "Out:2", axis=-1),
    case("unstack", {"X": floats(3, 2)}, "Y:2", axis=1, num=2),
    case("unstack", {"X": floats(2)}, "Y:2", num=2),
    case("unstack", {"X": floats(3)}, "Y:2", num=2).fails("and num differ"),
    case("flip", {"X": floats(2, 3, 2)}, axis=[0, -2]),
    case("flip", {"X": floats(2)}, axis=[0, -1]).fails("listed once"),
    case("roll", {"X": floats(2, 3)}, shifts=[-4]),
    case("roll", {"X": floats(2, 3)}, shifts=[1, 1, 7], axis=[0, -1, 1]),
    case("roll", {"X": floats(2, 3), "ShiftsTensor": setting([1, -1], "int64")}, axis=[0, 1]),
    case("roll", {"X": floats(2, 3)}, shifts=[1, 2]).fails("expected 1 shifts"),
    pir_case("roll", bools(3), [1]),
    pir_case("roll", floats(2, 3), [setting(1, "int64"), 2], axis=[0, 1]),
]


def random_joining_sample(rng):
    dtype, shape = rng.choice(DTYPES), random_shape(rng, 1, 3)
    rank, x = len(shape), tensor(shape, dtype)
    index = rng.randrange(rank)
    axis, count = signed(rng, index, rank), rng.randint(1, 3)
    axis_slot = rng.choice([{}, {}, {"AxisTensor": setting([index])}])

    def sized(size):
        return tensor([*shape[:index], size, *shape[index + 1 :]], dtype)

    sizes = [rng.randint(1, 3) for _ in range(count)]
    given = [rng.choice([-1, sizes[0]]), *sizes[1:]]
    slots, attrs = integer_list(rng, given, "sections", members="SectionsTensorList")
    axes = [signed(rng, a, rank) for a in rng.sample(range(rank), rng.randint(0, rank))]
    shifts = integer_list(rng, [rng.randint(-5, 5) for _ in axes or [0]], "shifts", "ShiftsTensor")
    return rng.choice(
        [
            case("concat", {"X": list(map(sized, sizes))} | axis_slot, axis=axis),
            case("stack", {"X": [x] * count}, axis=rng.randint(-rank - 1, rank)),
            case("split", {"X": sized(sum(sizes))} | slots | axis_slot, f"Out:{count}", axis=axis, **attrs),
            case("split", {"X": sized(2 * count)} | axis_slot, f"Out:{count}", axis=index, num=count),
            case("unbind", {"X": x}, f"Out:{shape[index]}", axis=axis),
            case("unstack", {"X": x}, f"Y:{shape[index]}", axis=axis, num=shape[index]),
            case("flip", {"X": x}, axis=axes),
            case("roll", {"X": x} | shifts[0], axis=axes, **shifts[1]),
        ]
    )


END = 2**31 - 1
ANY_SIGN = "a step of unknown sign costs a few ops in each direction, so a second trip grows"
CROSSED = "Paddle 2.6 fails on bounds that cross at run time"
OLD = "Paddle 2.6 reads the old lists only from a file whose op versions say that it is old"
NEGATIVE_AXIS = "Paddle's kernel reads out of bounds for a negative axis"


def strided(x, starts, ends, strides, slots=None, **attrs):
    axes = attrs.pop("axes", [0])
    attrs = {"infer_flags": [-1 if slots else 1] * len(axes)} | attrs
    return case(
        "strided_slice",
        {"Input": x} | (slots or {}),
        axes=axes,
        starts=starts,
        ends=ends,
        strides=strides,
        **attrs,
    )


def set_value(x, starts, ends, steps, slots=None, axes=(0,), **attrs):
    return case(
        "set_value",
        {"Input": x} | (slots or {}),
        axes=list(axes),
        starts=starts,
        ends=ends,
        steps=steps,
        **attrs,
    )


def old_set_value(x, **listed):
    (values,) = listed.values()
    sample = set_value(x, [0], [1], [1], shape=[1], **listed)
    return sample.expect(lambda x: np.concatenate([np.array(values, x.dtype), x[1:]]), why=OLD)


def slice_of_known_axis(builder, x):
    return pd.slice(pd.stack([x, x * x, -x], axis=1), [-2], [-1], axes=[1], decrease_axis=[1])


def assign_then_read(builder, x, row):
    y = x * 2.0
    pd.set_value_(y, [0], [1], [1], axes=[1], values=[7.0])
    pd.set_value_with_tensor_(y, row, [1], [2], [1], axes=[0], decrease_axes=[0])
    return y * x


SAMPLES += [
    case("slice", {"Input": floats(3, 4)}, axes=[1, 0], starts=[-3, -9], ends=[END, -1], infer_flags=[1, 1]),
    case("slice", {"Input": floats(3, 4)}, axes=[0, 1], starts=[1, 2], ends=[2, 3], decrease_axis=[0, 1]),
    case("slice", {"Input": bools(2, 4)}, axes=[0, 1], starts=[1, 1], ends=[2, 3], infer_flags=[1, 1, 1]),
    case("slice", {"Input": ints(4)}, axes=[0], starts=[3], ends=[3]),
    case("slice", {"Input": floats(4)}, axes=[0], starts=[-1], ends=[0], decrease_axis=[0], infer_flags=[-1]),
    case(
        "slice",
        {"Input": floats(3, 2), "StartsTensorList": [setting(-1)], "EndsTensorList": [setting([0])]},
        axes=[0],
        decrease_axis=[0],
        infer_flags=[-1],
    ),
    case(
        "slice",
        {
            "Input": floats(5),
            "StartsTensor": setting([1]),
            "StartsTensorList": [setting([2])],
            "EndsTensor": setting([-1]),
        },
        axes=[0],
        infer_flags=[-1],
    ),
    case("slice", {"Input": floats(2, 4)}, axes=[-1], starts=[1], ends=[3]).expect(
        lambda x: x[:, 1:3], why=NEGATIVE_AXIS
    ),
    case("slice", {"Input": floats(4)}, axes=[0], starts=[0], ends=[2], decrease_axis=[0]).fails(
        "must have size 1"
    ),
    case("slice", {"Input": floats(4)}, axes=[0], starts=[0, 1], ends=[2]).fails("expected 1 starts"),
    pir_program_case("slice", slice_of_known_axis, x=floats(2)),
    pir_case("slice", ints(4), [3], [1], axes=[0]),
    pir_case("slice", ints(4), [3], [-3], axes=[0]).skip("unknown", why=CROSSED),
    pir_case("slice", floats(4), [-2], [2**63 - 1], axes=[0]),
    strided(floats(5, 4), [1, -1], [END, -1], [2, -1], axes=[0, 1]),
    strided(floats(5), [9], [-9], [-2]),
    strided(floats(5), [-9], [-1], [-1]),
    strided(floats(5, 2), [0, 1], [5, 2], [3, 1], axes=[0, 1], decrease_axis=[1]),
    strided(floats(5), [-1], [0], [1], decrease_axis=[0], infer_flags=[-1]),
    strided(floats(5), [], [], [-2], {"StartsTensor": setting([3]), "EndsTensor": setting([-1])}),
    strided(
        floats(5), [-1], [-1], [2], {"StartsTensorList": [setting(1)], "EndsTensorList": [setting([-1])]}
    ),
    strided(floats(5), [4], [-1], [], {"StridesTensor": setting([-2])}).skip("way_back", why=ANY_SIGN),
    strided(floats(5), [0], [-1], [-1], {"StridesTensorList": [setting([3])]}).skip("way_back", why=ANY_SIGN),
    strided(floats(5), [0], [3], [0]).fails("must not be 0"),
    pir_case("strided_slice", floats(5), [END], [-END], [-1], axes=[0]),
    pir_case("strided_slice", floats(5), [-2], [-9], [-2], axes=[0]),
    pir_case("strided_slice", ints(5), [3], [-1], [-1], axes=[0]).skip("unknown", why=CROSSED),
    set_value(floats(4, 3), [1], [END], [2], values=[1.5], shape=[1]),
    set_value(floats(4, 2), [3], [-1], [-2], values=[1.5, -2.0], shape=[2]),
    set_value(ints(3), [0], [1], [1], values=[2**60 + 1], shape=[], dtype="int64"),
    set_value(bools(3), [0], [2], [1], values=[True], shape=[1], dtype="bool"),
    set_value(floats(3, 4), [1], [2], [1], {"ValueTensor": floats(3)}, axes=[1], decrease_axes=[1]),
    set_value(floats(3, 2), [0], [2], [1], {"ValueTensor": floats(1, 2, 1, 1)}, none_axes=[1]),
    set_value(floats(4), [-2], [-9], [-1], {"ValueTensor": floats(3)}),
    set_value(
        floats(4, 2),
        [],
        [],
        [1],
        {"ValueTensor": floats(), "StartsTensorList": [setting(1)], "EndsTensorList": [setting([3])]},
    ),
    set_value(floats(4), [3], [-1], [], {"ValueTensor": floats(2), "StepsTensorList": [setting([-2])]}).skip(
        "way_back", why=ANY_SIGN
    ),
    set_value(floats(4), [0], [3], [1], {"ValueTensor": floats(2)}).fails("does not fit"),
    set_value(floats(4), [0], [3], [1], shape=[1]).fails("do not fill"),
    old_set_value(bools(2), bool_values=[1]),
    old_set_value(floats(2, dtype="float16"), fp16_values=[0.5]),
    old_set_value(floats(2), fp32_values=[0.1]),
    old_set_value(floats(2, dtype="float64"), fp64_values=[0.1]),
    old_set_value(ints(2, dtype="int32"), int32_values=[7]),
    old_set_value(ints(2), int64_values=[2**40]),
    pir_program_case("set_value_", assign_then_read, x=floats(2, 3), row=floats(3)),
    case("crop_tensor", {"X": floats(3, 4)}, shape=[2, -1], offsets=[0, 1]),
    case("crop_tensor", {"X": floats(3, 4), "Shape": setting([-1, 2]), "Offsets": setting([1, 1])}),
    case(
        "crop_tensor",
        {"X": floats(4), "ShapeTensor": [setting([2])], "OffsetsTensor": [setting([1])]},
        shape=[0],
    ),
    case("crop_tensor", {"X": floats(4)}, shape=[3], offsets=[2]).fails("is not within"),
]


def random_bounds(rng, size, step, is_legacy):
    """A start and an end that select something, and how many elements that is."""
    while True:
        start, end = (rng.choice([rng.randint(-size - 2, size + 2)] * 4 + [END, -END]) for _ in range(2))
        count = len(range(size)[start:end:step])
        if count and not (is_legacy and step < 0 and end < -size):
            return start, end, count
        if is_legacy and step < 0 and end == -1:
            return start, end, len(range(size)[max(start, -size) :: step])


def random_slicing_sample(rng):
    name = rng.choice(["slice", "strided_slice", "set_value"] * 3 + ["crop_tensor"])
    dtype, shape, is_legacy = rng.choice(DTYPES), random_shape(rng, 1, 3, 4), rng.random() < 0.7
    x = tensor(shape, dtype)
    if name == "crop_tensor":
        offsets = [rng.randrange(size) for size in shape]
        sizes = [rng.choice([-1, rng.randint(1, size - o)]) for size, o in zip(shape, offsets, strict=True)]
        return case(name, {"X": x}, shape=sizes, offsets=offsets)
    axes = sorted(rng.sample(range(len(shape)), rng.randint(1, len(shape))))
    steps = [1 if name == "slice" else rng.choice([1, 2, -1, -2, -3]) for _ in axes]
    drawn = [random_bounds(rng, shape[a], step, is_legacy) for a, step in zip(axes, steps, strict=True)]
    starts, ends, counts = map(list, zip(*drawn, strict=True))
    dropped = [axis for axis, count in zip(axes, counts, strict=True) if count == 1 and rng.random() < 0.5]
    part = [
        dict(zip(axes, counts, strict=True)).get(a, size) for a, size in enumerate(shape) if a not in dropped
    ]
    value = tensor([rng.choice([size, size, 1]) for size in part[rng.randint(0, 1) :]], dtype)
    if not is_legacy:
        bounds = [rng.choice([given, given, setting(given, "int64")]) for given in (starts, ends)]
        if name == "set_value":
            return pir_case(
                "set_value_with_tensor", x, value, *bounds, steps, axes=axes, decrease_axes=dropped
            )
        if name == "slice":
            return pir_case(name, x, *bounds, axes=axes, infer_flags=[-1] * len(axes), decrease_axis=dropped)
        return pir_case(name, x, *bounds, steps, axes=axes)
    slots, attrs = {"Input": x}, {"axes": axes}
    for attr, given in {"starts": starts, "ends": ends}.items():
        whole = None if name == "set_value" else f"{attr.capitalize()}Tensor"
        more_slots, more_attrs = integer_list(rng, given, attr, whole, f"{attr.capitalize()}TensorList")
        slots, attrs = slots | more_slots, attrs | more_attrs
    if name == "set_value":
        return case(
            name, slots | {"ValueTensor": value}, steps=steps, decrease_axes=dropped, dtype=dtype, **attrs
        )
    attrs |= {"infer_flags": [-1 if len(slots) > 1 else 1] * len(axes), "decrease_axis": dropped}
    return case(name, slots, **attrs | ({} if name == "slice" else {"strides": steps}))


NO_KERNEL = "Paddle 2.6 has no plain CPU kernel for pad2d"
MODES = ["constant", "reflect", "replicate", "circular"]

SAMPLES += [
    case("pad", {"X": floats(2, 3)}, paddings=[1, 0, 0, 2], pad_value=1.5),
    case("pad", {"X": ints(3)}, paddings=[1, 1], pad_value=-2.5),
    case("pad", {"X": floats(2)}, paddings=[1, 2], pad_value=floats(1)),
    case("pad", {"X": floats(2)}, paddings=[-1, 2]).fails("must not be negative"),
    case("pad", {"X": floats(2, 2)}, paddings=[1, 2]).fails("expected 4 paddings"),
    pir_case("pad", ints(2, dtype="int16"), 3.0, paddings=[1, 1]),
    pir_case("pad", floats(2, dtype="float64"), 0.1, paddings=[1, 1]),
    *(
        case("pad3d", {"X": floats(1, 2, 2, 2, 3)}, paddings=[2, 1, 0, 1, 1, 0], mode=mode, value=0.5)
        for mode in MODES
    ),
    case("pad3d", {"X": floats(1, 1, 2, 4, 2)}, paddings=[-1, 2, 1, -1, 0, 0], data_format="NDHWC"),
    case("pad3d", {"X": floats(1, 1, 1, 2, 2)}, paddings=[5, -1, 0, 0, 0, 0], mode="circular"),
    case("pad3d", {"X": floats(1, 1, 1, 2, 2), "Paddings": setting([1, 0, 0, 2, 1, 0])}, paddings=[]),
    case(
        "pad3d",
        {"X": floats(1, 1, 2, 3, 2), "Paddings": setting([2, 0, 0, 1, 0, 0])},
        mode="reflect",
        data_format="NDHWC",
    ),
    case("pad3d", {"X": floats(1, 1, 1, 1, 2)}, paddings=[2, 0, 0, 0, 0, 0], mode="reflect").fails("needs 3"),
    case("pad3d", {"X": floats(1, 1, 1, 1, 2)}, paddings=[0] * 6, mode="edge").fails("mode must be one of"),
    pir_case("pad3d", floats(1, 1, 1, 1, 2, dtype="float64"), [1, 0, 0, 1, 0, 0], pad_value=0.1),
    case("pad2d", {"X": floats(1, 2, 2, 3)}, paddings=[1, 0, 2, 1], pad_value=1.5).expect(
        lambda x: np.pad(x, [(0, 0), (0, 0), (1, 0), (2, 1)], constant_values=1.5), why=NO_KERNEL
    ),
    case(
        "pad2d", {"X": floats(1, 2, 3, 2)}, paddings=[0, 1, 2, 0], mode="reflect", data_format="NHWC"
    ).expect(lambda x: np.pad(x, [(0, 0), (0, 1), (2, 0), (0, 0)], "reflect"), why=NO_KERNEL),
    case("pad2d", {"X": floats(1, 1, 2, 2), "Paddings": setting([1, 2, 0, 3])}, mode="edge").expect(
        lambda x, _: np.pad(x, [(0, 0), (0, 0), (1, 2), (0, 3)], "edge"), why=NO_KERNEL
    ),
]


def random_padding_sample(rng):
    dtype, value = rng.choice(DTYPES[:-1]), round(rng.uniform(-3, 3), 1)
    if rng.random() < 0.3:
        shape = random_shape(rng)
        paddings = [rng.randint(0, 2) for _ in shape * 2]
        return case("pad", {"X": tensor(shape, dtype)}, paddings=paddings, pad_value=value)
    shape, mode, data_format = random_shape(rng, 5, 5), rng.choice(MODES), rng.choice(["NCDHW", "NDHWC"])
    sizes = [shape[data_format.index(letter)] for letter in "WWHHDD"]
    paddings = [rng.randint(-(size > 2), size - 1 if mode == "reflect" else 2) for size in sizes]
    slots, attrs = integer_list(rng, paddings, "paddings", "Paddings")
    return case(
        "pad3d", {"X": tensor(shape, dtype)} | slots, mode=mode, value=value, data_format=data_format, **attrs
    )


def zeroed(name, inputs, **attrs):
    """Paddle's `empty` holds anything, so only its shape and dtype can be compared."""
    empty = {"type": "empty", "inputs": inputs, "outputs": {"Out": ["e"]}, "attrs": attrs}
    zeros = {"type": "fill_zeros_like", "inputs": {"X": ["e"]}, "outputs": {"Out": ["y"]}}
    return program_case(
        name, repr({"ops": [empty, zeros], "fetch": ["y"]}), whole=setting([2, 3]), one=setting([4])
    )


SAMPLES += [
    case("reverse", {"X": floats(2, 3, 2)}, axis=[0, -2]),
    case("reverse", {"X": ints(2, 3)}, axis=setting([1])),
    case("reverse", {"X": floats(2)}, axis=[1]).fails("out of range"),
    zeroed("empty", {}, shape=[2, 0], dtype="int32"),
    zeroed("empty", {"ShapeTensorList": ["one", "one"]}, shape=[5]),
    zeroed("empty", {"ShapeTensor": ["whole"], "ShapeTensorList": ["one"]}),
    case("is_empty", {"X": floats(2, 3)}),
    case("is_empty", {"X": ints(2, 0)}),
]


def random_reversing_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(3)]
    axes = [axis - rng.choice([0, 3]) for axis in rng.sample(range(3), rng.randint(1, 3))]
    return case("reverse", {"X": floats(*shape)}, axis=axes)


SAMPLES += [
    case("crop", {"X": floats(3, 4)}, shape=[2, 2], offsets=[1, 2]),
    case("crop", {"X": floats(3, 4), "Y": floats(2, 3), "Offsets": setting([1, 0])}),
    pir_case("legacy_reshape", floats(2, 3, 2), [0, -1]),
]


def random_sample(rng):
    return rng.choice(
        [
            random_reshaping_sample,
            random_broadcasting_sample,
            random_joining_sample,
            random_slicing_sample,
            random_padding_sample,
            random_reversing_sample,
        ]
    )(rng)


def squeezed_batch(_, x):
    return pd.squeeze(pd.reshape(x, [-1, 1, 3]), [])


def written_rows(start, end):
    bounds = [setting([start], "int64")], [setting([end], "int64")], [1]
    return pir_case(
        "set_value_with_tensor",
        floats(5, 2),
        fixed(floats(2)),
        *bounds,
        axes=[0],
        decrease_axes=[],
        none_axes=[],
    )


SAMPLES += [
    pir_program_case("squeeze with no axes", squeezed_batch, x=floats(6)),
    *(written_rows(*bounds) for bounds in [(0, 2), (-2, 9), (-9, -1), (3, 3)]),
]
