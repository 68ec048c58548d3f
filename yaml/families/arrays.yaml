# Tensor arrays: lists of tensors that change in place. What an op here gives depends on where it stands.

pd_op.create_array:
  attrs: {dtype: [dtype, float32]}
  state: array

pd_op.array_write_:
  operands: array x i
  state: array
  note: The elements of an array must have one dtype and one rank.
  traits: complex_gradient

write_to_array:
  inputs: X I
  note: The elements of an array must have one dtype and one rank.

pd_op.array_read:
  operands: array i
  state: array
  traits: complex_gradient

read_from_array:
  inputs: X I X_W?

pd_op.array_length:
  operands: x
  state: array

lod_array_length:
  inputs: X
  pir: pd_op.array_length

pd_op.array_to_tensor:
  operands: x
  attrs: {axis: [i32, 0], use_stack: [bool, false]}
  results: out out_index
  state: array
  traits: complex_gradient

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
  state: array
  traits: complex_gradient

pd_op.slice_array:
  operands: input starts=ints ends=ints
  state: array
  traits: complex_gradient

pd_op.slice_array_dense:
  operands: input starts=ints
  state: array
  traits: complex_gradient
