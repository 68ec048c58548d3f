"""Makes the models of `check_edits`, with their answers, in real Paddle: edit_worker.py FOLDER KIND..."""

import zlib  # noqa: F401, I001 (2.6.2 can crash in zlib unless it is loaded first)
import sys
from pathlib import Path

import numpy as np
import paddle
from paddle import nn

RNG = np.random.default_rng(0)


def network():
    """It has layers that behave otherwise in training, and each kind that a batch norm is folded into."""
    return nn.Sequential(
        *(nn.Conv2D(3, 8, 3, 2, 1), nn.BatchNorm2D(8), nn.ReLU(), nn.Dropout2D(0.25)),
        *(nn.Conv2D(8, 8, 3, 1, 1, groups=8, bias_attr=False), nn.BatchNorm2D(8), nn.Hardswish()),
        *(nn.Conv2DTranspose(8, 6, 2, 2), nn.BatchNorm2D(6), nn.ReLU()),
        *(nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Dropout(0.5, mode="downscale_in_infer")),
        *(nn.Linear(6, 12), nn.BatchNorm1D(12), nn.Tanh(), nn.Dropout(0.3), nn.Linear(12, 4)),
    )


def images(*shape):
    return RNG.standard_normal(shape).astype("float32")


def save_checkpoint(folder):
    paddle.enable_static()
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        trained = network()
        x, label = paddle.static.data("x", [-1, 3, 16, 16]), paddle.static.data("label", [-1, 1], "int64")
        paddle.optimizer.Adam(0.05).minimize(nn.functional.cross_entropy(trained(x), label))
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(startup)
    for _ in range(10):
        executor.run(main, {"x": images(8, 3, 16, 16), "label": RNG.integers(0, 4, (8, 1))})
    paddle.static.save(main, str(folder / "model"))
    scope = paddle.static.global_scope()
    state = {key: np.array(scope.find_var(x.name).get_tensor()) for key, x in trained.state_dict().items()}
    paddle.disable_static()
    served = network()
    served.set_state_dict(state)
    served.eval()
    x = images(2, 3, 16, 40)
    np.savez(folder / "inputs.npz", x=x)
    np.savez(folder / "expected.npz", served(paddle.to_tensor(x)).numpy())


def save_export(folder):
    """MobileNetV3, declared for one size. Its answers are at another, at its end and after its last block."""
    net = paddle.vision.models.mobilenet_v3_small(scale=0.5, num_classes=10)
    for norm in (layer for layer in net.sublayers() if isinstance(layer, nn.BatchNorm2D)):
        norm._momentum = 0.0  # so that one batch gives it statistics that keep the signal alive
        norm.bias.set_value(images(*norm.bias.shape) / 4)
    net(paddle.to_tensor(images(8, 3, 64, 64)))
    net.eval()
    x = images(2, 3, 64, 160)
    np.savez(folder / "inputs.npz", x=x)
    np.savez(folder / "expected.npz", net(paddle.to_tensor(x)).numpy())
    np.savez(folder / "features.npz", net.lastconv(net.blocks(net.conv(paddle.to_tensor(x)))).numpy())
    paddle.jit.save(net, str(folder / "model"), [paddle.static.InputSpec([1, 3, 64, 64], "float32", "x")])


if __name__ == "__main__":
    paddle.seed(0)
    for name in sys.argv[2:]:
        (place := Path(sys.argv[1], name)).mkdir(parents=True, exist_ok=True)
        {"checkpoint": save_checkpoint, "export": save_export}[name](place)
