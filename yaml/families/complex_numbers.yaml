# Making complex numbers, and taking them apart.

pd_op.complex:
  operands: real imag

complex:
  inputs: X Y
  pir: pd_op.complex
  names: {real: X, imag: "Y"}

pd_op.real: {operands: x}
real: {inputs: X, pir: pd_op.real}

pd_op.imag: {operands: x}
imag: {inputs: X, pir: pd_op.imag}

pd_op.conj: {operands: x}
conj: {inputs: X, pir: pd_op.conj}

pd_op.angle: {operands: x}
angle: {inputs: X, pir: pd_op.angle}

pd_op.as_complex: {operands: x}
as_complex: {inputs: X, pir: pd_op.as_complex}

pd_op.as_real: {operands: x}
as_real: {inputs: X, pir: pd_op.as_real}
