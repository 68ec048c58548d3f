"""NumPy and PyYAML, imported on first use. Most translations use neither, and each import would slow them."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["np", "numpy_function", "yaml"]


class _LazyModule:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        found = getattr(importlib.import_module(self._module), name)
        setattr(self, name, found)  # from now on as quick as a module's attribute
        return found


if TYPE_CHECKING:
    import numpy as np
    import yaml
else:
    np, yaml = _LazyModule("numpy"), _LazyModule("yaml")


def numpy_function(name: str) -> Callable[..., Any]:
    """Return a NumPy function without importing NumPy yet, for a table of kernels."""
    return lambda *operands: getattr(np, name)(*operands)
