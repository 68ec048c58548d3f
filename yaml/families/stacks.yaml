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
