import numpy as np

from tests.sampling import case, fixed, floats, pir_case

ADD = "elementwise_add"
IN_PADDLE = [["relu", ADD], ["scale", ADD], ["tanh", ADD], ["gelu", ADD], [ADD, "relu"], [ADD, "scale"]]


def fused(functors, x, y, saved=True, **attrs):
    outputs = "Out IntermediateOut" if saved else "Out"
    attrs |= {"functor_list": functors, "save_intermediate_out": saved}
    return case("fused_elemwise_add_activation", {"X": x, "Y": y}, outputs, **attrs)


def gradient(functors, x, y, out, slots="X Out", outputs="X@GRAD Y@GRAD", dtype="float32", **attrs):
    """The gradient op, with those of its optional inputs that `slots` lists. The others are shapes."""
    shapes = {
        "X": x,
        "Y": y,
        "Out": out,
        "IntermediateOut": y if functors[0] == ADD else out,
        "Out@GRAD": out,
    }
    inputs = {
        slot: floats(*shape, dtype=dtype)
        for slot, shape in shapes.items()
        if slot in ("Y", "Out@GRAD", *slots.split())
    }
    attrs = {"save_intermediate_out": "IntermediateOut" in slots} | attrs
    names = [f"{name}_grad" for name in functors]
    return case("fused_elemwise_add_activation_grad", inputs, outputs, functor_list=names, **attrs)


def gelu_slope(x):
    inner = np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))
    return (1 + inner + x * (1 - inner**2) * np.sqrt(2 / np.pi) * (1 + 0.134145 * x**2)).astype(x.dtype) / 2


BIASED = (2, 3), (3,), (2, 3)
SAVED, ALL_THREE = "X Out IntermediateOut", "X@GRAD Y@GRAD IntermediateOut@GRAD"
WRONG = "Paddle's gradients are wrong here"

SAMPLES = [
    *(gradient(functors, (2, 3, 2), (3,), (2, 3, 2), SAVED, axis=1, scale=0.3) for functors in IN_PADDLE),
    gradient(["relu", ADD], *BIASED, "Out"),
    gradient(["tanh", ADD], (3,), (2, 3), (2, 3), dtype="float64"),
    gradient([ADD, "scale"], (2, 3), (2, 3), (2, 3), "Out", "Y@GRAD", scale=-2.0),
    gradient(["relu", ADD], *BIASED, SAVED, ALL_THREE),
    gradient([ADD, "relu"], *BIASED, SAVED, ALL_THREE),
    gradient([ADD, "relu"], *BIASED).expect(lambda x, y, out, g: (g, g.sum(0) * (y > 0)), why=WRONG),
    gradient(["gelu", ADD], *BIASED, outputs="X@GRAD").expect(
        lambda x, y, out, g: g * gelu_slope(x + y), why=WRONG
    ),
    gradient(["tanh", ADD], *BIASED, "X", "X@GRAD").expect(
        lambda x, y, g: g * (1 - np.tanh(x + y) ** 2), why=WRONG
    ),
    gradient([ADD, "relu"], *BIASED, "IntermediateOut", save_intermediate_out=False).fails(
        "the shapes of the sum and of its gradient"
    ),
    gradient([ADD, "relu"], (2, 3), (2, 3), (2, 3), "IntermediateOut", save_intermediate_out=False).expect(
        lambda y, activated, g: (g * (activated > 0), g), why="Paddle's own pass makes this, and mixes it up"
    ),
    gradient(["gelu", ADD], *BIASED, "Out").fails("needs X, or a saved IntermediateOut"),
    *(fused(functors, floats(2, 3, 2), floats(3), axis=1, scale=0.3) for functors in IN_PADDLE),
    fused(["relu", ADD], floats(2, 3), floats(2, 3), saved=False),
    fused([ADD, "relu"], floats(3), floats(2, 3)),
    fused(["scale", ADD], floats(2, 3, dtype="float64"), floats(1, dtype="float64"), saved=False),
    fused(["scale", ADD], floats(2, 3), floats(3), scale=2.0, bias=1.0),
    fused(["tanh", ADD], fixed(floats(4, 3)), fixed(floats(3, 1)), axis=1),
    fused([ADD, "tanh"], floats(2, 3), floats(3)).expect(
        lambda x, y: (x + np.tanh(y), np.tanh(y)), why="Paddle's fusion pass makes this op, but has no kernel"
    ),
    fused(["sigmoid", ADD], floats(3), floats(3), saved=False).expect(
        lambda x, y: 1 / (1 + np.exp(-x - y)), why="Paddle has no kernel"
    ),
    fused(["relu", ADD], floats(2, 3, 4), fixed(floats(2, 1, 4)), saved=False).expect(
        lambda x, y: np.maximum(x + y, 0), why="Paddle broadcasts this wrongly"
    ),
    fused(["relu", "tanh"], floats(2), floats(2)).fails("functor_list must be"),
    fused(["relu", ADD], floats(2, 3), floats(2)).fails("do not broadcast"),
    pir_case("fused_elemwise_add_activation", floats(2, 3), floats(2), functor_list=[ADD, "relu"], axis=0),
]


def random_sample(rng):
    large = [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
    start = rng.randrange(len(large))
    axis = rng.choice([-1, start])
    run = large[start:] if axis == -1 else large[start : rng.randint(start + 1, len(large))]
    shapes = [large, [1 if rng.random() < 0.25 else size for size in run]]
    rng.shuffle(shapes)
    dtype = rng.choice(["float32", "float64"])
    x, y = (fixed(floats(*shape, dtype=dtype)) for shape in shapes)
    if rng.random() < 0.7:
        has_x = shapes[0] is not large or rng.random() < 0.5
        functors = rng.choice(IN_PADDLE)
        slots = "X " * has_x + "Out" + " IntermediateOut" * (functors[0] == "gelu" or rng.random() < 0.6)
        sample = gradient(functors, *shapes, large, slots, dtype=dtype, axis=axis, scale=rng.uniform(-2, 2))
    else:
        sample = fused(rng.choice(IN_PADDLE), x, y, rng.random() < 0.5, axis=axis, scale=rng.uniform(-2, 2))
    is_split = all("fused" not in op.name for op in sample.model().as_pir().walk())
    return sample.skip("recorded", why="Paddle computes this wrongly") if is_split else sample
