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
