"""NumPy, imported on first use. Most translations never use it, and its import is a third of their time."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["np", "numpy_function"]


class _LazyNumpy:
    def __getattr__(self, name: str) -> Any:
        found = getattr(importlib.import_module("numpy"), name)
        setattr(self, name, found)  # from now on as quick as a module's attribute
        return found


if TYPE_CHECKING:
    import numpy as np
else:
    np = _LazyNumpy()


def numpy_function(name: str) -> Callable[..., Any]:
    """For a table of kernels, which is built on import."""
    return lambda *operands: getattr(np, name)(*operands)
