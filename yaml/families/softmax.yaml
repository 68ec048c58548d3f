# Softmax and its logarithm.

pd_op.softmax:
  operands: x
  attrs: {axis: [i32, -1]}
  lod: x

softmax:
  inputs: X
  attrs: {axis: [int, -1], data_format: [string, AnyLayout]}
  ignore: data_format
  pir: pd_op.softmax

pd_op.log_softmax:
  operands: x
  attrs: {axis: [i32, -1]}
  lod: x
  note: As in Paddle on the CPU, an element counts as at most 64 below the largest.

log_softmax:
  inputs: X
  attrs: {axis: [int, -1]}
  pir: pd_op.log_softmax
  note: As in Paddle on the CPU, an element counts as at most 64 below the largest.
