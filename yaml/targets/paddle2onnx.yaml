# What Paddle2ONNX 2.1 converts, at opset 16, into a model that ONNX Runtime runs. translator/targets/table.py
# explains the keys, and translator/targets/paddle2onnx.py holds the limits that are not data.
title: Paddle2ONNX
every_op: {dtypes: bool int32 int64 float32}
as_float32:
  complex64: abs fft_r2c
  float16: >-
    abs add batch_norm bilinear_interp builtin.combine builtin.parameter builtin.split cast clip concat conv2d
    conv2d_transpose cos data depthwise_conv2d divide embedding erf exp fetch flatten floor gather gelu hardsigmoid
    hardswish layer_norm leaky_relu less_than log matmul max maximum mean minimum multiply nearest_interp pool2d pow
    relu relu6 reshape scale shape sigmoid silu sin slice softmax split_with_num sqrt squeeze stack subtract sum swish
    tanh transpose unsqueeze

shared:
  - &ranks [1, 2, 3, 4, 5, 6, 7, 8]
  - &axes [0, 1, 2, 3, 4, 5, 6, 7, 8]
  - &plumbing {dtypes: bool uint8 int32 int64 float32 float64, empty: true}
  - &float {dtypes: float32}
  - &floats {dtypes: float32, ranks: *ranks}
  - &number {dtypes: int32 int64 float32}
  - &logic {dtypes: bool}
  - &comparison {slots: {x: *number, y: *number}}
  - &reduction {slots: {x: {dtypes: int32 int64 float32, ranks: *ranks}}, without: axis}
  - &position {slots: {x: {dtypes: int32 float32, ranks: *ranks}}, attrs: {flatten: [false]}, without: axis}
  - &convolution
    dtypes: float32
    slots: {filter: {static: true}}
    attrs: {data_format: [NCHW, NCDHW], padding_algorithm: [EXPLICIT]}
  - &transposed
    <<: *convolution
    attrs: {data_format: [NCHW], padding_algorithm: [EXPLICIT], output_size: [[]], output_padding: [0]}
    without: output_size
  - &normalization
    dtypes: float32
    attrs: {data_format: [NCHW]}
    needs: scale bias
    without: mean_out variance_out saved_mean saved_variance reserve_space
  - &resize {slots: {x: {dtypes: float32, ranks: [4]}}, attrs: {data_format: [NCHW]}, without: scale_tensor}

ops:
  abs: *number
  acos: *float
  add: *number
  arange: *number
  argmax: *position
  argmin: *position
  asin: *float
  assign: {ranks: *ranks}
  assign_value: *number
  assign_value_: *number
  atan: *float
  batch_norm: *normalization
  batch_norm_: *normalization
  bilinear_interp: *resize
  bmm: *float
  builtin.combine:
  builtin.parameter: *plumbing
  builtin.split:
  cast: {dtypes: bool uint8 int32 int64 float32 float64}
  ceil: *float
  cf.yield:
  clip: {dtypes: float32, ranks: *ranks, without: min max}
  concat: {without: axis}
  conv2d: *convolution
  conv2d_transpose: *transposed
  conv3d: *convolution
  cos: *float
  cumsum: {dtypes: int32 int64 float32, ranks: *ranks, attrs: {exclusive: [false], reverse: [false]}, without: axis}
  data: {dtypes: bool uint8 int32 int64 float32 float64}
  depthwise_conv2d: *convolution
  depthwise_conv2d_transpose: *transposed
  divide: *number
  dropout: {dtypes: float32, attrs: {is_test: [true]}, without: p mask}
  elementwise_pow: *float
  embedding: {slots: {x: {ranks: *ranks}}, attrs: {padding_idx: [-1]}}
  equal: *comparison
  erf: *float
  exp: *float
  expand: {dtypes: bool int32 int64 float32}
  fetch: {dtypes: bool uint8 int32 int64 float32 float64}
  fft_r2c:
    dtypes: float32
    ranks: [2, 3, 4, 5, 6, 7]
    attrs: {axes: [[1]], normalization: [backward], forward: [true], onesided: [true]}
  flatten: {ranks: *ranks, attrs: {start_axis: *axes, stop_axis: *axes}}
  floor: *float
  floor_divide: {dtypes: int32 int64}
  full: {dtypes: bool int32 int64 float32 float64}
  full_int_array: *plumbing
  full_like: {ranks: *ranks, attrs: {dtype: [int32, int64, float32]}, without: value}
  full_with_tensor: {slots: {value: {static: true}, out: {ranks: *ranks}}}
  gather: {slots: {index: {ranks: [1]}}, without: axis}
  gather_nd:
  gaussian: {slots: {out: *float}}
  gelu: {dtypes: float32, ranks: *ranks, attrs: {approximate: [false]}}
  greater_equal: *comparison
  greater_than: *comparison
  grid_sample: {dtypes: float32, ranks: [4]}
  group_norm: {dtypes: float32, ranks: [4], attrs: {data_format: [NCHW]}, needs: scale bias, without: mean variance}
  hardsigmoid: *floats
  hardswish: *floats
  if:
  layer_norm: {dtypes: float32, without: mean variance}
  leaky_relu: *floats
  less_equal: *comparison
  less_than: *comparison
  log: *float
  log_softmax: *floats
  logical_and: *logic
  logical_not: *logic
  logical_or: *logic
  logical_xor: *logic
  matmul: *floats
  max: *reduction
  maximum: *number
  mean: {slots: {x: *floats}, without: axis}
  min: *reduction
  minimum: *number
  multiclass_nms3: {slots: {scores: {ranks: [3], static: [1]}}, attrs: {nms_eta: [1.0]}, without: rois_num}
  multiply: *number
  nearest_interp: {<<: *resize, attrs: {data_format: [NCHW], align_corners: [false]}}
  nonzero: {ranks: *ranks}
  not_equal: *comparison
  pad3d: {dtypes: float32, attrs: {mode: [constant, reflect, replicate], data_format: [NCDHW]}, without: paddings}
  pool2d: {dtypes: float32, attrs: {data_format: [NCHW], padding_algorithm: [EXPLICIT]}, without: kernel_size}
  pow: *floats
  prod: *reduction
  relu: *float
  relu6: *floats
  reshape:
  rnn: {slots: {x: *float}, dtypes: uint8 float32, attrs: {mode: [LSTM, GRU]}, without: sequence_length}
  round: {dtypes: float32, attrs: {decimals: [0]}}
  scale: {dtypes: int32 int64 float32, ranks: *ranks, without: scale}
  scatter_nd_add: *number
  shape: {ranks: *ranks}
  shape64: {ranks: *ranks}
  sigmoid: *float
  silu: *floats
  sin: *float
  slice:
  softmax: *floats
  split: {without: sections axis}
  split_with_num: {without: axis}
  sqrt: *float
  squeeze: {without: axis}
  stack:
  strided_slice: {without: strides}
  subtract: *number
  sum: *reduction
  swish: *floats
  tanh: *float
  tile: {ranks: *ranks, without: repeat_times}
  topk: {slots: {x: *floats}, attrs: {sorted: [true]}}
  transpose: {ranks: *ranks, attrs: {perm: *axes}}
  uniform: {dtypes: float32, without: shape min max}
  unsqueeze: {without: axis}
  where: {ranks: *ranks, slots: {x: *number, y: *number}}
  while:
