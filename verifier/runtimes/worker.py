"""Runs model files in Paddle or in another runtime. `Worker` starts this script in a Python that has it.

It imports nothing from pirtool, and runs on Python 3.8. Each line of input is a job. A file that a
runtime dislikes often ends in an abort or a segfault, so a job runs in a fork where there is one.
Elsewhere it runs in this process, which is started anew after a failure.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import json
import os
import shutil
import sys
import zipfile  # noqa: F401
import zlib  # noqa: F401 (Paddle 2.6.2 can crash in zlib unless it is loaded first)
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ANSWER = "pirtool answer: "
READY = "ready"


def _lod(feeds: dict[str, Any], name: str) -> list[list[int]]:
    return [feeds[key].tolist() for level in range(10) if (key := f"{name}.lod{level}") in feeds]


def _with_lod(paddle: Any, rows: Any, lod: list[list[int]]) -> Any:
    if not lod:
        return rows
    core = (getattr(paddle, "base", None) or paddle.fluid).core
    tensor = (getattr(core, "DenseTensor", None) or core.LoDTensor)()
    tensor.set(rows, core.CPUPlace())
    tensor.set_lod(lod)
    return tensor


def _executor(
    paddle: Any,
    model: Path,
    feeds: dict[str, Any],
    steps: int = 1,
    curves: int = 0,
    stored: Any = (),
    is_checkpoint: bool = False,
) -> Any:
    paddle.enable_static()
    needs_old_ir = model.suffix == ".pdmodel" and not paddle.__version__.startswith("2.")
    guard = paddle.pir_utils.OldIrGuard() if needs_old_ir else contextlib.nullcontext()
    with guard, paddle.static.scope_guard(scope := paddle.static.Scope()):
        executor = paddle.static.Executor(paddle.CPUPlace())
        if is_checkpoint:
            program, names, fetches = _checkpoint(paddle, model, executor, feeds)
        else:
            program, names, fetches = paddle.static.load_inference_model(str(model.with_suffix("")), executor)
        # A program that has no LoD takes the offsets as inputs of their own.
        lods = {name: [] if f"{name}.lod0" in names else _lod(feeds, name) for name in names}
        history = []
        for _ in range(steps):
            feed = {name: _with_lod(paddle, feeds[name], lods[name]) for name in names}
            # Paddle refuses to convert a result that has LoD, such as the boxes of an NMS, by itself.
            results = executor.run(program, feed=feed, fetch_list=fetches, return_numpy=False)
            history.append([np.array(result) for result in results])
        last = len(history[-1]) - curves
        outputs = history[-1][:last] + [np.stack(curve) for curve in list(zip(*history))[last:]]  # noqa: B905
        return outputs + [np.array(scope.find_var(name).get_tensor()) for name in stored]


def _checkpoint(paddle: Any, model: Path, executor: Any, feeds: dict[str, Any]) -> Any:
    """Load what `paddle.static.save` leaves, or a startup program, as a training script would."""
    parameters = model.with_suffix(".pdparams")
    if model.suffix == ".json":
        paddle.base.core.deserialize_pir_program(str(model), program := paddle.static.Program())
        ends = [op for op in program.global_block().ops if op.name() == "pd_op.fetch"]
        fetches = [op.operand_source(0) for op in ends]
        for op in ends:
            program.global_block().remove_op(op)
        names = [op.attrs()["name"] for op in program.global_block().ops if op.name() == "pd_op.data"]
    else:
        program = paddle.static.Program.parse_from_string(model.read_bytes())
        block = program.global_block()
        fetches, names = [op.input("X")[0] for op in block.ops if op.type == "fetch"], list(block.vars)
        for at in reversed([at for at, op in enumerate(block.ops) if op.type in ("feed", "fetch")]):
            block._remove_op(at)
        # Parsing forgets which variables are parameters. pirtool has read this pickle, and found only arrays.
        for name in np.load(parameters, allow_pickle=True) if parameters.exists() else ():
            if name in names:
                block.create_parameter(name=name, shape=block.var(name).shape, dtype=block.var(name).dtype)
    if parameters.exists():
        if model.suffix == ".json":  # here `load` counts on a startup program to have made the variables
            for value in (
                op.result(0) for op in program.global_block().ops if op.name() == "builtin.parameter"
            ):
                paddle.static.global_scope().var(value.name).get_tensor().set(np.zeros(1), paddle.CPUPlace())
        paddle.static.load(program, str(model.with_suffix("")), executor)
    return program, [name for name in names if name in feeds], fetches


def _predictor(paddle: Any, model: Path, *runs: dict[str, Any]) -> Any:
    predictor = paddle.inference.create_predictor(paddle.inference.Config(str(model), _weights(model)))
    for feeds in runs:
        for name in predictor.get_input_names():
            predictor.get_input_handle(name).copy_from_cpu(feeds[name])
            if lod := _lod(feeds, name):
                predictor.get_input_handle(name).set_lod(lod)
        predictor.run()
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


def _warm_predictor(paddle: Any, model: Path, feeds: dict[str, Any]) -> Any:
    """Run on other numbers first, as a server would have: it keeps some values from one run to the next."""
    others = {name: x[..., ::-1].copy() if x.dtype.kind == "f" and x.ndim else x for name, x in feeds.items()}
    return _predictor(paddle, model, others, feeds)


def _layer(paddle: Any, model: Path, feeds: dict[str, Any]) -> Any:
    paddle.disable_static()
    layer = paddle.jit.load(str(model.with_suffix("")))
    layer.eval()
    outputs = layer(*map(paddle.to_tensor, feeds.values()))
    return [output.numpy() for output in (outputs if isinstance(outputs, (list, tuple)) else [outputs])]


def _weights(model: Path) -> str:
    path = model.with_suffix(".pdiparams")
    return str(path) if path.exists() else ""


def _openvino(openvino: Any, model: Path, feeds: dict[str, Any]) -> Any:
    # On processors that have bfloat16, OpenVINO would otherwise compute in it.
    network = openvino.Core().compile_model(str(model), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    # It drops an input that nothing reads.
    given = {port: feeds[name] for port in network.inputs for name in port.get_names() & feeds.keys()}
    return network(given).to_tuple()


def _lite_files(model: Path, takes: Any) -> None:
    """Lite reads a program that has no weights only from a folder, under the name of Paddle 1."""
    if weights := _weights(model):
        takes.set_model_file(str(model))
        takes.set_param_file(weights)
    else:
        Path("bare").mkdir(exist_ok=True)
        shutil.copyfile(model, Path("bare", "__model__"))
        takes.set_model_dir("bare")


def _lite(lite: Any, model: Path, feeds: dict[str, Any]) -> Any:
    _lite_files(model, config := lite.CxxConfig())
    precisions = {"X86": ("FP32", "INT64"), "Host": ("FP32", "INT32", "INT64")}
    config.set_valid_places(
        [
            lite.Place(getattr(lite.TargetType, device), getattr(lite.PrecisionType, precision))
            for device, listed in precisions.items()
            for precision in listed
        ]
    )
    predictor = lite.create_paddle_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_by_name(name).from_numpy(np.ascontiguousarray(feeds[name]))
        if lod := _lod(feeds, name):
            predictor.get_input_by_name(name).set_lod(lod)
    predictor.run()
    return [predictor.get_output(at).numpy().copy() for at, _ in enumerate(predictor.get_output_names())]


def _lite_for_arm(lite: Any, model: Path, feeds: dict[str, Any]) -> Any:
    """Only converts, since the result runs on no other processor."""
    _lite_files(model, converter := lite.Opt())
    converter.set_valid_places("arm")
    converter.set_model_type("naive_buffer")
    converter.set_optimize_out("arm")
    converter.run()
    Path("arm.nb").unlink()
    return []


def _fastdeploy(fastdeploy: Any, model: Path, feeds: dict[str, Any]) -> Any:
    settings = fastdeploy.RuntimeOption()
    settings.use_paddle_infer_backend()
    settings.set_model_path(str(model), _weights(model))
    settings.set_cpu_thread_num(1)
    runtime = fastdeploy.Runtime(settings)
    names = [runtime.get_input_info(at).name for at in range(runtime.num_inputs())]
    return runtime.infer({name: feeds[name] for name in names})


def _paddle2onnx(paddle2onnx: Any, model: Path, feeds: dict[str, Any]) -> Any:
    converted = Path("converted.onnx")
    converted.unlink(missing_ok=True)  # or a failed export would pass for this job's
    # Its default optimiser would install packages into the user's Python.
    settings = {"opset_version": 16, "verbose": False, "optimize_tool": None}
    paddle2onnx.export(str(model), _weights(model), str(converted), **settings)
    session = importlib.import_module("onnxruntime").InferenceSession(str(converted))
    return session.run(None, {each.name: feeds[each.name] for each in session.get_inputs()})


_LOADERS: dict[str, Callable[..., Any]] = {
    "executor": _executor,
    "paddle": _predictor,
    "paddle-warm": _warm_predictor,
    "jit": _layer,
    "openvino": _openvino,
    "lite": _lite,
    "lite-arm": _lite_for_arm,
    "fastdeploy": _fastdeploy,
    "paddle2onnx": _paddle2onnx,
}


def _work(library: Any, job: dict[str, Any]) -> int:
    with open(job["log"], "w", encoding="utf-8", errors="replace") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        # Its watchdog is a thread in C, so it ends a runtime that hangs and holds the interpreter's lock.
        faulthandler.dump_traceback_later(job["seconds"], exit=True, file=log)
        try:
            with np.load(job["feeds"]) as stored:
                feeds = dict(stored)
            load = _LOADERS[job["loader"]]
            np.savez(job["outputs"], *load(library, Path(job["model"]), feeds, **job["settings"]))
        except Exception as error:
            Path(job["error"]).write_text(str(error).strip() or repr(error), "utf-8", "replace")
            return 1
        finally:
            faulthandler.cancel_dump_traceback_later()
    return 0


def _status(library: Any, job: dict[str, Any]) -> int:
    if not hasattr(os, "fork"):
        if failed := _work(library, job):
            os._exit(failed)  # there is no telling what state the runtime was left in
        return 0
    if (child := os.fork()) == 0:
        os._exit(_work(library, job))
    return os.waitpid(child, 0)[1]


def main(module: str, *others: str) -> None:
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")

    def answer(text: object) -> None:
        print(f"\n{ANSWER}{json.dumps(text)}", file=answers, flush=True)

    try:
        library, *_ = map(importlib.import_module, [module, *others])
    except Exception as error:
        return answer(str(error))
    if paddle := sys.modules.get("paddle"):
        paddle.disable_signal_handler()  # which can deadlock after a crash
    answer(READY)
    for line in sys.stdin:
        answer(_status(library, json.loads(line)))
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
