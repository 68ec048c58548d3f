# Solving linear systems, and the LU factors that do it.

pd_op.triangular_solve:
  operands: x y
  attrs: &triangle {upper: [bool, true], transpose: [bool, false], unitriangular: [bool, false]}
  traits: holomorphic

triangular_solve:
  inputs: X Y
  attrs: *triangle
  pir: pd_op.triangular_solve

pd_op.cholesky_solve:
  operands: x y
  attrs: {upper: [bool, false]}

cholesky_solve:
  inputs: X Y
  attrs: {upper: [bool, false]}
  pir: pd_op.cholesky_solve

pd_op.lu:
  operands: x
  attrs: {pivot: [bool, true]}
  results: out pivots infos
  auxiliary: pivots infos
  note: As on Paddle's CPU, `pivot` must be true.
  traits: holomorphic

lu:
  inputs: X
  outputs: Out Pivots Infos
  attrs: {pivots: [bool, true]}
  refuse: pivots
  pir: pd_op.lu
  fixed: {pivot: true}
  names: {pivots: Pivots}

pd_op.lu_unpack:
  operands: x y
  attrs: &unpacking {unpack_ludata: [bool, true], unpack_pivots: [bool, true]}
  results: pmat l u
  domains: {"y": positive}
  traits: complex_gradient

lu_unpack:
  inputs: X Pivots
  outputs: Pmat L U
  attrs: *unpacking
  pir: pd_op.lu_unpack
  names: {"y": Pivots}

pd_op.lu_solve:
  operands: b lu pivots
  attrs: {trans: [str, "N"]}
  domains: {pivots: positive}

pd_op.lstsq:
  operands: x y rcond=f32
  attrs: {driver: [str, gels]}
  results: solution residuals rank singular_values
  auxiliary: rank
  note: For a batch in which a matrix lacks rank, the way back gives residuals where Paddle 3.3 gives none.

lstsq:
  inputs: X Y
  outputs: Solution Residuals? Rank SingularValues
  attrs: {rcond: [float, 0.0], driver: [string, gels]}
  tensor_attrs: rcond
  pir: pd_op.lstsq
