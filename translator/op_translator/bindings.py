"""What a legacy variable stands for while its program is translated."""

from dataclasses import dataclass
from typing import TypeAlias

from pirtool.ops.notation.terms import Term
from pirtool.translator.ir.core import Value


@dataclass(frozen=True, eq=False, repr=False)
class XShape:
    """The extra output of `reshape2` and its kin, which only records its input's shape."""

    of: Term


@dataclass(frozen=True, eq=False, repr=False)
class Missing:
    """A variable with no value, and why. No reason means that the fault is already reported."""

    reason: str | None


Binding: TypeAlias = Value | XShape | Missing | None
"""None hides an outer variable behind one of the same name that is not set yet."""


class AlreadyReported(Exception):
    """An op reads the output of one that failed."""
