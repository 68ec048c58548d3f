# Ops on the sequences that a LoD divides a tensor into. Those that Paddle 3 dropped are in the dialect `lod`.

pd_op.sequence_pool:
  operands: x
  attrs: {is_test: [bool, false], pooltype: [str, AVERAGE], pad_value: [f32, 0.0]}
  results: out max_index
  auxiliary: max_index
  traits: reads_lod

sequence_pool:
  inputs: X
  outputs: Out MaxIndex
  attrs:
    is_test: [bool, false]
    pooltype: [string, AVERAGE]
    pad_value: [float, 0.0]
  pir: pd_op.sequence_pool
  traits: reads_lod

pd_op.sequence_softmax:
  operands: x
  note: &large Paddle's overflows to NaN for numbers above 88. This one does not.
  traits: reads_lod

sequence_softmax:
  inputs: X
  attrs:
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.sequence_softmax
  note: *large
  traits: reads_lod

pd_op.sequence_conv:
  operands: x padding_data? filter
  attrs:
    context_length: i32
    padding_trainable: [bool, false]
    context_start: [i32, 0]
    context_stride: [i32, 1]
  traits: reads_lod

sequence_conv:
  inputs: X PaddingData? Filter
  attrs:
    paddingTrainable: [bool, false]
    contextLength: int
    contextStart: [int, 0]
    contextStride: [int, 1]
  refuse: contextStride
  pir: pd_op.sequence_conv
  traits: reads_lod

pd_op.row_conv:
  operands: x filter
  traits: reads_lod

row_conv:
  inputs: X Filter
  pir: pd_op.row_conv
  traits: reads_lod

pd_op.sequence_expand:
  operands: x y
  attrs: {ref_level: [i32, -1]}
  domains: {y: shape}
  traits: reads_lod

sequence_expand:
  inputs: X Y
  attrs:
    ref_level: [int, -1]
  pir: pd_op.sequence_expand
  traits: reads_lod

pd_op.im2sequence:
  operands: x y?
  attrs:
    kernels: i32s
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0, 0, 0]]
    out_stride: [i32s, [1, 1]]
  note: &real_sizes The real sizes of the images (Y) are not supported.
  traits: reads_lod

im2sequence:
  inputs: X Y?
  attrs:
    kernels: ints
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0, 0, 0]]
    out_stride: [ints, [1, 1]]
  refuse: Y
  ignore: out_stride
  pir: pd_op.im2sequence
  note: *real_sizes
  traits: reads_lod

lod.sequence_expand_as:
  operands: x y
  domains: {y: shape}
  traits: reads_lod

sequence_expand_as:
  inputs: X Y
  pir: lod.sequence_expand_as
  traits: reads_lod

lod.sequence_concat:
  operands: x*
  traits: moves_elements reads_lod

sequence_concat:
  inputs: X*
  pir: lod.sequence_concat
  note: &one_level One level of LoD.
  traits: reads_lod

lod.sequence_reverse:
  operands: x
  traits: moves_elements reads_lod

sequence_reverse:
  inputs: X
  outputs: Y
  pir: lod.sequence_reverse
  names: {out: Y}
  traits: reads_lod

lod.sequence_reshape:
  operands: x
  attrs: {new_dim: i32}
  traits: moves_elements reads_lod

sequence_reshape:
  inputs: X
  attrs: {new_dim: int}
  pir: lod.sequence_reshape
  traits: reads_lod

lod.sequence_slice:
  operands: x offset length
  domains: {offset: axis, length: positive}
  traits: moves_elements reads_lod

sequence_slice:
  inputs: X Offset Length
  pir: lod.sequence_slice
  traits: reads_lod

lod.sequence_pad:
  operands: x pad_value
  attrs: {padded_length: [i32, -1]}
  results: out length
  auxiliary: length
  traits: moves_elements reads_lod

sequence_pad:
  inputs: X PadValue
  outputs: Out Length
  attrs:
    padded_length: [int, -1]
  pir: lod.sequence_pad
  note: *one_level
  traits: reads_lod

lod.sequence_unpad:
  operands: x length
  domains: {length: {kind: index, into: x, axis: 1}}
  traits: moves_elements reads_lod

sequence_unpad:
  inputs: X Length
  pir: lod.sequence_unpad
  traits: reads_lod

lod.sequence_scatter:
  operands: x ids updates
  domains: {ids: {kind: index, into: x, axis: 1}}
  traits: reads_lod

sequence_scatter:
  inputs: X Ids Updates
  pir: lod.sequence_scatter
  traits: reads_lod

lod.sequence_erase:
  operands: x
  attrs: {tokens: i32s}
  traits: moves_elements reads_lod

sequence_erase:
  inputs: X
  attrs: {tokens: ints}
  pir: lod.sequence_erase
  traits: reads_lod

lod.sequence_enumerate:
  operands: x
  attrs: {win_size: i32, pad_value: [i32, 0]}
  traits: moves_elements reads_lod

sequence_enumerate:
  inputs: X
  attrs:
    win_size: int
    pad_value: [int, 0]
    "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@": [bool, true]
  ignore: "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@"
  pir: lod.sequence_enumerate
  traits: reads_lod
