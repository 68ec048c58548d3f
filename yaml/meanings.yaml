# Where a legacy op means something else than in Paddle 2.6. tools/release_sweep.py finds such ops.
# The kernels are in ops/releases/, and the handlers in translator/op_translator/releases/.

# Before 2.5, these gave shape [1] where they now give a 0-D tensor. `squeeze2` and `unstack` did not.
scalar_makers:
  accuracy allclose arg_max arg_min auc determinant dist dot einsum equal_all frobenius_norm is_empty isfinite
  isinf isnan kldiv_loss kthvalue l1_norm logsumexp matmul matmul_v2 matrix_rank mean mode nanmedian nll_loss
  p_norm reduce_all reduce_amax reduce_amin reduce_any reduce_max reduce_mean reduce_min reduce_prod reduce_sum
  size slice trace

# Ops that computed something else before the release given.
until:
  elementwise_floordiv: "2.6"  # rounded towards zero
  elementwise_mod: "2.0"  # of integers, had the sign of X
  flip: "2.0"  # other names for the axes
  roll: "2.0"
  trace: "2.0"
  hard_swish: "2.5"  # obeyed their attributes
  relu6: "2.5"
  swish: "2.5"
  leaky_relu: "2.0"  # the larger of x and alpha * x
  pool2d: "2.0"  # an average with exclusive off was always over the whole window
  pool3d: "2.0"
  reduce_sum: "2.5"  # a sum of int32 stayed int32

# Ops that compute what their PIR op does from the release given on, or that have new attributes.
since:
  argsort: "3.0"
  assign_value: "3.0"
  cumprod: "3.0"
  histogram: "3.0"
  kldiv_loss: "3.0"
  max_pool2d_with_index: "3.0"
  max_pool3d_with_index: "3.0"
  nanmedian: "3.0"
  round: "3.0"
  scale: "3.0"
  thresholded_relu: "3.0"
  truncated_gaussian_random: "3.0"
  # negative indices count from the end
  gather: "3.0"
  gather_nd: "3.0"
  index_add: "3.0"
  index_select: "3.0"
  put_along_axis: "3.0"
  scatter: "3.0"
  scatter_nd_add: "3.0"
  take_along_axis: "3.0"
  # bounds are as in Python
  set_value: "3.0"
  slice: "3.0"
  strided_slice: "3.0"
  # docs/paddle.md describes these
  bilinear_interp: "3.0"
  nearest_interp: "3.0"
  bicubic_interp_v2: "3.3"
  bilinear_interp_v2: "3.3"
  linear_interp_v2: "3.3"
  nearest_interp_v2: "3.3"
  trilinear_interp_v2: "3.3"
  angle: "3.1"
  digamma: "3.1"
  elementwise_heaviside: "3.1"
  elementwise_max: "3.1"
  elementwise_min: "3.1"
  equal: "3.1"
  equal_all: "3.1"
  lstsq: "3.2"
  not_equal: "3.1"
  reduce_amax: "3.0"
  reduce_amin: "3.0"
  reduce_max: "3.0"
  reduce_min: "3.0"
  expand_as_v2: "3.1"
  grid_sampler: "3.2"
  hard_shrink: "3.1"
  sigmoid_cross_entropy_with_logits: "3.0"
  trace: "3.1"

# Slots and attributes beyond those of Paddle 2.6's schema, in the notation of families/.
paddle1:
  flip: {attrs: {axis: [ints, []], dims: [ints, []]}}
  generate_proposals: {outputs: "RpnRoisLod?"}  # not computed, so refused if it is read
  roll: {attrs: {dims: [longs, []]}}
  trace: {attrs: {dim1: [int, -2], dim2: [int, -1]}}

paddle3:
  adam: &amsgrad
    inputs: Moment2Max?
    outputs: Moment2MaxOut?
    attrs: {amsgrad: [bool, false]}
    refuse: amsgrad Moment2Max
  adamw: *amsgrad
  argsort: {attrs: {stable: [bool, false]}}
  assign_value: {inputs: "ValuesTensor?", refuse: ValuesTensor, attrs: {values: [scalars, []]}}
  cumprod: {attrs: {exclusive: [bool, false], reverse: [bool, false]}}
  dequantize_linear: &limits {attrs: {qmin: [int, -128], qmax: [int, 127]}}
  quantize_linear: *limits
  histogram: {inputs: "Weight?", attrs: {min: [float, 0.0], max: [float, 0.0], density: [bool, false]}}
  kldiv_loss: {attrs: {log_target: [bool, false]}}
  logsumexp: {attrs: {axis: [ints, []]}}
  max_pool2d_with_index: &ceil_mode {attrs: {ceil_mode: [bool, false]}}
  max_pool3d_with_index: *ceil_mode
  nanmedian: {attrs: {mode: [string, avg]}}
  repeat_interleave: {attrs: {output_size: [long, -1]}}  # it only announces the size
  round: {attrs: {decimals: [int, 0]}}
  scale: {inputs: "BiasTensor?"}
  thresholded_relu: {attrs: {value: [float, 0.0]}}
  truncated_gaussian_random: {attrs: {a: [float, -2.0], b: [float, 2.0]}}
