"""Has Paddle 2.6 differentiate programs and run the results. tools/backward_sweep.py starts it.

It imports nothing from pirtool. Each folder under the one it is given is a job, done in a process of its
own, since Paddle may crash on it. A job holds `forward.pdmodel`, `feeds.npz` and `ends.json`, and gets
`N.pdmodel`, `N.feeds.npz`, `N.answers.npz` and `N.json` for each order N that Paddle can do.
"""

import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
import contextlib
import importlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

import numpy as np

TIMEOUT_SECONDS = 60


def _forward_program(paddle: Any, job: Path) -> Any:
    """Without feed and fetch ops, and with the shapes that Paddle's backward pass wants declared."""
    program = paddle.static.Program.parse_from_string((job / "forward.pdmodel").read_bytes())
    block = program.global_block()
    for index, op in reversed(list(enumerate(block.ops))):
        if op.type in ("feed", "fetch"):
            block._remove_op(index)
    for op in block.ops:
        with contextlib.suppress(Exception):
            op.desc.check_attrs()
            op.desc.infer_var_type(block.desc)
            op.desc.infer_shape(block.desc)
    return program


def _differentiate(paddle: Any, job: Path) -> None:
    program, ends = _forward_program(paddle, job), json.loads((job / "ends.json").read_text())
    block, feeds, rng = program.global_block(), dict(np.load(job / "feeds.npz")), np.random.RandomState(0)
    targets, sources = ends["of"], ends["wrt"]
    for name, variable in block.vars.items():
        variable.stop_gradient = name in feeds and name not in sources
    for order in range(1, ends["order"] + 1):
        cotangents = {name: f"cotangent{order}.{index}" for index, name in enumerate(targets)}
        for name, (shape, dtype) in targets.items():
            feeds[cotangents[name]] = np.asarray(rng.uniform(-2, 2, shape), dtype)
            block.create_var(name=cotangents[name], shape=block.var(name).shape, dtype=dtype)
        first_new = len(block.ops)
        found = paddle.static.gradients(
            *([block.var(name) for name in names] for names in (targets, sources, cotangents.values()))
        )
        added = block.ops[first_new:]
        read = {name for op in added for name in op.input_arg_names}
        cotangents = {target: name for target, name in cotangents.items() if name in read}
        gradients = {source: made.name for source, made in zip(sources, found, strict=False) if made}
        if not gradients:
            (job / "no gradient").touch()
            return
        copies = {name: array.copy() for name, array in feeds.items()}
        executor = paddle.static.Executor(paddle.CPUPlace())
        answers = executor.run(program.clone(), feed=copies, fetch_list=list(gradients.values()))
        if any(answer is None for answer in answers):
            raise ValueError("Paddle leaves a gradient unset")

        (job / f"{order}.pdmodel").write_bytes(program.desc.serialize_to_string())
        np.savez(job / f"{order}.feeds.npz", **feeds)
        np.savez(job / f"{order}.answers.npz", *answers)
        (job / f"{order}.json").write_text(json.dumps({"cotangents": cotangents, "gradients": gradients}))
        if not all(paddle.base.core.has_grad_op_maker(op.type) for op in added):
            return
        targets = {name: (feeds[s].shape, feeds[s].dtype.name) for s, name in gradients.items()}
        sources = [*sources, *cotangents.values()]


def main() -> None:
    paddle = importlib.import_module("paddle")
    paddle.enable_static()
    for job in sorted(Path(sys.argv[1]).iterdir()):
        if (child := os.fork()) == 0:
            paddle.disable_signal_handler()  # which can deadlock after a crash
            signal.alarm(TIMEOUT_SECONDS)
            try:
                _differentiate(paddle, job)
            except Exception as error:
                lines = str(error).strip().splitlines() or [repr(error)]
                (job / "error").write_text(next((n for n in reversed(lines) if "Error" in n), lines[0]))
            os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    main()
