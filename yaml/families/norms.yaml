# Norms, and scaling by them. Where a norm is zero, its gradient is taken to be zero.

pd_op.p_norm:
  operands: x
  attrs:
    porder: [f32, 2.0]
    axis: [i32, -1]
    epsilon: [f32, 1.0e-12]
    keepdim: [bool, false]
    asvector: [bool, false]
  note: epsilon only guards the division in Paddle's gradient op. The exact gradient needs none.

p_norm:
  inputs: X
  attrs:
    porder: [float, 2.0]
    axis: [int, -1]
    epsilon: [float, 1.0e-12]
    keepdim: [bool, false]
    asvector: [bool, false]
  pir: pd_op.p_norm

pd_op.frobenius_norm:
  operands: x axis=ints
  attrs: {keep_dim: [bool, false], reduce_all: [bool, false]}
  domains: {axis: axis}

frobenius_norm:
  inputs: X
  attrs:
    dim: [ints, [0]]
    keep_dim: [bool, false]
    reduce_all: [bool, false]
    in_dtype: [dtype, -1]
    out_dtype: [dtype, -1]
  ignore: in_dtype out_dtype
  tensor_attrs: dim
  pir: pd_op.frobenius_norm
  names: {axis: dim}

pd_op.dist:
  operands: x y
  attrs: {p: [f32, 2.0]}

dist:
  inputs: X Y
  attrs:
    p: [float, 2.0]
  pir: pd_op.dist

pd_op.squared_l2_norm:
  operands: x

squared_l2_norm:
  inputs: X
  pir: pd_op.squared_l2_norm

pd_op.norm:
  operands: x
  attrs: {axis: i32, epsilon: [f32, 1.0e-10], is_test: [bool, false]}
  results: out norm

norm:
  inputs: X
  outputs: Out Norm?
  attrs:
    axis: int
    epsilon: [float, 1.0e-10]
    is_test: [bool, false]
  pir: pd_op.norm

pd_op.clip_by_norm:
  operands: x
  attrs: {max_norm: f32}
  note: pirtool runs it in any float dtype. Paddle runs it on the CPU in float32 only.

clip_by_norm:
  inputs: X
  attrs:
    max_norm: float
  pir: pd_op.clip_by_norm
