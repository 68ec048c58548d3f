import numpy as np

from pirtool.ops.core.terms import pd
from tests.movement_samples import DTYPES, integer_list, random_shape, tensor
from tests.sampling import bools, case, floats, ints, pir_case, pir_program_case, setting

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


SAMPLES = [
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


def random_sample(rng):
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
