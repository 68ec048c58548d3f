"""Runs model files in real Paddle. `StockPaddle` starts this script in a Python that has Paddle.

It imports nothing from pirtool. Each line of input is a job; each job runs in a process of its
own, since a file that Paddle dislikes often ends in a segfault.
"""

import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
import contextlib
import importlib
import json
import os
import signal
import sys
import zipfile  # noqa: F401
from typing import Any

import numpy as np

ANSWER = "pirtool answer: "
TIMEOUT_SECONDS = 300


def _executor(paddle: Any, model: str, feeds: dict[str, Any]) -> Any:
    paddle.enable_static()
    needs_old_ir = model.endswith(".pdmodel") and not paddle.__version__.startswith("2.")
    with paddle.pir_utils.OldIrGuard() if needs_old_ir else contextlib.nullcontext():
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, names, fetches = paddle.static.load_inference_model(os.path.splitext(model)[0], executor)
        feed = {name: feeds[name] for name in names}
        # Paddle refuses to convert a result that has LoD, such as the boxes of an NMS, by itself.
        results = executor.run(program, feed=feed, fetch_list=fetches, return_numpy=False)
        return [np.array(result) for result in results]


def _predictor(paddle: Any, model: str, feeds: dict[str, Any]) -> Any:
    config = paddle.inference.Config(model, os.path.splitext(model)[0] + ".pdiparams")
    config.disable_mkldnn()
    predictor = paddle.inference.create_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(feeds[name])
    predictor.run()
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


def _layer(paddle: Any, model: str, feeds: dict[str, Any]) -> Any:
    layer = paddle.jit.load(os.path.splitext(model)[0])
    layer.eval()
    outputs = layer(*map(paddle.to_tensor, feeds.values()))
    return [output.numpy() for output in (outputs if isinstance(outputs, (list, tuple)) else [outputs])]


def _work(paddle: Any, job: dict[str, str]) -> None:
    paddle.disable_signal_handler()  # which can deadlock after a crash
    signal.alarm(TIMEOUT_SECONDS)
    try:
        run = {"executor": _executor, "predictor": _predictor, "jit": _layer}[job["loader"]]
        np.savez(job["outputs"], *run(paddle, job["model"], dict(np.load(job["feeds"]))))
    except Exception as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        telling = [line for line in lines if "Error" in line or line.startswith("(")]
        with open(job["error"], "w") as file:
            file.write(" ".join(telling[-2:] or lines[-1:] or [repr(error)])[:600])


def main() -> None:
    paddle = importlib.import_module("paddle")
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            _work(paddle, json.loads(line))
            os._exit(0)
        print(f"\n{ANSWER}{os.waitpid(child, 0)[1]}", flush=True)


if __name__ == "__main__":
    main()
