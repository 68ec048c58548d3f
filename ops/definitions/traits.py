"""Traits: what is true of an op, stated in its entry in yaml/ so that no other code needs a list of ops.

tests/ops/test_traits.py holds each one against the op's samples.
"""

from typing import NamedTuple


class Traits(NamedTuple):
    random: bool = False
    """It draws random numbers, so it is never merged with another op or folded."""
    effect: bool = False
    """It matters even when its results are unused."""
    collective: bool = False
    """It exchanges data with other processes. pirtool runs it as a group of one, where it changes nothing."""
    constant: bool = False
    """Its attributes spell out its result. A legacy op may take its shape or its value from a tensor."""
    primitive: bool = False
    """Its composite only serves older releases of Paddle, so `decompose` keeps it."""
    has_test_mode: bool = False
    """It may draw or learn in training. With `is_test` it draws nothing, and changes no operand."""

    pointwise: bool = False
    """Each element of the result follows from the same element of each broadcast operand."""
    moves_elements: bool = False
    """The results hold only numbers that the first operand holds, perhaps cast, or a sequence's padding."""
    reshapes: bool = False
    """Given a first operand that already has the result's type, it returns that."""
    reduces: bool = False
    """It sums, multiplies or picks along axes of its first operand, and reads no other tensor."""
    compares: bool = False
    """It only compares elements or picks among them, so a wider integer dtype gives the same."""
    reads_bits: bool = False
    """Its result depends on how many bits the dtype has, beyond wrapping around, so it is never widened."""
    commutative: bool = False
    """Its two operands can be swapped."""
    bilinear: bool = False
    """It is linear in each of its first two operands."""

    keeps_sign: bool = False
    """Its result is not negative if no operand is."""
    makes_nan: bool = False
    """It gives NaN for some finite operands."""
    may_select_nothing: bool = False
    """The data decides the size of its result, which may be 0."""
    free_choice: bool = False
    """The signs or the order of its results are the implementation's choice."""
    reads_lod: bool = False
    """It reads the LoD of its operands, and says itself which LoD its results have."""

    detaches: bool = False
    """It hands its operand on, and stops the gradient."""
    rounds: bool = False
    """Its first result moves in whole steps, and its gradient passes straight through them."""
    holomorphic: bool = False
    """Its gradient rule, written for real numbers, holds for complex ones once it is conjugated."""
    complex_gradient: bool = False
    """Its gradient rule holds for complex numbers as it is written, as that of every linear op does."""

    shared_formula: bool = False
    """Of a legacy op: its kernel and its translation share code, so only recorded answers can check that."""


def parse_traits(text: str) -> Traits:
    """Return the traits that an entry lists. A misspelt one raises `TypeError`."""
    return Traits(**dict.fromkeys(text.split(), True))
