# Ops that repeat a tensor's elements.

pd_op.expand:
  operands: x shape=ints
  traits: moves_elements reshapes
  linear: x

expand_v2:
  inputs: X Shape? expand_shapes_tensor*?
  attrs:
    shape: [ints, []]
  pir: pd_op.expand
  names: {shape: [Shape, expand_shapes_tensor, shape]}

pd_op.expand_as:
  operands: x y?
  attrs: {target_shape: [i64s, []]}
  domains: {y: shape}
  traits: moves_elements reshapes
  linear: x

expand_as_v2:
  inputs: X Y?
  attrs:
    target_shape: [ints, []]
  pir: pd_op.expand_as

pd_op.tile:
  operands: x repeat_times=ints
  traits: moves_elements
  linear: x

tile:
  inputs: X RepeatTimes? repeat_times_tensor*?
  attrs:
    repeat_times: [ints, []]
  tensor_attrs: repeat_times
  pir: pd_op.tile
  names: {repeat_times: [RepeatTimes, repeat_times_tensor, repeat_times]}

expand:
  inputs: X ExpandTimes? expand_times_tensor*?
  attrs:
    expand_times: [ints, []]
  pir: pd_op.tile
  names: {repeat_times: [ExpandTimes, expand_times_tensor, expand_times]}

pd_op.broadcast_tensors:
  operands: input*
  results: out*
  traits: complex_gradient

broadcast_tensors:
  inputs: X*
  outputs: Out*
  pir: pd_op.broadcast_tensors
  names: {input: X}

pd_op.meshgrid:
  operands: inputs*
  results: out*
  traits: complex_gradient

meshgrid:
  inputs: X*
  outputs: Out*
  pir: pd_op.meshgrid
  names: {inputs: X}
