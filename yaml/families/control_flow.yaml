pd_op.if:
  operands: cond
  results: results*

pd_op.while:
  operands: cond carried*
  results: results*

cf.yield:
  operands: values*
  results: ""
  effect: true
