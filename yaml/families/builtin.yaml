# Ops that give a program its inputs, outputs and plumbing. They have no legacy entry: a legacy
# program lists its feeds, fetches and parameters, and a slot holds a list as it is.

builtin.parameter:
  attrs:
    name: str
    persistable: [bool, true]
    trainable: [bool, true]
    need_clip: [bool, true]
    state: [bool, false]  # Paddle spells this as a persistable pd_op.data
  traits: effect

builtin.combine:
  operands: members*
  traits: moves_elements

builtin.split:
  operands: vector*
  results: members*
  traits: moves_elements

builtin.slice:
  operands: vector*
  attrs: {index: i32}
  traits: moves_elements

pd_op.data:
  attrs: {name: str, shape: intarray, dtype: dtype, place: [place, any]}
  traits: effect

pd_op.fetch:
  operands: x
  attrs: {name: str, col: i32}
  traits: effect
