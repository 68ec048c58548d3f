# Copies between devices, dtypes and layouts, and views of a tensor's memory. Every tensor is on the CPU here,
# so each legacy op becomes a plain copy or rearrangement, which any device runs.

pd_op.memcpy: &copy
  operands: x
  attrs: {dst_place_type: i32}
  lod: x
  traits: moves_elements

pd_op.memcpy_d2h:
  <<: *copy
  traits: moves_elements
pd_op.memcpy_h2d:
  <<: *copy
  traits: moves_elements

memcpy: &legacy_copy
  inputs: X
  attrs: {dst_place_type: [int, 0]}
  ignore: dst_place_type
  pir: pd_op.assign

memcpy_d2h: *legacy_copy
memcpy_h2d: *legacy_copy

npu_identity:
  inputs: x
  outputs: out
  attrs: {format: [int, -1]}
  ignore: format
  pir: pd_op.assign

transfer_dtype:
  inputs: X
  attrs: {in_dtype: [dtype, -1], out_dtype: dtype}
  ignore: in_dtype
  pir: pd_op.cast
  names: {dtype: out_dtype}

transfer_layout:
  inputs: X
  attrs: {src_layout: [int, -1], dst_layout: int}
  note: Only from NCHW to NHWC, and back.

view_shape:
  inputs: input
  outputs: out
  attrs: {dims: [longs, []]}
  pir: pd_op.reshape
  names: {x: input, shape: dims}

index_select_strided:
  inputs: x
  outputs: out
  attrs: {index: long, axis: [int, 0]}

tensor_unfold:
  inputs: input
  outputs: out
  attrs: {axis: long, size: long, step: long}

as_strided:
  inputs: input
  outputs: out
  attrs: {dims: [longs, []], stride: [longs, []], offset: [long, 0]}
  note: The input is taken to be contiguous.
