"""Making complex numbers, and taking them apart. ops/autodiff/complex_rules.py defines their gradient."""

import math

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, complex_dtype, real_dtype
from pirtool.ops.definitions.registry import gradient, infer, kernel
from pirtool.ops.notation.algebra import cast, zeros_like
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import broadcast, expect_complex, expect_inexact, expect_part, same_dtype


@infer("complex")
def infer_complex(real: TensorType, imag: TensorType) -> TensorType:
    expect_part(real, "the real part")
    return TensorType(complex_dtype(same_dtype(real, imag)), broadcast(real.shape, imag.shape))


@kernel("complex")
def from_parts(real: Array, imag: Array) -> Array:
    # Not `real + 1j * imag`, which makes a NaN of the real part beside an infinite one.
    out = np.empty(np.broadcast_shapes(real.shape, imag.shape), complex_dtype(real.dtype.name))
    out.real, out.imag = real, imag
    return out


@gradient("complex")
def complex_grad(g: Term, out: Term, real: Term, imag: Term) -> Gradients:
    return Broadcast(pd.real(g)), Broadcast(pd.imag(g))


@infer("real", "imag")
def infer_part(x: TensorType) -> TensorType:
    expect_complex(x)
    return x.with_dtype(real_dtype(x.dtype))


kernel("real")(lambda x: x.real)
kernel("imag")(lambda x: x.imag)
gradient("real")(lambda g, out, x: (pd.complex(g, zeros_like(g)),))
gradient("imag")(lambda g, out, x: (pd.complex(zeros_like(g), g),))

infer("conj")(lambda x: x)
kernel("conj")(lambda x: np.conj(x) if x.dtype.kind == "c" else x)
gradient("conj")(lambda g, out, x: (conjugated(g),))


@infer("angle")
def infer_angle(x: TensorType) -> TensorType:
    expect_inexact(x)
    return x.with_dtype(real_dtype(x.dtype))


@kernel("angle")
def angle(x: Array) -> Array:
    if x.dtype.kind == "c":
        return np.asarray(np.angle(x))
    return np.where(np.isnan(x), x, (x < 0) * x.dtype.type(math.pi))  # so -0.0 has the angle 0


@gradient("angle")
def angle_grad(g: Term, out: Term, x: Term) -> Gradients:
    if x.is_float:
        return (None,)
    real, imag = pd.real(x), pd.imag(x)
    squared = real * real + imag * imag
    share = g / (squared + cast(pd.logical_not(squared), g.dtype))
    return (pd.complex(-(imag * share), real * share),)


@infer("as_complex")
def infer_as_complex(x: TensorType) -> TensorType:
    expect_part(x)
    require(x.rank and x.shape[-1] in (2, None), f"the last dimension must be 2, found {x}")
    return TensorType(complex_dtype(x.dtype), x.shape[:-1])


@infer("as_real")
def infer_as_real(x: TensorType) -> TensorType:
    return infer_part(x).with_shape((*x.shape, 2))


kernel("as_complex")(lambda x: from_parts(x[..., 0], x[..., 1]))
kernel("as_real")(lambda x: np.stack([x.real, x.imag], -1))
gradient("as_complex")(lambda g, out, x: (pd.as_real(g),))
gradient("as_real")(lambda g, out, x: (pd.as_complex(g),))
