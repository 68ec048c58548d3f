# Ops that join tensors, take one apart, or reorder one along its axes.

pd_op.concat:
  operands: x* axis=i32
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

concat:
  inputs: X* AxisTensor?
  attrs:
    axis: [int, 0]
  ignore: num sections  # as the gradient of a split, it is given that op's attributes
  pir: pd_op.concat
  names: {axis: [AxisTensor, axis]}

pd_op.stack:
  operands: x*
  attrs: {axis: [i32, 0]}
  known_elements: kernel
  traits: moves_elements
  linear: x

stack:
  inputs: X*
  outputs: Y
  attrs:
    axis: [int, 0]
  pir: pd_op.stack
  names: {out: Y}

pd_op.split:
  operands: x sections=ints axis=i32
  results: out*
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

pd_op.split_with_num:
  operands: x axis=i32
  attrs: {num: i32}
  results: out*
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

split:
  inputs: X AxisTensor? SectionsTensorList*?
  outputs: Out*
  attrs:
    sections: [ints, []]
    num: [int, 0]
    axis: [int, 0]
  pir: pd_op.split
  names: {sections: [SectionsTensorList, sections], axis: [AxisTensor, axis]}

pd_op.unbind:
  operands: input
  attrs: {axis: [i32, 0]}
  results: out*
  known_elements: kernel
  traits: moves_elements
  linear: input

unbind:
  inputs: X
  outputs: Out*
  attrs:
    axis: [int, 0]
  pir: pd_op.unbind
  names: {input: X}

pd_op.unstack:
  operands: x
  attrs: {axis: [i32, 0], num: i32}
  results: out*
  known_elements: kernel
  traits: moves_elements
  linear: x

unstack:
  inputs: X
  outputs: Y*
  attrs:
    axis: [int, 0]
    num: [int, 0]
  pir: pd_op.unstack
  names: {out: Y}

pd_op.flip:
  operands: x
  attrs: {axis: i32s}
  known_elements: kernel
  traits: moves_elements
  linear: x

flip:
  inputs: X
  attrs:
    axis: ints
  pir: pd_op.flip

pd_op.roll:
  operands: x shifts=ints
  attrs: {axis: [i64s, []]}
  traits: moves_elements
  linear: x

roll:
  inputs: X ShiftsTensor?
  attrs:
    shifts: [longs, []]
    axis: [longs, []]
  pir: pd_op.roll
  names: {shifts: [ShiftsTensor, shifts]}
