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
