"""Has Paddle itself write the checkpoints in fixtures/training/. Run it with 2.6.2, and with 3.3.1.

    save_training.py FOLDER

Each is saved after two steps. `final.npz` has what three more steps on `batch.npz` leave, and `losses.npy`
their losses.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn, static

IS_PIR = paddle.__version__.startswith("3")
RANDOM = np.random.RandomState(0)
BATCH = {"x": RANDOM.randn(6, 4).astype("float32"), "t": RANDOM.randn(6, 2).astype("float32")}
ROWS = {"ids": np.array([[3, 0], [3, 2]]), "t": BATCH["t"][:2]}


def start(*shape: int) -> Any:
    return nn.initializer.Assign(np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype("float32"))


def dense(x: Any) -> Any:
    hidden = nn.Linear(4, 3, start(4, 3), bias_attr=False)(x)
    return nn.Linear(3, 2, start(3, 2))(paddle.tanh(nn.BatchNorm1D(3)(hidden)))


def sparse(ids: Any) -> Any:
    return nn.Embedding(6, 2, sparse=True, padding_idx=2, weight_attr=start(6, 2))(ids).sum(1)


def reversed_gradient(x: Any) -> Any:
    hidden = nn.Linear(4, 2, start(4, 2))(x)
    return static.nn.static_pylayer(paddle.tanh, [hidden], lambda gradient: gradient * -0.5)


def adam(**settings: Any) -> Callable[[], Any]:
    return lambda: paddle.optimizer.Adam(0.05, grad_clip=nn.ClipGradByGlobalNorm(0.5), **settings)


def save(
    folder: Path, network: Callable[[Any], Any], optimizer: Callable[[], Any], batch: dict[str, Any]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    main, startup, executor = static.Program(), static.Program(), static.Executor()
    with static.program_guard(main, startup), paddle.utils.unique_name.guard():
        x, target = (static.data(name, [-1, *a.shape[1:]], a.dtype.name) for name, a in batch.items())
        loss = ((network(x) - target) ** 2).mean()
        optimizer().minimize(loss)
    if not IS_PIR:
        for op in (op for program in (main, startup) for block in program.blocks for op in block.ops):
            op.desc.remove_attr("op_callstack")  # it names the files of this machine
    with static.scope_guard(static.Scope()):
        executor.run(startup)
        for _ in range(2):
            executor.run(main, batch)
        static.save(main, str(folder / "ckpt"))
        np.save(folder / "losses.npy", [executor.run(main, batch, [loss])[0] for _ in range(3)])
        names = [
            name
            for suffix in (".pdparams", ".pdopt")
            for name in np.load(folder / f"ckpt{suffix}", allow_pickle=True)
        ]
        final = {name: np.array(static.global_scope().find_var(name).get_tensor()) for name in names}
    np.savez(folder / "final.npz", **final)
    np.savez(folder / "batch.npz", **batch)
    if IS_PIR:
        (folder / "print.txt").write_text(str(main))
        paddle.base.core.serialize_pir_program(startup, str(folder / "startup.json"))
    else:
        (folder / "startup.pdmodel").write_bytes(startup.desc.serialize_to_string())


if __name__ == "__main__":
    paddle.enable_static()
    root = Path(sys.argv[1])
    save(root / ("adam_pir" if IS_PIR else "adam_legacy"), dense, adam(), BATCH)
    if not IS_PIR:
        save(root / "sparse_adam", sparse, adam(), ROWS)
        save(root / "lazy_adam", sparse, adam(lazy_mode=True), ROWS)
        save(root / "pylayer", reversed_gradient, lambda: paddle.optimizer.Momentum(0.1), BATCH)
