# Attributes that Paddle allows on many legacy ops without declaring them in the op's schema.
# An op's own entry wins where it declares the same name.

# These never change what Paddle 2.6 computes on the CPU, but for the cases in translator/legacy/onednn.py.
# `python -m tools.check_attributes` measures that.
irrelevant:
  # bookkeeping
  - "@ENABLE_CACHE_RUNTIME_CONTEXT@"
  - grad_merge_cond_name
  - op_callstack
  - op_device
  - op_namescope
  - op_role
  - op_role_var
  - pirtool.slots
  - skip_eager_deletion_vars
  - struct_name
  - with_quant_attr
  # choice of kernel or algorithm
  - exhaustive_search
  - force_cpu
  - is_test
  - use_addto
  - use_cudnn
  - use_mkldnn
  - use_onednn
  - use_quantizer
  - workspace_size_MB
  - x_data_format
  - y_data_format
  # the scales that only oneDNN's int8 kernels read
  - force_fp32_output
  - Scale_in
  - Scale_in_eltwise
  - Scale_out
  - Scale_weights
  - Scale_x
  - Scale_y
  - scale_out
  - scale_x
  - scale_y
  # parameters of a fused activation, which `neutral` below keeps switched off
  - fuse_activation_alpha
  - fuse_activation_beta
  - fuse_activation_scale
  - fuse_alpha
  - fuse_beta
  - fuse_brelu_threshold

# The precision in which oneDNN is to work. With `use_mkldnn`, bfloat16 is refused.
onednn_precision: [mkldnn_data_type, onednn_data_type]

# What quantisation tools note down, as patterns. It changes no result, and is kept for runtimes to read.
tool_notes:
  - "*[0-9]_threshold"
  - "[A-Z]*_threshold"
  - "*_quant_scale"
  - "[A-Z]*_scale"
  - activation_bits
  - bit_length
  - enable_int8
  - in_pylayer  # pirtool's own, on the forward ops of a pylayer
  - pylayer_backward  # likewise, on the last of them
  - input_scale
  - input_threshold
  - out_scale
  - out_threshold
  - output_scale
  - quant_axis
  - quantization_type
  - quantize_weight_bits
  - skip_quant
  - support_int8
  - weight_bits
  - weight_scale
  - weight_threshold
  - with_quant_attr

# These ask some kernels for fused work. They are accepted at the value that asks for none.
neutral:
  "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@": false
  fuse_activation: ""
  fuse_activation_type: ""
  fuse_brelu: false
  fuse_relu: false
  fuse_relu_before_depthwise_conv: false
  fuse_residual_connection: false
  fuse_with_relu: false
  fused_output_scale: 1.0
  fused_reshape2_shape: []
  fused_reshape_Out: []
  fused_reshape_X: []
  fused_reshape_Y: []
  fused_transpose_Out: []
  fused_transpose_X: []
  fused_transpose_Y: []

# The first of those skips an op's shape inference, which only these kernels do for themselves.
shaping_kernels: [fc, fused_embedding_seq_pool, fused_embedding_seq_pool_grad, hash, sequence_enumerate]

# Notes that Paddle 3 attaches to any op.
pir_irrelevant:
  - chunk_id
  - fake_false_branch
  - op_callstack
  - op_dist_attr
  - op_namescope
  - op_role
  - origin_id
  - persistable
  - stop_gradient
  - struct_name

# Slots and attributes that Paddle's exports lack unless they are filled. Other runtimes trip over empty ones.
unwritten_when_empty:
  batch_norm: ReserveSpace
  conv2d: Bias ResidualData
  conv3d: Bias ResidualData
  depthwise_conv2d: Bias ResidualData
  set_value: values bool_values fp16_values fp32_values fp64_values int32_values int64_values

# What Paddle 2.6.2 writes as its version, and the revision of each op that it has revised.
legacy_version: 2006002
op_versions:
  affine_grid: 1
  allclose: 2
  auc: 1
  clip: 1
  coalesce_tensor: 2
  collect_fpn_proposals: 1
  conv2d: 1
  conv2d_transpose: 2
  conv3d: 1
  conv3d_transpose: 1
  cudnn_lstm: 1
  cumsum: 1
  data_norm: 1
  depthwise_conv2d: 1
  depthwise_conv2d_transpose: 1
  dequantize: 1
  distribute_fpn_proposals: 2
  elementwise_add: 1
  elementwise_div: 1
  elementwise_mul: 1
  elementwise_pow: 1
  elementwise_sub: 1
  equal: 1
  fake_channel_wise_dequantize_max_abs: 2
  fake_channel_wise_quantize_abs_max: 1
  fill_constant: 2
  flip: 1
  gather: 1
  generate_proposal_labels: 2
  generate_proposals: 2
  generate_proposals_v2: 1
  greater_equal: 1
  greater_than: 1
  grid_sampler: 1
  hard_shrink: 1
  instance_norm: 1
  lamb: 1
  leaky_relu: 1
  less_equal: 1
  less_than: 1
  linspace: 1
  lookup_table: 1
  lookup_table_v2: 1
  lstsq: 1
  matmul: 1
  matrix_nms: 1
  mish: 1
  momentum: 1
  moving_average_abs_max_scale: 2
  not_equal: 1
  p_norm: 1
  pixel_shuffle: 1
  print: 1
  quantize: 2
  rank_attention: 1
  requantize: 1
  roi_align: 3
  roi_pool: 2
  roll: 2
  seed: 1
  send_and_recv: 1
  set_value: 4
  softplus: 1
  trace: 1
  transfer_layout: 1
  unique_consecutive: 1
  yolo_box: 1
