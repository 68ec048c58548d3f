"""One side of the warm runs, in the Python that has it: warm_jobs.py RUNNER MODEL_FOLDER PIR_FOLDER

Each time a line comes in, it prints the seconds of a few runs in a row. It saves the output beside the PIR.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

RUNS_IN_A_TURN = 5


def in_openvino(model: Path, pir: Path, feeds: dict[str, Any]) -> Callable[[], Any]:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = (
        openvino.Core().compile_model(str(model / "model.pdmodel"), "CPU", settings).create_infer_request()
    )
    return lambda: request.infer(feeds)[0]


def in_paddle(model: Path, pir: Path, feeds: dict[str, Any]) -> Callable[[], Any]:
    from paddle import inference

    config = inference.Config(str(pir / "model.json"), str(pir / "model.pdiparams"))
    config.enable_mkldnn()
    config.set_cpu_math_library_num_threads(os.cpu_count())
    predictor = inference.create_predictor(config)

    def run() -> Any:
        for name, array in feeds.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()

    return run


def in_pirtool(model: Path, pir: Path, feeds: dict[str, Any]) -> Callable[[], Any]:
    import pirtool

    program = pirtool.load(pir / "model.json")
    return lambda: next(iter(pirtool.run(program, feeds).values()))


def main(runner: str, model: Path, pir: Path) -> None:
    prepare = {"openvino": in_openvino, "paddle": in_paddle, "pirtool": in_pirtool}[runner]
    run = prepare(model, pir, dict(np.load(model / "inputs.npz")))
    np.save(pir / f"{runner}.npy", run())
    for _ in sys.stdin:
        seconds = []
        for _ in range(RUNS_IN_A_TURN):
            start = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - start)
        print(*seconds, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
