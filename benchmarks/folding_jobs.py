"""Times models in turns, in the Python that has the runtime: folding_jobs.py RUNTIME INPUTS MODEL...

It saves the CPU seconds of each run as seconds.npy, one row for each turn, if the models agree.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

TURNS, WARM_UP = 40, 5

Run = Callable[[], Any]
Feeds = dict[str, Any]


def in_paddle(model: str, weights: str, feeds: Feeds) -> Run:
    from paddle import inference

    predictor = inference.create_predictor(inference.Config(model, weights))

    def run() -> Any:
        for name, array in feeds.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()

    return run


def in_openvino(model: str, weights: str, feeds: Feeds) -> Run:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer(feeds)[0]


def in_lite(model: str, weights: str, feeds: Feeds) -> Run:
    from paddlelite import lite

    config = lite.CxxConfig()
    config.set_model_file(model)
    config.set_param_file(weights)
    targets = (lite.TargetType.X86, lite.TargetType.Host)
    config.set_valid_places([lite.Place(target, lite.PrecisionType.FP32) for target in targets])
    predictor = lite.create_paddle_predictor(config)

    def run() -> Any:
        for position, name in enumerate(predictor.get_input_names()):
            predictor.get_input(position).from_numpy(feeds[name])
        predictor.run()
        return np.array(predictor.get_output(0).numpy())

    return run


def in_fastdeploy(model: str, weights: str, feeds: Feeds) -> Run:
    import fastdeploy

    option = fastdeploy.RuntimeOption()
    option.set_model_path(model, weights)
    option.use_paddle_infer_backend()
    option.set_cpu_thread_num(1)
    runtime = fastdeploy.Runtime(option)
    return lambda: runtime.infer(feeds)[0]


def in_paddle2onnx(model: str, weights: str, feeds: Feeds) -> Run:
    import onnxruntime
    import paddle2onnx

    paddle2onnx.export(model, weights, f"{model}.onnx", opset_version=16, verbose=False, optimize_tool=None)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(f"{model}.onnx", options)
    return lambda: session.run(None, feeds)[0]


def seconds(run: Run) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def main(runtime: str, inputs: str, *models: str) -> None:
    load, feeds = globals()[f"in_{runtime}"], dict(np.load(inputs))
    runs = [load(model, str(Path(model).with_suffix(".pdiparams")), feeds) for model in models]
    want = np.array(runs[0]())
    for run in runs:  # a time counts only for the right answer
        np.testing.assert_allclose(run(), want, 0, 1e-3 * np.abs(want).max())
    np.save("seconds.npy", [list(map(seconds, runs)) for _ in range(WARM_UP + TURNS)][WARM_UP:])


if __name__ == "__main__":
    main(*sys.argv[1:])
