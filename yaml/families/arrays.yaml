# Tensor arrays: lists of tensors that change in place. Every op here has `effect`, since what it
# gives depends on where it stands.

pd_op.create_array:
  attrs: {dtype: [dtype, float32]}
  effect: true

pd_op.array_write_:
  operands: array x i
  effect: true
  note: The elements of an array must have one dtype and one rank.

write_to_array:
  inputs: X I
  note: The elements of an array must have one dtype and one rank.

pd_op.array_read:
  operands: array i
  effect: true

read_from_array:
  inputs: X I X_W?

pd_op.array_length:
  operands: x
  effect: true

lod_array_length:
  inputs: X
  pir: pd_op.array_length

pd_op.array_to_tensor:
  operands: x
  attrs: {axis: [i32, 0], use_stack: [bool, false]}
  results: out out_index
  effect: true

tensor_array_to_tensor:
  inputs: X
  outputs: Out OutIndex
  attrs:
    axis: [int, 0]
    use_stack: [bool, false]
  pir: pd_op.array_to_tensor
  note: OutIndex holds the size of each element along the axis, though Paddle 2.6.2 leaves it empty.

pd_op.assign_array:
  operands: x
  effect: true

pd_op.slice_array:
  operands: input starts=ints ends=ints
  effect: true

pd_op.slice_array_dense:
  operands: input starts=ints
  effect: true
