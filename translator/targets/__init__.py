"""What will load a file: one module for each runtime, with what it supports and the rewrites it needs."""

import importlib

from pirtool.ops.core.errors import InputError, suggestion
from pirtool.translator.formats import releases
from pirtool.translator.targets.target import Target

# Each has a `TARGET`, and is imported only when it is asked for.
_MODULES = {
    "2.6": "paddle2",
    "openvino": "openvino",
    "lite": "lite",
    "fastdeploy": "fastdeploy",
    "paddle2onnx": "paddle2onnx",
}


def target_names() -> list[str]:
    return [*releases.release_names(), *_MODULES]


def runtime_names() -> list[str]:
    """The targets that are no release of Paddle."""
    return [name for name in _MODULES if not name[0].isdigit()]


def target_named(name: str) -> Target:
    """A release's last number does not count: `3.3.1` means `3.3`."""
    short = ".".join(str(name).lower().split(".")[:2])
    if short in releases.release_names():
        from pirtool.translator.targets.paddle3 import paddle3

        return paddle3(short)
    if short not in _MODULES:
        names = target_names()
        raise InputError(
            f"unknown target '{name}'{suggestion(short, names)}; expected one of {', '.join(names)}"
        )
    target: Target = importlib.import_module(f"{__name__}.{_MODULES[short]}").TARGET
    return target
