"""Paddle's side of each benchmark. Run it with Paddle 3.3.1: paddle_jobs.py JOB MODEL_FOLDER OUT_FOLDER"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import paddle


def translate(model: Path, out: Path) -> None:
    desc = paddle.base.core.ProgramDesc((model / "model.pdmodel").read_bytes())
    paddle.base.core.serialize_pir_program(paddle.pir.translate_to_pir(desc), str(out / "model.json"))
    shutil.copyfile(model / "model.pdiparams", out / "model.pdiparams")


def runner(prefix: Path, model: Path) -> Any:
    executor = paddle.static.Executor(paddle.CPUPlace())
    program, _, fetches = paddle.static.load_inference_model(str(prefix), executor)
    feed = dict(np.load(model / "inputs.npz"))
    return lambda: executor.run(program, feed=feed, fetch_list=fetches)


def diff(model: Path, out: Path) -> None:
    translate(model, out)
    with paddle.pir_utils.OldIrGuard():
        before = runner(model / "model", model)()
    with paddle.static.scope_guard(paddle.static.Scope()):
        np.testing.assert_allclose(runner(out / "model", model)()[0], before[0], rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    paddle.enable_static()
    {"translate": translate, "diff": diff}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
