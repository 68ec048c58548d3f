"""Runs `.pdmodel` files in Paddle 1.8, or under Paddle 3's old IR. tools/release_sweep.py starts it.

Each line of input names a folder with the model, `feeds.npz`, and the slots and attributes that it
relies on. The outputs go to `outputs.npz`, unless Paddle lacks one of those or fails.
"""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import paddle

IS_PADDLE_1 = paddle.__version__.startswith("1.")


def declared_names(type):
    framework = paddle.fluid.framework if IS_PADDLE_1 else paddle.base.framework
    proto = framework.OpProtoHolder.instance().get_op_proto(type)
    return {each.name for each in [*proto.inputs, *proto.outputs, *proto.attrs]}


def loaded(folder):
    if not IS_PADDLE_1:
        executor = paddle.static.Executor(paddle.CPUPlace())
        return executor, *paddle.static.load_inference_model(str(folder / "model"), executor)
    executor = paddle.fluid.Executor(paddle.fluid.CPUPlace())
    weights = "model.pdiparams" if (folder / "model.pdiparams").exists() else None
    return executor, *paddle.fluid.io.load_inference_model(str(folder), executor, "model.pdmodel", weights)


def fed(feeds, name):
    """A ragged feed has its offsets beside it."""
    levels = [feeds[key].tolist() for key in sorted(feeds) if key.startswith(f"{name}.lod")]
    if not levels:
        return feeds[name]
    tensor = paddle.fluid.core.LoDTensor() if IS_PADDLE_1 else paddle.base.core.DenseTensor()
    tensor.set(feeds[name], paddle.fluid.CPUPlace() if IS_PADDLE_1 else paddle.CPUPlace())
    tensor.set_lod(levels)
    return tensor


def run(folder):
    for type, names in json.loads((folder / "uses.json").read_text()).items():
        if not declared_names(type).issuperset(names):
            return
    with contextlib.nullcontext() if IS_PADDLE_1 else paddle.pir_utils.OldIrGuard():
        executor, program, names, fetches = loaded(folder)
        feeds = np.load(folder / "feeds.npz")
        results = executor.run(
            program, {name: fed(feeds, name) for name in names}, fetches, return_numpy=False
        )
        np.savez(folder / "outputs.npz", *map(np.array, results))


if __name__ == "__main__":
    if not IS_PADDLE_1:
        paddle.enable_static()
    for line in sys.stdin:
        if (child := os.fork()) == 0:  # Paddle may crash
            signal.alarm(10)
            try:
                run(Path(line.strip()))
            except Exception as error:
                print(error, file=sys.stderr, flush=True)
            os._exit(0)
        os.waitpid(child, 0)
        print("done", flush=True)
