# Where Paddle lets several names share one buffer. translator/aliasing/ reads this.

# The executor may have these ops write over their first operand, if no later op reads that very name.
# In 2.6.2 they are those with `has_infer_inplace`, and in 3.3.1 those that have a variant with `_`.
legacy_reusing: >-
  abs acos acosh addmm affine_channel asin asinh assign atan atanh bce_loss bitwise_and bitwise_not bitwise_or
  bitwise_xor brelu c_allreduce_max c_allreduce_min c_allreduce_prod c_allreduce_sum ceil check_finite_and_unscale
  clip cos cosh cumprod cumsum digamma elementwise_add elementwise_mod elementwise_sub elu erf erfinv exp expm1
  exponential fill_any fill_diagonal fill_diagonal_tensor flatten2 flatten_contiguous_range floor gaussian_inplace
  i0 identity_loss index_add index_put leaky_relu lerp lgamma lod_reset log log10 log1p log2 logical_and logical_not
  logical_or logical_xor logit lu polygamma pow put_along_axis reciprocal relu renorm reshape reshape2 round rsqrt
  scale scatter set_value sigmoid sigmoid_cross_entropy_with_logits sin sinh soft_relu softmax
  softmax_with_cross_entropy sqrt squeeze2 sum tan tanh thresholded_relu trunc uniform_random_inplace unsqueeze2
  where
pir_reusing: >-
  abs acos acosh add addmm affine_channel all_reduce asin asinh assign assign_value atan atanh baddbmm batch_norm
  bce_loss bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor broadcast
  c_allreduce_sum cast ceil clip coalesce_tensor copysign cos cosh cross_entropy_with_softmax cumprod cumsum
  dequantize_linear digamma divide dropout elu equal erf erfinv exp expm1
  fake_quantize_dequantize_moving_average_abs_max fake_quantize_moving_average_abs_max fake_quantize_range_abs_max
  fill fill_diagonal fill_diagonal_tensor flatten floor floor_divide full gammaincc gammaln gaussian_inplace
  greater_equal greater_than hardtanh i0 identity_loss increment index_add index_put l1_norm leaky_relu lerp
  less_equal less_than lgamma log log10 log1p log2 logical_and logical_not logical_or logical_xor logit lu
  masked_fill moving_average_abs_max_scale multiply not_equal polygamma pow put_along_axis quantize_linear
  reciprocal relu remainder renorm reshape round rsqrt scale scatter set_value set_value_with_tensor sigmoid
  sigmoid_cross_entropy_with_logits silu sin sinh softmax sqrt square squeeze subtract sync_calc_stream tan tanh
  thresholded_relu transpose tril triu trunc uniform_inplace unsqueeze where

# Other ops that may name one variable as their operand and their result, besides pointwise ones.
legacy_safe_in_place: c_sync_comm_stream depend increment

# The predictor hands on the operand's buffer, and the executor a copy.
legacy_sometimes_shared: dropout
pir_sometimes_shared: dropout squeeze unsqueeze
