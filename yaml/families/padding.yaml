# Ops that add a border around a tensor.

pd_op.pad:
  operands: x pad_value=f32
  attrs: {paddings: i32s}
  traits: complex_gradient

pad:
  inputs: X
  attrs:
    paddings: ints
    pad_value: [float, 0.0]
  tensor_attrs: pad_value
  pir: pd_op.pad

pd_op.pad3d:
  operands: x paddings=ints
  attrs: {mode: [str, constant], pad_value: [f64, 0.0], data_format: [str, NCDHW]}
  traits: complex_gradient

pad3d:
  inputs: X Paddings?
  attrs:
    paddings: [ints, []]
    mode: [string, constant]
    value: [float, 0.0]
    data_format: [string, NCDHW]
  pir: pd_op.pad3d
  names: {paddings: [Paddings, paddings], pad_value: value}

pad2d:
  inputs: X Paddings?
  attrs:
    paddings: [ints, []]
    pad_value: [float, 0.0]
    mode: [string, constant]
    data_format: [string, NCHW]
