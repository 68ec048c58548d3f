# Functions of one tensor, element by element.

pd_op.abs:
  operands: x
  lod: x
  traits: pointwise complex_gradient
abs: {inputs: X, pir: pd_op.abs}

pd_op.acos:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
acos: {inputs: X, pir: pd_op.acos}

pd_op.acosh:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
acosh: {inputs: X, pir: pd_op.acosh}

pd_op.asin:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
asin: {inputs: X, pir: pd_op.asin}

pd_op.asinh:
  operands: x
  lod: x
  traits: pointwise holomorphic
asinh: {inputs: X, pir: pd_op.asinh}

pd_op.atan:
  operands: x
  lod: x
  traits: pointwise holomorphic
atan: {inputs: X, pir: pd_op.atan}

pd_op.atanh:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
atanh: {inputs: X, pir: pd_op.atanh}

pd_op.ceil:
  operands: x
  lod: x
  traits: pointwise
ceil: {inputs: X, pir: pd_op.ceil}

pd_op.cos:
  operands: x
  lod: x
  traits: pointwise holomorphic
cos: {inputs: X, pir: pd_op.cos}

pd_op.cosh:
  operands: x
  lod: x
  traits: pointwise holomorphic
cosh: {inputs: X, pir: pd_op.cosh}

pd_op.digamma:
  operands: x
  lod: x
  traits: pointwise makes_nan
digamma:
  inputs: X
  pir: pd_op.digamma
  note: The pole at zero gives -inf, as in Paddle 3.3, where Paddle 2.6 gives NaN.

pd_op.erf:
  operands: x
  lod: x
  traits: pointwise
erf: {inputs: X, pir: pd_op.erf}

pd_op.erfinv:
  operands: x
  lod: x
  traits: pointwise makes_nan
erfinv: {inputs: X, pir: pd_op.erfinv}

pd_op.exp:
  operands: x
  lod: x
  traits: pointwise holomorphic
exp: {inputs: X, pir: pd_op.exp}

pd_op.expm1:
  operands: x
  lod: x
  traits: pointwise holomorphic
expm1: {inputs: X, pir: pd_op.expm1}

pd_op.floor:
  operands: x
  lod: x
  traits: pointwise
floor: {inputs: X, pir: pd_op.floor}

pd_op.lgamma:
  operands: x
  lod: x
  traits: pointwise
lgamma: {inputs: X, pir: pd_op.lgamma}

pd_op.log:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
log: {inputs: X, pir: pd_op.log}

pd_op.log10:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
log10: {inputs: X, pir: pd_op.log10}

pd_op.log1p:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
log1p: {inputs: X, pir: pd_op.log1p}

pd_op.log2:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
log2: {inputs: X, pir: pd_op.log2}

pd_op.reciprocal:
  operands: x
  lod: x
  traits: pointwise holomorphic
reciprocal: {inputs: X, pir: pd_op.reciprocal}

pd_op.rsqrt:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
rsqrt: {inputs: X, pir: pd_op.rsqrt}

pd_op.sign:
  operands: x
  lod: x
  traits: pointwise complex_gradient
sign: {inputs: X, pir: pd_op.sign}

pd_op.sin:
  operands: x
  lod: x
  traits: pointwise holomorphic
sin: {inputs: X, pir: pd_op.sin}

pd_op.sinh:
  operands: x
  lod: x
  traits: pointwise holomorphic
sinh: {inputs: X, pir: pd_op.sinh}

pd_op.sqrt:
  operands: x
  lod: x
  traits: pointwise makes_nan holomorphic
sqrt: {inputs: X, pir: pd_op.sqrt}

pd_op.square:
  operands: x
  lod: x
  traits: pointwise holomorphic
square: {inputs: X, pir: pd_op.square}

pd_op.tan:
  operands: x
  lod: x
  traits: pointwise holomorphic
tan: {inputs: X, pir: pd_op.tan}

pd_op.tanh:
  operands: x
  lod: x
  traits: pointwise holomorphic
tanh: {inputs: X, pir: pd_op.tanh}

pd_op.trunc:
  operands: input
  lod: input
  traits: pointwise

trunc:
  inputs: X
  pir: pd_op.trunc
  names: {input: X}

pd_op.logit:
  operands: x
  attrs: {eps: [f64, 1.0e-6]}
  lod: x
  traits: pointwise makes_nan

logit:
  inputs: X
  attrs: {eps: [float, 1.0e-6]}
  pir: pd_op.logit

pd_op.polygamma:
  operands: x
  attrs: {n: i32}
  lod: x
  traits: pointwise

polygamma:
  inputs: x
  outputs: out
  attrs: {n: int}
  pir: pd_op.polygamma

pd_op.pow:
  operands: x
  attrs: {y: [f32, 1.0]}
  lod: x
  traits: pointwise holomorphic

pow:
  inputs: X FactorTensor?
  attrs: {factor: [float, 1.0]}
  pir: pd_op.pow
  names: {y: factor}

pd_op.round:
  operands: x
  attrs: {decimals: [i32, 0]}
  lod: x
  note: Halves go to the even neighbour, as in Paddle 3.3. Paddle 3.0 takes them away from zero.
  traits: pointwise primitive

round:
  inputs: X
  pir: pd_op.round
  note: Halves go away from zero, so this becomes a trunc and not pd_op.round.
