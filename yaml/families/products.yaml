# Products of matrices and vectors.

pd_op.matmul:
  operands: x y
  attrs: {transpose_x: [bool, false], transpose_y: [bool, false]}
  lod: x
  traits: bilinear holomorphic

matmul_v2:
  inputs: X Y
  attrs:
    trans_x: [bool, false]
    trans_y: [bool, false]
  pir: pd_op.matmul
  names: {transpose_x: trans_x, transpose_y: trans_y}

matmul:
  inputs: X Y
  attrs:
    transpose_X: [bool, false]
    transpose_Y: [bool, false]
    alpha: [float, 1.0]
    head_number: [int, 1]
  refuse: head_number
  note: head_number, which only builds with MKL have, must be 1.

mul:
  inputs: X Y
  attrs:
    x_num_col_dims: [int, 1]
    y_num_col_dims: [int, 1]

fc:
  inputs: Input W Bias?
  attrs:
    in_num_col_dims: [int, 1]
    activation_type: [string, ""]
    padding_weights: [bool, false]

pd_op.bmm:
  operands: x y

bmm:
  inputs: X Y
  pir: pd_op.bmm

pd_op.mv:
  operands: x vec

mv:
  inputs: X Vec
  pir: pd_op.mv

pd_op.dot:
  operands: x y

dot:
  inputs: X Y
  pir: pd_op.dot

pd_op.addmm:
  operands: input x y
  attrs: {beta: [f32, 1.0], alpha: [f32, 1.0]}

addmm:
  inputs: Input X Y
  attrs:
    Beta: [float, 1.0]
    Alpha: [float, 1.0]
  pir: pd_op.addmm

pd_op.kron:
  operands: x y
  traits: holomorphic

kron:
  inputs: X Y
  pir: pd_op.kron

pd_op.cross:
  operands: x y
  attrs: {axis: [i32, 9]}
  traits: holomorphic

cross:
  inputs: X Y
  attrs:
    dim: [int, 9]
  pir: pd_op.cross
  names: {axis: dim}

pd_op.bilinear:
  operands: x y weight bias?

bilinear_tensor_product:
  inputs: X Y Weight Bias?
  pir: pd_op.bilinear
