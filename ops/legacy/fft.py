"""Fourier transforms, and cutting a signal into frames."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import settings
from pirtool.ops.running.legacy_call import Call, legacy_kernel


@legacy_kernel("fft_c2c", "fft_r2c", "fft_c2r", "frame", "overlap_add")
def same_names(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"), **settings(op))


@legacy_kernel("stft")
def stft(op: Call) -> Term:
    return pd.stft(op.input("X"), op.input("Window"), **settings(op))
