# Bessel and gamma functions, and functions of the bits of a number.

pd_op.i0: {operands: x, traits: pointwise}
i0: {inputs: x, outputs: out, pir: pd_op.i0}

pd_op.i0e: {operands: x, traits: pointwise}
i0e: {inputs: x, outputs: out, pir: pd_op.i0e}

pd_op.i1: {operands: x, traits: pointwise}
i1: {inputs: x, outputs: out, pir: pd_op.i1}

pd_op.i1e: {operands: x, traits: pointwise}
i1e: {inputs: x, outputs: out, pir: pd_op.i1e}

pd_op.gammaln: {operands: x, traits: pointwise}

pd_op.gammaincc:
  operands: x y
  domains: {x: positive, "y": positive}
  note: The gradient and the way back use a quadrature of 257 points for each element.
  traits: pointwise

pd_op.nextafter: {operands: x y, traits: pointwise}
nextafter: {inputs: x y, outputs: out, pir: pd_op.nextafter}

pd_op.copysign:
  operands: x y
  note: On the way back, a NaN in y counts as positive.
  traits: pointwise

pd_op.bitwise_left_shift: &shift
  operands: x y
  attrs: {is_arithmetic: [bool, true]}
  traits: pointwise

pd_op.bitwise_right_shift:
  <<: *shift
  traits: pointwise
