# Paddle-Lite 2.13. An op is listed where its x86 or host kernel gives Paddle's results and ARM has one too.
# translator/targets/table.py explains the keys, and translator/targets/lite.py has the limits that are not data.
title: Paddle-Lite
every_op: {dtypes: float32, ranks: [1, 2, 3, 4, 5, 6]}
outputs: {dtypes: int32 int64 float32}
ops:
  # Any dtype
  assign: &any {dtypes: bool int32 int64 float32}
  cast: *any
  conditional_block: &flow {dtypes: bool int32 int64 float32, ranks: [0, 1, 2, 3, 4, 5, 6]}
  fill_any_like: *any
  fill_constant: {<<: *any, slots: {ValueTensor: {static: true}}}
  flatten_contiguous_range: *any
  reshape2: *flow
  select_input: *any
  shape: *any
  squeeze2: *any
  unsqueeze2: {<<: *any, without: AxesTensor AxesTensorList}
  where_index: *any
  while: *flow

  # Numbers
  arg_max: {dtypes: int32 int64 float32, attrs: {flatten: [false]}}
  argsort: &numbers {dtypes: int32 int64 float32}
  assign_value: *numbers
  concat: *numbers
  cumsum: {<<: *numbers, attrs: {exclusive: [false], reverse: [false]}}
  elementwise_add: *numbers
  elementwise_div: *numbers
  elementwise_max: *numbers
  elementwise_min: *numbers
  elementwise_mul: *numbers
  elementwise_pow: *numbers
  elementwise_sub: *numbers
  expand_v2: *numbers
  gather: *numbers
  gather_nd: *numbers
  gather_tree: {dtypes: int32 int64}
  increment: *numbers
  lod_array_length: *numbers
  lookup_table_v2: {slots: {Ids: {dtypes: int32 int64}}}
  meshgrid: *numbers
  one_hot_v2: *numbers
  range: *numbers
  read_from_array: *numbers
  reduce_max: &reduction {<<: *numbers, ranks: [1, 2, 3, 4]}
  reduce_min: *reduction
  reduce_prod: *reduction
  reduce_sum: *reduction
  scale: {<<: *numbers, without: ScaleTensor}
  scatter_nd_add: {<<: *numbers, slots: {X: &matrices {ranks: [2, 3, 4, 5, 6]}, Index: *matrices}}
  slice: *numbers
  split: {<<: *numbers, without: AxisTensor SectionsTensorList}
  stack: *numbers
  strided_slice:
    <<: *numbers
    without: StartsTensor StartsTensorList EndsTensor EndsTensorList StridesTensor StridesTensorList
  tensor_array_to_tensor: {<<: *numbers, without: OutIndex}
  tile: *numbers
  transpose2: *numbers
  where: {<<: *numbers, slots: {Condition: {dtypes: bool}}}
  write_to_array: *numbers

  # Integers and bools
  bitwise_and: &integers {dtypes: int32 int64}
  bitwise_not: *integers
  elementwise_mod: *integers
  equal: &equality {<<: *integers, slots: {Out: {dtypes: bool}}}
  not_equal: *equality
  greater_equal: &order {<<: *numbers, slots: {Out: {dtypes: bool}}}
  greater_than: *order
  less_equal: *order
  less_than: *order
  logical_and: &bools {dtypes: bool}
  logical_not: *bools
  logical_or: *bools
  logical_xor: *bools

  # float32
  abs:
  clip:
  cos:
  elu:
  erf:
  exp:
  flip:
  floor:
  gelu: {attrs: {approximate: [false]}}
  hard_sigmoid:
  hard_swish:
  inverse:
  leaky_relu:
  log:
  matmul_v2: {ranks: [2, 3, 4, 5, 6]}
  mish: {attrs: {threshold: [20.0]}}
  reciprocal:
  reduce_mean: {ranks: [1, 2, 3, 4]}
  relu:
  relu6:
  round:
  rsqrt:
  sigmoid:
  silu:
  sin:
  softmax:
  softplus:
  sqrt:
  square:
  swish:
  tanh:
  thresholded_relu:
  top_k_v2: {attrs: {largest: [true], sorted: [true]}, slots: {K: {dtypes: int32}, Indices: {dtypes: int64}}}
  tril_triu:

  # Layers
  batch_norm:
    attrs: {data_layout: [NCHW]}
    needs: Scale Bias
    without: SavedMean SavedVariance ReserveSpace
  bilinear_interp_v2:
    attrs: {data_layout: [NCHW], interp_method: [bilinear]}
    slots: &resized {X: {ranks: [4]}, OutSize: {dtypes: int32}, SizeTensor: {dtypes: int32}}
    without: Scale
  nearest_interp_v2:
    attrs: {data_layout: [NCHW], interp_method: [nearest], align_corners: [false]}
    slots: *resized
    without: Scale
  conv2d: &channels_first {attrs: {data_format: [NCHW]}}
  conv2d_transpose: *channels_first
  depthwise_conv2d: *channels_first
  grid_sampler: {ranks: [4], attrs: {padding_mode: [zeros, border]}}
  group_norm: {attrs: {data_layout: [NCHW]}, slots: {X: {ranks: [4]}}, needs: Scale Bias, without: Mean Variance}
  instance_norm: {slots: {X: {ranks: [4]}}, needs: Scale Bias, without: SavedMean SavedVariance}
  layer_norm: {needs: Scale Bias, without: Mean Variance}
  pad3d: {attrs: {data_format: [NCDHW], mode: [constant, reflect, replicate], value: [0.0]}, without: Paddings}
  pixel_shuffle: *channels_first
  pool2d: *channels_first
  prelu: {attrs: {data_format: [NCHW], mode: [all, channel]}}
  rnn: {attrs: {mode: [LSTM, GRU]}, without: SequenceLength State}
  unfold:

  # Random numbers
  gaussian_random: {slots: &drawn {ShapeTensor: {dtypes: int32 int64}, ShapeTensorList: {dtypes: int32 int64}}}
  uniform_random: {slots: *drawn, attrs: {diag_num: [0]}}

  # Detection
  box_coder:
  deformable_conv:
  matrix_nms: {<<: *numbers}
  multiclass_nms3: {<<: *numbers, without: RoisNum}
  prior_box:
  roi_align: {slots: {RoisNum: {dtypes: int32}}, needs: RoisNum}
  yolo_box: {attrs: {iou_aware: [false]}, slots: {ImgSize: {dtypes: int32}}}

  # Run, but never written: `hazards` in translator/targets/limits.py says why
  bilinear_interp: *numbers
  dropout:
  elementwise_floordiv: {dtypes: int32 int64}
  flatten2: *numbers
  log_softmax:
  lookup_table: *numbers
  matmul:
  mul:
  multiclass_nms:
  nearest_interp: *numbers
  pow: {without: FactorTensor}
