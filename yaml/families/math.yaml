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
  signed_zeros: x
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
  signed_zeros: x
  lod: x
  traits: pointwise holomorphic
reciprocal: {inputs: X, pir: pd_op.reciprocal}

pd_op.rsqrt:
  operands: x
  signed_zeros: x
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
  signed_zeros: x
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
  signed_zeros: "y"
  note: On the way back, a NaN in y counts as positive.
  traits: pointwise

pd_op.bitwise_left_shift: &shift
  operands: x y
  attrs: {is_arithmetic: [bool, true]}
  traits: pointwise

pd_op.bitwise_right_shift: {<<: *shift, traits: pointwise reads_bits}

# Small functions from Paddle 1.x that later releases still run.

minus:
  inputs: X Y
  pir: pd_op.subtract
  one_way: true

pd_op.l1_norm: {operands: x}
l1_norm: {inputs: X, pir: pd_op.l1_norm}

fsp: {inputs: X Y, traits: shared_formula}

pd_op.add_position_encoding:
  operands: x
  attrs: {alpha: [f32, 1.0], beta: [f32, 1.0]}
  traits: reads_lod

add_position_encoding:
  inputs: X
  attrs: {alpha: [float, 1.0], beta: [float, 1.0]}
  pir: pd_op.add_position_encoding
  traits: reads_lod

pd_op.dequantize_log: {operands: x dict}
dequantize_log: {inputs: X Dict, pir: pd_op.dequantize_log}

pd_op.lookup_table_dequant:
  operands: w ids
  attrs: {padding_idx: [i64, -1]}
  domains: {ids: {kind: index, into: w, axis: 0, ignored: padding_idx}}

lookup_table_dequant:
  inputs: W Ids
  attrs: {padding_idx: [long, -1]}
  pir: pd_op.lookup_table_dequant

# Arithmetic on two or more tensors, element by element.

pd_op.add:
  operands: x y
  known_elements: kernel
  lod: x
  traits: commutative pointwise keeps_sign
  linear: x y

elementwise_add:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.add

grad_add:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.add
  one_way: true

pd_op.subtract:
  operands: x y
  known_elements: kernel
  lod: x
  traits: pointwise
  linear: x y

elementwise_sub:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.subtract

pd_op.multiply:
  operands: x y
  known_elements: kernel
  lod: x
  traits: commutative pointwise bilinear keeps_sign holomorphic

elementwise_mul:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.multiply

pd_op.divide:
  operands: x y
  signed_zeros: "y"
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise holomorphic

elementwise_div:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.divide

pd_op.floor_divide:
  operands: x y
  signed_zeros: "y"
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise keeps_sign

elementwise_floordiv:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.floor_divide

pd_op.remainder:
  operands: x y
  known_elements: rule
  domains: {y: positive}
  lod: x
  traits: pointwise keeps_sign

elementwise_mod:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.remainder

pd_op.elementwise_pow:
  operands: x y
  signed_zeros: x
  domains: {y: positive}
  lod: x
  traits: pointwise holomorphic

elementwise_pow:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.elementwise_pow

pd_op.maximum:
  operands: x y
  known_elements: rule
  lod: x
  traits: pointwise compares keeps_sign

elementwise_max:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.maximum
  note: Given a NaN, Paddle 2.6 returns one of the operands and Paddle 3.3 returns NaN. Translation keeps the source's result where it can see a NaN arrive.

pd_op.minimum:
  operands: x y
  known_elements: rule
  lod: x
  traits: pointwise compares keeps_sign

elementwise_min:
  inputs: X Y
  attrs: {axis: [int, -1]}
  pir: pd_op.minimum
  note: Given a NaN, Paddle 2.6 returns one of the operands and Paddle 3.3 returns NaN. Translation keeps the source's result where it can see a NaN arrive.

pd_op.fmax:
  operands: x y
  lod: x
  traits: pointwise

elementwise_fmax:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.fmax

pd_op.fmin:
  operands: x y
  lod: x
  traits: pointwise

elementwise_fmin:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.fmin

pd_op.heaviside:
  operands: x y
  lod: x
  traits: pointwise

elementwise_heaviside:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  pir: pd_op.heaviside
  note: As in Paddle 2.6, the operands are swapped when X has the lower rank.

pd_op.atan2:
  operands: x y
  signed_zeros: x y
  lod: x
  traits: pointwise

atan2:
  inputs: X1 X2
  pir: pd_op.atan2
  names: {x: X1, y: X2}

pd_op.lerp:
  operands: x y weight
  lod: x
  traits: pointwise

lerp:
  inputs: X Y Weight
  pir: pd_op.lerp

pd_op.add_n:
  operands: inputs*
  linear: inputs

sum:
  inputs: X*
  pir: pd_op.add_n
  note: Sparse rows cannot be summed. Translation passes over an empty input only if it is declared so.
  names: {inputs: X}

pd_op.where:
  operands: condition x y
  traits: pointwise
  linear: x y

where:
  inputs: Condition X Y
  pir: pd_op.where

pd_op.clip:
  operands: x min=f32 max=f32
  domains: {min: any, max: any}
  lod: x
  traits: pointwise

clip:
  inputs: X Min? Max?
  attrs:
    min: [float, -3.4028234663852886e+38]
    max: [float, 3.4028234663852886e+38]
  pir: pd_op.clip
  names: {min: [Min, min], max: [Max, max]}

# Making complex numbers, and taking them apart.

pd_op.complex:
  operands: real imag
  signed_zeros: real imag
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
