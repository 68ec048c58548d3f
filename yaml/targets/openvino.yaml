# What OpenVINO 2026.5 runs on the CPU. translator/targets/table.py explains the keys, and
# translator/targets/openvino.py holds the limits that are not data.
title: OpenVINO
every_op: {dtypes: bool uint8 int32 int64 float32}
as_float32:
  float16: >-
    abs assign batch_norm bilinear_interp_v2 cast clip concat conv2d conv2d_transpose cos depthwise_conv2d dropout
    elementwise_add elementwise_div elementwise_mul elementwise_sub exp fill_constant flatten_contiguous_range floor
    gather gelu hard_sigmoid hard_swish layer_norm leaky_relu less_than log lookup_table_v2 matmul_v2
    nearest_interp_v2 pool2d pow reduce_mean reduce_sum relu relu6 reshape2 rsqrt scale shape sigmoid silu sin slice
    softmax split sqrt squeeze2 stack tanh transpose2 unsqueeze2

shared:
  - &axes [0, 1, 2, 3, 4, 5, 6, 7, 8]
  - &ranks [1, 2, 3, 4, 5, 6, 7, 8]
  - &float {dtypes: float32}
  - &floats {dtypes: float32, ranks: *ranks}
  - &number {dtypes: int32 int64 float32}
  - &logic {dtypes: bool}
  - &comparison {slots: {X: *number, Y: *number}}
  - &position {slots: {X: {dtypes: int32 int64 float32, ranks: *ranks}}, attrs: {axis: *axes, dtype: [int32, int64]}}
  - &convolution {dtypes: float32, slots: {Filter: {static: true}}, attrs: {data_format: [NCHW, AnyLayout]}}
  - &transposed
    <<: *convolution
    attrs: {data_format: [NCHW, AnyLayout], padding_algorithm: [EXPLICIT, VALID], output_size: [[]], output_padding: [0]}
  - &resize {slots: {X: *float}, attrs: {data_layout: [NCHW]}, without: Scale}
  - &pooling {dtypes: float32, attrs: {data_format: [NCHW, NCDHW, AnyLayout]}}

ops:
  abs: *number
  arg_max: *position
  arg_min: *position
  assign:
  assign_value: *number
  atan2: *floats
  batch_norm: {dtypes: float32, ranks: *ranks, needs: Scale Bias, without: SavedMean SavedVariance}
  bicubic_interp_v2: *resize
  bilinear_interp_v2: *resize
  bmm: *float
  box_coder: {dtypes: float32, attrs: {code_type: [decode_center_size]}}
  cast:
  ceil: *float
  clip: {dtypes: float32, without: Min Max}
  concat: {without: AxisTensor}
  conditional_block:
  conv2d: *convolution
  conv2d_transpose: *transposed
  cos: *float
  cumsum: {dtypes: int32 int64 float32, ranks: *ranks}
  deformable_conv: *float
  deformable_conv_v1: *float
  depthwise_conv2d: *convolution
  depthwise_conv2d_transpose: *transposed
  dropout: {dtypes: float32, attrs: {is_test: [true]}, without: Mask}
  elementwise_add: *number
  elementwise_div: *float
  elementwise_floordiv: {dtypes: int32 int64}
  elementwise_max: *number
  elementwise_min: *number
  elementwise_mod: *number
  elementwise_mul: *number
  elementwise_pow: *float
  elementwise_sub: *number
  elu: *float
  equal: *comparison
  exp: *float
  expand_v2:
  fill_any_like: {ranks: *ranks, attrs: {dtype: [int32, int64, float32]}}
  fill_constant: {dtypes: bool int32 int64 float32}
  flatten_contiguous_range: {ranks: *ranks, attrs: {start_axis: *axes, stop_axis: *axes}}
  flip: {ranks: *ranks}
  floor: *float
  gather: {slots: {Index: {ranks: [0, 1]}}, without: Axis}
  gather_nd:
  gelu: *float
  greater_equal: *comparison
  greater_than: *comparison
  grid_sampler: {dtypes: float32, ranks: [4]}
  group_norm: {dtypes: float32, attrs: {data_layout: [NCHW]}, without: Mean Variance}
  hard_sigmoid: *float
  hard_swish: {dtypes: float32, attrs: {threshold: [6.0], scale: [6.0], offset: [3.0]}}
  index_select: {slots: {Index: {ranks: [1]}}}
  layer_norm: {dtypes: float32, without: Mean Variance}
  leaky_relu: *floats
  less_equal: *comparison
  less_than: *comparison
  linear_interp_v2: *resize
  lod_array_length:
  log: *float
  logical_and: *logic
  logical_not: *logic
  logical_or: *logic
  logical_xor: *logic
  lookup_table_v2:
  matmul: *float
  matmul_v2: *float
  matrix_nms: {slots: {BBoxes: {static: [2]}}}
  multiclass_nms3: {slots: {BBoxes: {static: [2]}, Scores: {ranks: [3]}}, without: RoisNum}
  nearest_interp_v2: {slots: {X: {dtypes: float32, ranks: [4]}}, attrs: {data_layout: [NCHW], align_corners: [false]}, without: Scale}
  not_equal: *comparison
  one_hot_v2: {ranks: *ranks}
  p_norm: {dtypes: float32, ranks: *ranks, attrs: {asvector: [false]}}
  pad3d: {dtypes: float32, attrs: {mode: [constant, reflect, replicate]}, without: Paddings}
  pool2d: *pooling
  pool3d: *pooling
  pow: *floats
  prior_box: {dtypes: float32, static: [2, 3]}
  range: *number
  reduce_all: {dtypes: bool}
  reduce_any: {dtypes: bool}
  reduce_max: *number
  reduce_mean: *float
  reduce_min: *number
  reduce_prod: *number
  reduce_sum: *number
  relu: *float
  relu6: *float
  reshape2:
  rnn: {dtypes: float32, attrs: {mode: [LSTM]}, slots: {SequenceLength: {dtypes: int32 int64}}}
  roi_align:
  roll: {ranks: *ranks}
  round: *float
  rsqrt: *float
  scale: *number
  scatter: {static: true, slots: {Ids: {ranks: [1, 2]}}}
  scatter_nd_add: *number
  select_input:
  set_value: {dtypes: int32 int64 float32, attrs: {none_axes: [[]]}, without: StepsTensorList}
  shape:
  share_data:
  sigmoid: *float
  silu: *float
  sin: *float
  slice:
  softmax: *floats
  softplus: {dtypes: float32, attrs: {beta: [1.0], threshold: [20.0]}}
  split:
  sqrt: *float
  squeeze2:
  stack:
  strided_slice: {attrs: {decrease_axis: [[]]}, without: StridesTensor StridesTensorList}
  sum: *number
  swish: *float
  take_along_axis: {static: true}
  tanh: *float
  tensor_array_to_tensor: {attrs: {axis: [0], use_stack: [false]}, without: OutIndex}
  tile: {ranks: *ranks}
  top_k_v2: {slots: {X: {dtypes: int32 int64 float32, ranks: *ranks}}, attrs: {sorted: [true]}}
  transpose2: {attrs: {axis: *axes}}
  tril_triu: {dtypes: int32 int64 float32, ranks: [2]}
  trilinear_interp_v2: *resize
  unsqueeze2: {without: AxesTensor AxesTensorList}
  unstack: {static: true}
  where: {ranks: *ranks}
  where_index:
  while:
  write_to_array:
  yolo_box: {attrs: {iou_aware: [false]}}
