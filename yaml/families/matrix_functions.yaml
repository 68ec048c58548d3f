# Powers, ranks and determinants of matrices, chains of products, and limits on a weight's norm.

pd_op.matrix_power:
  operands: x
  attrs: {"n": i32}

matrix_power:
  inputs: X
  attrs: {"n": int}
  pir: pd_op.matrix_power

pd_op.matrix_rank:
  operands: x
  attrs: {tol: [f32, 0.0], use_default_tol: [bool, true], hermitian: [bool, false]}

matrix_rank:
  inputs: X TolTensor?
  attrs: {tol: [float, 0.0], use_default_tol: [bool, true], hermitian: [bool, false]}
  pir: pd_op.matrix_rank
  one_way: true

pd_op.matrix_rank_tol:
  operands: x atol_tensor
  attrs: {use_default_tol: [bool, true], hermitian: [bool, false]}
  domains: {atol_tensor: positive}

pd_op.matrix_rank_atol_rtol:
  operands: x atol rtol?
  attrs: {hermitian: [bool, false]}
  domains: {atol: positive, rtol: positive}

pd_op.slogdet:
  operands: x
  note: Paddle takes the logarithm of the determinant, which can overflow where pirtool's sum does not.
  traits: complex_gradient

slogdeterminant:
  inputs: Input
  pir: pd_op.slogdet
  names: {x: Input}

pd_op.slogdet_v2:
  operands: x
  results: sign logdet

pd_op.multi_dot: {operands: x*}
multi_dot: {inputs: X*, pir: pd_op.multi_dot}

pd_op.baddbmm:
  operands: input x y
  attrs: {beta: [f32, 1.0], alpha: [f32, 1.0]}

pd_op.renorm:
  operands: x
  attrs: {p: f32, axis: i32, max_norm: f32}

renorm:
  inputs: X
  attrs: {p: float, axis: int, max_norm: float}
  pir: pd_op.renorm

pd_op.spectral_norm:
  operands: weight u v
  attrs: {dim: [i32, 0], power_iters: [i32, 1], eps: [f32, 1.0e-12]}

spectral_norm:
  inputs: Weight U V
  attrs: {dim: [int, 0], power_iters: [int, 1], eps: [float, 1.0e-12]}
  pir: pd_op.spectral_norm
