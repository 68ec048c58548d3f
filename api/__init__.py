"""Translate, differentiate and verify PaddlePaddle programs without Paddle.

The names in `__all__` are the public API. Everything in a sub-package is internal.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pirtool._checking import CheckReport, check
    from pirtool._comparing import diff
    from pirtool._editing import edit
    from pirtool._extending import extend, minimize
    from pirtool._gradients import Gradients, check_grad, clip_gradients, grad
    from pirtool._plugins import define_op, load_plugin, pd
    from pirtool._programs import Program, TensorSpec, load, optimize, save, translate
    from pirtool._running import run, train
    from pirtool.ops.core.errors import CheckError, InputError, PirtoolError, PirtoolWarning, UnsupportedError
    from pirtool.translator.backward.clipping import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue
    from pirtool.verifier.diff.result import DiffReport

# Imported on first use, so that `pirtool --version` and a translation do not pay for the rest.
_HOMES = {
    "_checking": "CheckReport check",
    "_comparing": "diff",
    "_editing": "edit",
    "_extending": "extend minimize",
    "_gradients": "Gradients check_grad clip_gradients grad",
    "_plugins": "define_op load_plugin pd",
    "_programs": "Program TensorSpec load optimize save translate",
    "_running": "run train",
    "ops.core.errors": "CheckError InputError PirtoolError PirtoolWarning UnsupportedError",
    "translator.backward.clipping": "ClipGradByGlobalNorm ClipGradByNorm ClipGradByValue",
    "verifier.diff.result": "DiffReport",
}

__all__ = [
    "CheckError",
    "CheckReport",
    "ClipGradByGlobalNorm",
    "ClipGradByNorm",
    "ClipGradByValue",
    "DiffReport",
    "Gradients",
    "InputError",
    "PirtoolError",
    "PirtoolWarning",
    "Program",
    "TensorSpec",
    "UnsupportedError",
    "check",
    "check_grad",
    "clip_gradients",
    "define_op",
    "diff",
    "edit",
    "extend",
    "grad",
    "load",
    "load_plugin",
    "minimize",
    "optimize",
    "pd",
    "run",
    "save",
    "train",
    "translate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"pirtool.{module}"), name)
        raise AttributeError(f"module 'pirtool' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
