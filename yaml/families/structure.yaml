# Ops that give a program its inputs, outputs and plumbing. They have no legacy entry: a legacy
# program lists its feeds, fetches and parameters, and a slot holds a list as it is.

builtin.parameter:
  attrs:
    name: str
    persistable: [bool, true]
    trainable: [bool, true]
    need_clip: [bool, true]
  effect: true

builtin.combine:
  operands: members*
  moves_elements: true

builtin.split:
  operands: vector*
  results: members*
  moves_elements: true

builtin.slice:
  operands: vector*
  attrs: {index: i32}
  moves_elements: true

pd_op.data:
  attrs: {name: str, shape: intarray, dtype: dtype, place: [place, any]}
  effect: true

pd_op.fetch:
  operands: x
  attrs: {name: str, col: i32}
  effect: true
