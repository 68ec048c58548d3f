import numpy as np

from tests.sampling import case, fixed, floats, pir_case

ADD = "elementwise_add"
IN_PADDLE = [["relu", ADD], ["scale", ADD], ["tanh", ADD], ["gelu", ADD], [ADD, "relu"], [ADD, "scale"]]


def fused(functors, x, y, saved=True, **attrs):
    outputs = "Out IntermediateOut" if saved else "Out"
    attrs |= {"functor_list": functors, "save_intermediate_out": saved}
    return case("fused_elemwise_add_activation", {"X": x, "Y": y}, outputs, **attrs)


SAMPLES = [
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
    sample = fused(rng.choice(IN_PADDLE), x, y, rng.random() < 0.5, axis=axis, scale=rng.uniform(-2, 2))
    is_split = all(op.name != "pd_op.fused_elemwise_add_activation" for op in sample.model().as_pir().walk())
    return sample.skip("recorded", why="Paddle broadcasts this wrongly") if is_split else sample
