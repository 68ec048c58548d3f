# Triangles and diagonals, and the linear algebra of square matrices.

pd_op.tril: &triangle
  operands: x
  attrs: {diagonal: [i32, 0]}
  linear: x

pd_op.triu:
  <<: *triangle
  linear: x

tril_triu:
  inputs: X
  attrs:
    diagonal: [int, 0]
    lower: [bool, false]
  pir: pd_op.tril

pd_op.diagonal: &along_diagonal
  operands: x
  attrs: {offset: [i32, 0], axis1: [i32, 0], axis2: [i32, 1]}
  linear: x

diagonal: &legacy_along_diagonal
  inputs: Input
  attrs:
    offset: [int, 0]
    axis1: [int, 0]
    axis2: [int, 1]
  pir: pd_op.diagonal
  names: {x: Input}

pd_op.trace:
  <<: *along_diagonal
  linear: x
  note: With axis1 after axis2 and an offset, Paddle 3.0 takes the opposite diagonal. This is Paddle 3.3's.

trace: {<<: *legacy_along_diagonal, pir: pd_op.trace}

pd_op.diag_embed:
  operands: input
  attrs: {offset: [i32, 0], dim1: [i32, -2], dim2: [i32, -1]}
  linear: input

diag_embed:
  inputs: Input
  attrs:
    offset: [int, 0]
    dim1: [int, -2]
    dim2: [int, -1]
  pir: pd_op.diag_embed

pd_op.diag:
  operands: x
  attrs: {offset: [i32, 0], padding_value: [f32, 0.0]}

diag_v2:
  inputs: X
  attrs:
    offset: [int, 0]
    padding_value: [float, 0.0]
  pir: pd_op.diag

pd_op.inverse:
  operands: x
  traits: holomorphic

inverse:
  inputs: Input
  outputs: Output
  pir: pd_op.inverse
  names: {x: Input, out: Output}

pd_op.solve:
  operands: x y
  note: A y shaped like x without its last axis is a batch of vectors. With unknown sizes, the declared shapes decide.
  traits: holomorphic

solve:
  inputs: X Y
  pir: pd_op.solve

pd_op.det:
  operands: x
  note: The gradient at a singular matrix needs a size that is known before the program runs, and at most 6.
  traits: holomorphic

determinant:
  inputs: Input
  pir: pd_op.det
  names: {x: Input}

pd_op.cholesky:
  operands: x
  attrs: {upper: [bool, false]}
  note: Only one triangle is read, and gets the whole gradient. Paddle's gradient op spreads it over both.

cholesky:
  inputs: X
  attrs:
    upper: [bool, false]
  pir: pd_op.cholesky
