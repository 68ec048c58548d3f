# Ops that keep a tensor's elements and change its shape or the order of its axes.

pd_op.reshape:
  operands: x shape=ints
  known_elements: kernel
  traits: moves_elements reshapes
  linear: x

reshape2:
  inputs: X Shape? ShapeTensor*?
  outputs: Out XShape
  attrs:
    shape: [ints, []]
    inplace: [bool, false]
  ignore: inplace
  note: If the input turns out empty at run time, a 0 for an unknown dimension gives 0 in PIR, not a copy.
  pir: pd_op.reshape
  names: {shape: [ShapeTensor, Shape, shape]}

reshape:
  inputs: X Shape? ShapeTensor*?
  attrs:
    shape: [ints, []]
  pir: pd_op.reshape
  names: {shape: [ShapeTensor, Shape, shape]}

pd_op.squeeze:
  operands: x axis=ints
  known_elements: kernel
  domains: {axis: axis}
  note: As in Paddle, infermeta takes an unknown dimension to be 1 if it is listed, and not 1 otherwise.
  traits: moves_elements
  linear: x

squeeze2:
  inputs: X
  outputs: Out XShape
  attrs:
    axes: [ints, []]
  tensor_attrs: axes
  pir: pd_op.squeeze
  names: {axis: axes}

squeeze:
  inputs: X
  attrs:
    axes: [ints, []]
  pir: pd_op.squeeze
  names: {axis: axes}

pd_op.unsqueeze:
  operands: x axis=ints
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

unsqueeze2:
  inputs: X AxesTensor? AxesTensorList*?
  outputs: Out XShape
  attrs:
    axes: [ints, []]
  pir: pd_op.unsqueeze
  names: {axis: [AxesTensor, AxesTensorList, axes]}

unsqueeze:
  inputs: X AxesTensor? AxesTensorList*?
  attrs:
    axes: [ints, []]
  pir: pd_op.unsqueeze
  names: {axis: [AxesTensor, AxesTensorList, axes]}

pd_op.flatten:
  operands: x
  attrs: {start_axis: [i32, 0], stop_axis: [i32, -1]}
  known_elements: kernel
  traits: moves_elements reshapes
  linear: x

flatten_contiguous_range:
  inputs: X
  outputs: Out XShape
  attrs:
    start_axis: [int, 1]
    stop_axis: [int, 1]
  pir: pd_op.flatten

flatten2:
  inputs: X
  outputs: Out XShape
  attrs:
    axis: [int, 1]

flatten:
  inputs: X
  attrs:
    axis: [int, 1]

pd_op.transpose:
  operands: x
  attrs: {perm: i32s}
  traits: moves_elements
  linear: x

transpose2:
  inputs: X
  outputs: Out XShape
  attrs:
    axis: ints
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.transpose
  names: {perm: axis}

transpose:
  inputs: X
  attrs:
    axis: ints
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.transpose
  names: {perm: axis}

pd_op.share_data:
  operands: x
  known_elements: kernel
  note: This is `detach`. No gradient flows through it.
  traits: moves_elements detaches complex_gradient

# Despite its name, it leaves its operand as it is.
pd_op.share_data_:
  operands: x
  in_place: {}
  known_elements: kernel
  traits: moves_elements detaches complex_gradient

share_data:
  inputs: X
  pir: pd_op.share_data
