"""Records what Paddle 2.6.2's three clip classes make of a small network's gradients.

    $(python -m tools.paddles 2.6.2) tools/record_clipping.py

tests/translator/test_clipping.py builds the same network: sum((tanh(x w1 + b1) w2)^2).
"""

import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
import importlib
import itertools
import zipfile  # noqa: F401
from pathlib import Path
from typing import Any

import numpy as np

ANSWERS = Path(__file__).parent.parent / "fixtures" / "answers" / "clipping.npz"
SHAPES = {"x": (5, 3), "w1": (3, 4), "b1": (4,), "w2": (4, 2)}
CLIPS = {
    "value": ("ClipGradByValue", 0.5),
    "range": ("ClipGradByValue", 1.0, -0.25),
    "norm": ("ClipGradByNorm", 5.0),
    "global": ("ClipGradByGlobalNorm", 2.0),
    "loose": ("ClipGradByGlobalNorm", 1000.0),
}


def clipped(paddle: Any, arrays: dict[str, Any], clip: Any, exempt: str) -> dict[str, Any]:
    static, dtype = paddle.static, arrays["x"].dtype.name
    main = static.Program()
    with static.program_guard(main, static.Program()):
        x = static.data("x", SHAPES["x"], dtype)
        w1, b1, w2 = (
            static.create_parameter(SHAPES[n], dtype, attr=paddle.ParamAttr(n, need_clip=n != exempt))
            for n in ("w1", "b1", "w2")
        )
        loss = paddle.sum(paddle.square(paddle.matmul(paddle.tanh(paddle.matmul(x, w1) + b1), w2)))
        pairs = clip(static.append_backward(loss))
    scope = static.Scope()
    for parameter, _ in pairs:
        scope.var(parameter.name).get_tensor().set(arrays[parameter.name], paddle.CPUPlace())
    gradients = static.Executor(paddle.CPUPlace()).run(
        main, {"x": arrays["x"]}, [gradient for _, gradient in pairs], scope=scope
    )
    return {parameter.name: array for (parameter, _), array in zip(pairs, gradients, strict=True)}


def main() -> None:
    paddle = importlib.import_module("paddle")
    paddle.enable_static()
    rng = np.random.RandomState(0)
    point = {name: rng.uniform(-1, 1, shape).astype("float32") for name, shape in SHAPES.items()}
    answers = dict(point)
    for label, dtype, exempt in itertools.product(CLIPS, ("float32", "float64"), ("none", "w1")):
        if (label, dtype) == ("norm", "float64"):
            continue  # Paddle has no such kernel
        kind, *limits = CLIPS[label]
        arrays = {name: array.astype(dtype) for name, array in point.items()}
        found = clipped(paddle, arrays, getattr(paddle.nn, kind)(*limits), exempt)
        answers |= {f"{label}.{dtype}.{exempt}.{name}": array for name, array in found.items()}
    np.savez_compressed(ANSWERS, **answers)


if __name__ == "__main__":
    main()
