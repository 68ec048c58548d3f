# Making complex numbers, and taking them apart.

pd_op.complex:
  operands: real imag
  traits: pointwise complex_gradient

complex:
  inputs: X Y
  pir: pd_op.complex
  names: {real: X, imag: "Y"}

pd_op.real: {operands: x, traits: pointwise complex_gradient}
real: {inputs: X, pir: pd_op.real}

pd_op.imag: {operands: x, traits: pointwise complex_gradient}
imag: {inputs: X, pir: pd_op.imag}

pd_op.conj: {operands: x, traits: pointwise complex_gradient}
conj: {inputs: X, pir: pd_op.conj}

pd_op.angle: {operands: x, traits: pointwise complex_gradient}
angle: {inputs: X, pir: pd_op.angle}

pd_op.as_complex: {operands: x, traits: complex_gradient}
as_complex: {inputs: X, pir: pd_op.as_complex}

pd_op.as_real: {operands: x, traits: complex_gradient}
as_real: {inputs: X, pir: pd_op.as_real}
