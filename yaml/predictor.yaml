# Paddle 3's inference predictor with its default settings, which turn oneDNN on. It covers 3.0 to 3.3.
# `python -m tools.check_networks paddle` and `tools.check_targets paddle` hold this against the real one.

# The ops that oneDNN runs on float32 and bfloat16.
in_onednn: >-
  abs add add_n batch_norm batch_norm_ bilinear_interp cast clip concat conv2d conv2d_transpose conv3d
  depthwise_conv2d divide elu exp expand fc flatten gelu hardswish layer_norm leaky_relu log_softmax lrn matmul
  matmul_with_flatten max mean min mish multiply nearest_interp pad pad3d pool2d prelu relu relu6 reshape round
  scale sigmoid slice softmax softplus split split_with_num sqrt squeeze stack subtract sum swish tanh transpose

# Those whose result keeps the blocks of channels in which a convolution leaves its own.
keeping_blocks: >-
  abs add add_n batch_norm batch_norm_ clip concat divide dropout elu exp gelu hardsigmoid hardswish leaky_relu
  log_softmax lrn mish multiply pool2d prelu relu relu6 round scale sigmoid slice softmax softplus split
  split_with_num sqrt subtract swish tanh

# Those that it runs on int8 and uint8 too, where it saturates and Paddle's own kernels wrap round.
saturating: add multiply scale subtract

# Ops that oneDNN lacks, and that a fusion may make part of the op before them.
fused_into_onednn: dropout hardsigmoid unsqueeze

# What may be removed, or give its operand's memory a second name.
passing_on: assign cast dropout flatten reshape scale share_data share_data_ squeeze unsqueeze

# What Paddle's own kernels run in some release, and may run in place on the first operand.
overwriting: >-
  acos acosh addmm affine_channel asin asinh atan atanh baddbmm bce_loss ceil copysign cos cosh
  cross_entropy_with_softmax cumprod cumsum digamma divide dropout erf erfinv expm1 fill fill_diagonal
  fill_diagonal_tensor floor floor_divide gammaincc gammaln hardtanh i0 increment index_add index_put lerp lgamma
  log log10 log1p log2 logit masked_fill polygamma pow put_along_axis reciprocal remainder renorm rint rsqrt
  scatter set_value set_value_with_tensor sigmoid_cross_entropy_with_logits silu sin sinh square tan
  thresholded_relu tril triu trunc

# The same for dtypes that oneDNN lacks, which the result of a `cast` or a `shape` may have.
overwriting_other_dtypes: >-
  abs add bitwise_and bitwise_not bitwise_or bitwise_xor clip elu exp leaky_relu multiply relu round scale sigmoid
  softmax sqrt subtract tanh

# The activations that fusions take in.
activations: abs clip gelu hardsigmoid hardswish leaky_relu mish relu relu6 sigmoid sqrt swish tanh

# For each op, the readers that it is fused with. Fusions pay no heed to the dtype, and the fused ops have no
# kernel for float64 or for integers. `activations` stands for those above.
fusions:
  add: activations scale
  batch_norm: relu
  batch_norm_: relu
  conv2d: activations add batch_norm batch_norm_
  conv2d_transpose: add batch_norm batch_norm_
  conv3d: add
  depthwise_conv2d: activations add batch_norm batch_norm_
  divide: scale
  matmul: activations add reshape scale transpose
  multiply: activations scale unsqueeze
  scale: matmul
  softplus: activations
  squeeze: transpose
  subtract: activations scale
  transpose: matmul reshape scale unsqueeze
