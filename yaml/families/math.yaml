# Functions of one tensor, element by element.

pd_op.abs: {operands: x}
abs: {inputs: X, pir: pd_op.abs}

pd_op.acos: {operands: x}
acos: {inputs: X, pir: pd_op.acos}

pd_op.acosh: {operands: x}
acosh: {inputs: X, pir: pd_op.acosh}

pd_op.asin: {operands: x}
asin: {inputs: X, pir: pd_op.asin}

pd_op.asinh: {operands: x}
asinh: {inputs: X, pir: pd_op.asinh}

pd_op.atan: {operands: x}
atan: {inputs: X, pir: pd_op.atan}

pd_op.atanh: {operands: x}
atanh: {inputs: X, pir: pd_op.atanh}

pd_op.ceil: {operands: x}
ceil: {inputs: X, pir: pd_op.ceil}

pd_op.cos: {operands: x}
cos: {inputs: X, pir: pd_op.cos}

pd_op.cosh: {operands: x}
cosh: {inputs: X, pir: pd_op.cosh}

pd_op.digamma: {operands: x}
digamma:
  inputs: X
  pir: pd_op.digamma
  note: The pole at zero gives -inf, as in Paddle 3.3, where Paddle 2.6 gives NaN.

pd_op.erf: {operands: x}
erf: {inputs: X, pir: pd_op.erf}

pd_op.erfinv: {operands: x}
erfinv: {inputs: X, pir: pd_op.erfinv}

pd_op.exp: {operands: x}
exp: {inputs: X, pir: pd_op.exp}

pd_op.expm1: {operands: x}
expm1: {inputs: X, pir: pd_op.expm1}

pd_op.floor: {operands: x}
floor: {inputs: X, pir: pd_op.floor}

pd_op.lgamma: {operands: x}
lgamma: {inputs: X, pir: pd_op.lgamma}

pd_op.log: {operands: x}
log: {inputs: X, pir: pd_op.log}

pd_op.log10: {operands: x}
log10: {inputs: X, pir: pd_op.log10}

pd_op.log1p: {operands: x}
log1p: {inputs: X, pir: pd_op.log1p}

pd_op.log2: {operands: x}
log2: {inputs: X, pir: pd_op.log2}

pd_op.reciprocal: {operands: x}
reciprocal: {inputs: X, pir: pd_op.reciprocal}

pd_op.rsqrt: {operands: x}
rsqrt: {inputs: X, pir: pd_op.rsqrt}

pd_op.sign: {operands: x}
sign: {inputs: X, pir: pd_op.sign}

pd_op.sin: {operands: x}
sin: {inputs: X, pir: pd_op.sin}

pd_op.sinh: {operands: x}
sinh: {inputs: X, pir: pd_op.sinh}

pd_op.sqrt: {operands: x}
sqrt: {inputs: X, pir: pd_op.sqrt}

pd_op.square: {operands: x}
square: {inputs: X, pir: pd_op.square}

pd_op.tan: {operands: x}
tan: {inputs: X, pir: pd_op.tan}

pd_op.tanh: {operands: x}
tanh: {inputs: X, pir: pd_op.tanh}

pd_op.trunc:
  operands: input

trunc:
  inputs: X
  pir: pd_op.trunc
  names: {input: X}

pd_op.logit:
  operands: x
  attrs: {eps: [f64, 1.0e-6]}

logit:
  inputs: X
  attrs: {eps: [float, 1.0e-6]}
  pir: pd_op.logit

pd_op.polygamma:
  operands: x
  attrs: {n: i32}

polygamma:
  inputs: x
  outputs: out
  attrs: {n: int}
  pir: pd_op.polygamma

pd_op.pow:
  operands: x
  attrs: {y: [f32, 1.0]}

pow:
  inputs: X FactorTensor?
  attrs: {factor: [float, 1.0]}
  pir: pd_op.pow
  names: {y: factor}

pd_op.round:
  operands: x
  attrs: {decimals: [i32, 0]}
  note: Halves go to the even neighbour, as in Paddle 3.3. Paddle 3.0 takes them away from zero.

round:
  inputs: X
  pir: pd_op.round
  note: Halves go away from zero, so this becomes a trunc and not pd_op.round.
