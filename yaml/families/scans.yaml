# Running sums, products and extremes along one axis.

pd_op.cumsum:
  operands: x axis=i32
  attrs: {flatten: [bool, false], exclusive: [bool, false], reverse: [bool, false]}
  domains: {axis: axis}
  traits: reduces keeps_sign
  linear: x

cumsum:
  inputs: X
  attrs: &scan
    axis: [int, -1]
    flatten: [bool, false]
    exclusive: [bool, false]
    reverse: [bool, false]
  tensor_attrs: axis
  pir: pd_op.cumsum

pd_op.logcumsumexp:
  operands: x
  attrs: {axis: [i32, -1], flatten: [bool, false], exclusive: [bool, false], reverse: [bool, false]}
  note: Along an axis of unknown length n, the gradient takes n times the operand's memory.
  traits: reduces

logcumsumexp:
  inputs: X
  attrs: *scan
  pir: pd_op.logcumsumexp

pd_op.cumprod:
  operands: x
  attrs: {dim: i32, exclusive: [bool, false], reverse: [bool, false]}
  note: Along an axis of unknown length n, the gradient takes n times the operand's memory.
  traits: reduces holomorphic

cumprod:
  inputs: X
  attrs: {dim: int}
  pir: pd_op.cumprod

pd_op.cummax: &running_extreme
  operands: x
  attrs: {axis: [i32, -1], dtype: [dtype, int64]}
  results: out indices
  auxiliary: indices
  traits: reduces

cummax: &legacy_running_extreme
  inputs: x
  outputs: out indices
  attrs:
    axis: [int, -1]
    dtype: [dtype, int64]
  pir: pd_op.cummax

pd_op.cummin:
  <<: *running_extreme
  traits: reduces

cummin: {<<: *legacy_running_extreme, pir: pd_op.cummin}
