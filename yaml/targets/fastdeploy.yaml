# FastDeploy 1.0.7 with its Paddle Inference back end: a Paddle between 2.4 and 2.5, with oneDNN on.
# translator/targets/table.py explains the keys, and translator/targets/fastdeploy.py has the limits that are not data.
title: FastDeploy
every_op: {dtypes: float32 float64, ranks: [1, 2, 3, 4, 5, 6]}
inputs: {dtypes: uint8 int32 int64 float32, at_least: 1}
outputs: {dtypes: uint8 int32 int64 float32}
as_float32:
  complex64: >-
    abs angle as_complex as_real complex fft_c2c fft_c2r fft_r2c imag real reshape2 slice squeeze2 stft transpose2
    unsqueeze2
ops:
  # Any dtype
  assign: &any {dtypes: bool int32 int64 float32 float64}
  broadcast_tensors: *any
  cast: {dtypes: bool uint8 int32 int64 float16 float32 float64}
  concat: *any
  conditional_block: &flow {dtypes: bool int32 int64 float32 float64, ranks: [0, 1, 2, 3, 4, 5, 6]}
  equal: *any
  expand_v2: *any
  fill_any_like: *any
  fill_constant: *any
  flatten_contiguous_range: *any
  flip: *any
  greater_equal: *any
  greater_than: *any
  less_equal: *any
  less_than: *any
  logical_and: *any
  logical_not: *any
  logical_or: *any
  logical_xor: *any
  not_equal: *any
  read_from_array: *any
  reshape2: *flow
  reverse: {dtypes: bool int32 int64 float32 float64}
  select_input: *any
  sequence_mask: *any
  shape: *any
  slice: *any
  split: *any
  squeeze2: *any
  strided_slice: *any
  tile: *any
  transpose2: *any
  unsqueeze2: *any
  where_index: *any
  while: *flow
  write_to_array: *any

  # Numbers
  abs: &numbers {dtypes: int32 int64 float32 float64}
  arg_max: *numbers
  arg_min: *numbers
  argsort: *numbers
  assign_value: {dtypes: bool int32 int64 float32}
  clip: *numbers
  cross: *numbers
  cumprod: *numbers
  cumsum: *numbers
  diag_embed: *numbers
  diag_v2: *numbers
  diagonal: *numbers
  elementwise_add: *numbers
  elementwise_div: *numbers
  elementwise_fmax: *numbers
  elementwise_fmin: *numbers
  elementwise_heaviside: *numbers
  elementwise_max: *numbers
  elementwise_min: *numbers
  elementwise_mod: *numbers
  elementwise_mul: *numbers
  elementwise_pow: *numbers
  elementwise_sub: *numbers
  eye: *numbers
  gather: *numbers
  gather_nd: *numbers
  gather_tree: {dtypes: int32 int64}
  increment: *numbers
  index_add: *numbers
  index_sample: *numbers
  index_select: *numbers
  kron: *numbers
  kthvalue: *numbers
  linspace: *numbers
  lod_array_length: *numbers
  masked_select: {<<: *numbers, slots: {Mask: {dtypes: bool}}}
  meshgrid: *numbers
  mode: *numbers
  one_hot_v2: *numbers
  put_along_axis: {<<: *numbers, attrs: {Reduce: [assign, add, mul, multiply], Include_self: [true]}}
  range: *numbers
  reduce_max: *numbers
  reduce_min: *numbers
  reduce_prod: *numbers
  reduce_sum: *any
  repeat_interleave: *numbers
  roll: *numbers
  scale: *numbers
  scatter: *numbers
  scatter_nd_add: *numbers
  searchsorted: *numbers
  set_value: *numbers
  stack: *numbers
  sum: *numbers
  take_along_axis: *numbers
  tensor_array_to_tensor: *numbers
  top_k_v2: *numbers
  tril_triu: *numbers
  unbind: *numbers
  unique: *numbers
  unique_consecutive: *numbers
  unstack: *numbers
  where: {<<: *numbers, slots: {Condition: {dtypes: bool}}}

  # Integers and bools
  bincount: *numbers
  bitwise_and: &bits {dtypes: bool int32 int64}
  bitwise_not: *bits
  bitwise_or: *bits
  bitwise_xor: *bits
  isclose: &test {slots: {Out: {dtypes: bool}}}
  isfinite_v2: *test
  isinf_v2: *test
  isnan_v2: *test

  # Floats
  acos:
  acosh:
  addmm:
  asin:
  asinh:
  atan:
  atan2:
  atanh:
  bce_loss:
  brelu:
  ceil:
  celu:
  cholesky:
  cos:
  cosh:
  digamma:
  elu:
  erf:
  erfinv:
  exp:
  expm1:
  floor:
  gelu:
  hard_shrink:
  hard_sigmoid:
  hard_swish:
  huber_loss:
  inverse:
  label_smooth:
  leaky_relu:
  lerp:
  lgamma:
  log:
  log10:
  log1p:
  log2:
  logcumsumexp:
  logit:
  logsigmoid:
  logsumexp:
  maxout:
  mish: {attrs: {threshold: [20.0]}}
  mv:
  p_norm:
  pow:
  prelu:
  reciprocal:
  reduce_mean:
  relu:
  relu6:
  rsqrt:
  selu:
  sigmoid:
  sign:
  silu:
  sin:
  sinh:
  softmax:
  softshrink:
  softsign:
  solve:
  sqrt:
  square:
  stanh:
  swish:
  tan:
  tanh:
  tanh_shrink:
  thresholded_relu:
  trunc:
  matmul_v2: {ranks: [2, 3, 4, 5, 6]}
  softplus: {attrs: {beta: [1.0], threshold: [20.0]}}
  determinant:
  slogdeterminant:

  # Spectra
  angle:
  as_complex:
  as_real:
  complex:
  fft_c2c:
  fft_c2r:
  fft_r2c:
  frame: *numbers
  imag:
  overlap_add: *numbers
  real:
  stft: {attrs: {onesided: [true]}}

  # Random numbers
  bernoulli:
  dirichlet:
  gaussian_random: &drawn {slots: {ShapeTensor: {dtypes: int32 int64}, ShapeTensorList: {dtypes: int32 int64}}}
  gumbel_softmax:
  multinomial: {slots: {Out: {dtypes: int64}}}
  poisson:
  randint: {dtypes: int32 int64}
  uniform_random: *drawn

  # Layers
  affine_grid: {slots: {OutputShape: {dtypes: int32}}}
  batch_norm: {needs: Scale Bias, without: SavedMean SavedVariance ReserveSpace}
  bicubic_interp_v2: &resize {slots: {OutSize: {dtypes: int32}, SizeTensor: {dtypes: int32}}}
  bilinear_interp_v2: *resize
  linear_interp_v2: *resize
  trilinear_interp_v2: *resize
  nearest_interp_v2: {attrs: {align_corners: [false], data_layout: [NCHW]}, without: OutSize SizeTensor Scale}
  channel_shuffle:
  conv2d: &channels_first {attrs: {data_format: [NCHW, NCDHW]}}
  conv2d_transpose: *channels_first
  conv3d: *channels_first
  conv3d_transpose: *channels_first
  depthwise_conv2d: *channels_first
  depthwise_conv2d_transpose: *channels_first
  fold:
  grid_sampler:
  group_norm: {without: Mean Variance}
  instance_norm: {without: SavedMean SavedVariance}
  layer_norm: {needs: Scale Bias, without: Mean Variance}
  lookup_table_v2: *numbers
  max_pool2d_with_index: &indexed {slots: {Mask: {dtypes: int32}}}
  max_pool3d_with_index: *indexed
  pad3d: {without: Paddings}
  pixel_shuffle:
  pixel_unshuffle:
  pool2d: *channels_first
  pool3d: *channels_first
  rnn: {slots: {SequenceLength: {dtypes: int32}}}
  softmax_with_cross_entropy: *numbers
  temporal_shift:
  unfold:
  viterbi_decode: *numbers

  # Detection
  box_coder:
  collect_fpn_proposals: *numbers
  deformable_conv:
  deformable_conv_v1:
  distribute_fpn_proposals: *numbers
  generate_proposals_v2: *numbers
  matrix_nms: *numbers
  multiclass_nms3: *numbers
  nms: *numbers
  prior_box:
  psroi_pool: *numbers
  roi_align: *numbers
  roi_pool: *numbers
  yolo_box: *numbers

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
  round:
