"""Kernels of the legacy ops that mean something else in other releases than 2.6."""

from collections.abc import Callable
from typing import TypeAlias

from pirtool.ops.running.legacy_call import Call, Outputs, Slot

Kernel: TypeAlias = Callable[[Call], Outputs | Slot]
"""An op's kernel for Paddle 2.6, on which that for another release can fall back."""
