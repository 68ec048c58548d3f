# Branches and loops. A legacy body writes outer variables by name, so the lists of what it reads
# and writes (Input, X, Out) are worked out from the body and not taken from the op.

pd_op.if:
  operands: cond
  results: results*

pd_op.while:
  operands: cond carried*
  results: results*

cf.yield:
  operands: values*
  results: ""
  traits: effect

conditional_block:
  inputs: Cond*? Input*?
  outputs: Out*? Scope
  attrs:
    sub_block: block
    is_scalar_condition: [bool, false]
  note: A variable that only a skipped body would set holds zeros after translation.

while:
  inputs: X*? Condition
  outputs: Out*? StepScopes
  attrs:
    sub_block: block
    is_test: [bool, false]
  ignore: X is_test
  note: A variable must keep its dtype, and its rank unless it starts as one number.

pd_op.select_input:
  operands: mask x0 x1
  traits: complex_gradient

select_input:
  inputs: X* Mask

select_output:
  inputs: X Mask
  outputs: Out*

pd_op.increment:
  operands: x
  attrs: {value: [f32, 1.0]}
  known_elements: kernel

increment:
  inputs: X
  attrs:
    step: [float, 1.0]
  pir: pd_op.increment
  names: {value: step}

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

pd_op.array_pop:
  operands: input
  attrs: {index: [i32, -1]}
  results: array_out out
  in_place: {array_out: input}
  state: array
  note: No gradient.

# Stacks carry values from a forward body to its backward body, last in first out. The legacy IR has
# none, so on the way back each becomes tensor arrays.

cf.stack_create:
  results: stack inlet outlet
  state: stack

cf.tuple_push:
  operands: inlet elements*
  results: ""
  state: stack

cf.tuple_pop:
  operands: outlet
  results: elements*
  state: stack
  note: Gradients need each tuple that is pushed to be popped.

cf.has_elements:
  operands: stack
  state: stack

# Gradients of branches and loops. Each runs its own gradient block in the scopes that its forward op
# kept. That block gives the gradient of `x` as `x@GRAD`, whatever the op's output is called.

conditional_block_grad:
  inputs: Cond*? Input*? Out*? Out@GRAD*? Scope
  outputs: Input@GRAD*?
  attrs:
    sub_block: block
    is_scalar_condition: [bool, false]
  ignore: Out Out@GRAD
  note: Tensors only. As in Paddle 2.6.2, a gradient that the block does not declare is zeros.

while_grad:
  inputs: X*? Out*? Out@GRAD*? StepScopes
  outputs: X@GRAD*?
  attrs:
    sub_block: block
    original_output_grad: [strings, []]
    is_test: [bool, false]
  ignore: Out
  refuse: is_test
  note: Tensors only. After no iterations, a gradient that Paddle 2.6.2 leaves unset is zeros.

# Assertions and printing.

pd_op.assert:
  operands: cond data*?
  attrs: {summarize: [i64, -1]}
  results: ""
  traits: effect

assert:
  inputs: Cond Data*?
  outputs: ""
  attrs: {summarize: [long, -1]}
  pir: pd_op.assert

pd_op.print:
  operands: in
  attrs:
    first_n: i32
    message: str
    summarize: i32
    print_tensor_name: [bool, true]
    print_tensor_type: [bool, true]
    print_tensor_shape: [bool, true]
    print_tensor_layout: [bool, true]
    print_tensor_lod: [bool, true]
    print_phase: [str, BOTH]
    is_forward: [bool, true]
  lod: in
  note: &silent It is kept in translation, but a run in pirtool prints nothing.
  traits: effect

print:
  inputs: In
  attrs:
    first_n: int
    message: string
    summarize: int
    print_tensor_name: [bool, true]
    print_tensor_type: [bool, true]
    print_tensor_shape: [bool, true]
    print_tensor_layout: [bool, true]
    print_tensor_lod: [bool, true]
    print_phase: [string, BOTH]
    is_forward: [bool, true]
  pir: pd_op.print
  note: *silent
