"""Handlers of the legacy ops that mean something else in other releases than 2.6."""

from collections.abc import Callable
from typing import TypeAlias

from pirtool.translator.op_translator.legacy_op import LegacyOp

Handler: TypeAlias = Callable[[LegacyOp], object]
"""An op's translation for Paddle 2.6, on which that for another release can fall back."""
