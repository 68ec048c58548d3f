# Putting pooled maxima back in their places.

pd_op.unpool:
  operands: x indices output_size=ints
  attrs:
    ksize: i32s
    strides: i32s
    padding: i32s
    data_format: str
  domains: &places {indices: {kind: index, into: out, axis: 2}}

unpool:
  inputs: X Indices
  attrs:
    ksize: ints
    unpooling_type: string
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    output_size: [ints, [0, 0]]
    data_format: [string, NCHW]
  tensor_attrs: output_size
  pir: pd_op.unpool
  ignore: unpooling_type
  names: {padding: paddings}

pd_op.unpool3d:
  operands: x indices
  attrs:
    ksize: i32s
    strides: [i32s, [1, 1, 1]]
    paddings: [i32s, [0, 0, 0]]
    output_size: [i32s, [0, 0, 0]]
    data_format: [str, NCDHW]
  domains: *places

unpool3d:
  inputs: X Indices
  attrs:
    ksize: ints
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    output_size: [ints, [0, 0, 0]]
    data_format: [string, NCDHW]
  pir: pd_op.unpool3d
