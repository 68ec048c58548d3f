# The fused layers of language models. Paddle runs them on a GPU, so every file holds their composites.
# Their quantised forms are refused.

pd_op.fused_rotary_position_embedding:
  operands: q k? v? sin? cos? position_ids?
  attrs:
    use_neox_rotary_style: [bool, true]
    time_major: [bool, false]
    rotary_emb_base: [f32, 10000.0]
  results: out_q out_k? out_v?
  domains: {position_ids: {kind: index, into: q, axis: 1}}

fused_rotary_position_embedding:
  inputs: q k? v? sin? cos? position_ids?
  outputs: out_q out_k? out_v?
  attrs:
    use_neox_rotary_style: [bool, true]
    time_major: [bool, false]
    rotary_emb_base: [float, 10000.0]
  pir: pd_op.fused_rotary_position_embedding
  one_way: true

pd_op.fused_bias_act:
  operands: x bias? dequant_scales? shift? smooth?
  attrs:
    act_method: [str, gelu]
    compute_dtype: [str, default]
    quant_scale: [f32, -1.0]
    quant_round_type: [i32, 1]
    quant_max_bound: [f32, 127.0]
    quant_min_bound: [f32, -127.0]
  note: &floats Only from floats to floats.

fused_bias_act:
  inputs: x bias? dequant_scales? shift? smooth?
  outputs: out
  attrs:
    act_method: [string, gelu]
    compute_dtype: [string, default]
    quant_scale: [float, -1.0]
    quant_round_type: [int, 1]
    quant_max_bound: [float, 127.0]
    quant_min_bound: [float, -127.0]
  refuse: dequant_scales shift smooth
  ignore: compute_dtype quant_round_type quant_max_bound quant_min_bound
  pir: pd_op.fused_bias_act
  one_way: true
  note: *floats

pd_op.fused_dropout_add:
  operands: x y seed_tensor?
  attrs: {p: scalar, is_test: bool, mode: str, seed: [i32, 0], fix_seed: [bool, false]}
  results: out seed_offset?
  note: &first_only Only the first result is computed.
  traits: random

fused_dropout_add:
  inputs: x y seed_tensor?
  outputs: out seed_offset
  attrs: {p: float, is_test: bool, mode: string, seed: [int, 0], fix_seed: [bool, false]}
  refuse: PTensor
  pir: pd_op.fused_dropout_add
  one_way: true
  note: *first_only

pd_op.fused_bias_residual_layernorm:
  operands: x bias? residual? norm_weight? norm_bias?
  attrs:
    epsilon: f32
    residual_alpha: f32
    begin_norm_axis: i32
    <<: &quantising
      quant_scale: [f32, -1.0]
      quant_round_type: [i32, 0]
      quant_max_bound: [f32, 0.0]
      quant_min_bound: [f32, 0.0]
  results: out residual_out? mean? variance?
  domains: {norm_weight: gain}
  note: &statistics Only from floats to floats. The mean and the variance are not computed.

fused_bias_residual_layernorm:
  inputs: x bias? residual? norm_weight? norm_bias?
  outputs: out residual_out? mean variance
  attrs:
    epsilon: float
    residual_alpha: float
    begin_norm_axis: int
    <<: &legacy_quantising
      quant_scale: [float, -1.0]
      quant_round_type: [int, 0]
      quant_max_bound: [float, 0.0]
      quant_min_bound: [float, 0.0]
  ignore: &bounds quant_round_type quant_max_bound quant_min_bound
  pir: pd_op.fused_bias_residual_layernorm
  one_way: true
  note: *statistics

pd_op.fused_rms_norm_quant:
  operands: x bias? residual? norm_weight norm_bias?
  attrs: {epsilon: f32, begin_norm_axis: i32, <<: *quantising}
  results: out residual_out? inv_var?
  domains: {norm_weight: gain}
  note: Only from floats to floats. Before Paddle 3.3 it is called rms_norm.

rms_norm:
  inputs: x bias? residual? norm_weight norm_bias?
  outputs: out residual_out? inv_var?
  attrs: {epsilon: float, begin_norm_axis: int, <<: *legacy_quantising}
  ignore: *bounds
  pir: pd_op.fused_rms_norm_quant
  one_way: true
  note: *floats

pd_op.fused_bias_dropout_residual_layer_norm:
  operands: x residual bias? ln_scale? ln_bias?
  attrs:
    dropout_rate: [f32, 0.5]
    is_test: [bool, false]
    dropout_fix_seed: [bool, true]
    dropout_seed: [i32, 1]
    dropout_implementation: [str, downgrade_in_infer]
    ln_epsilon: [f32, 1.0e-5]
  results: y bias_dropout_residual_out dropout_mask_out? ln_mean? ln_variance?
  domains: {ln_scale: gain}
  note: &first_two Only the first two results are computed.
  traits: random

fused_bias_dropout_residual_layer_norm:
  inputs: X Residual Bias? LnScale? LnBias?
  outputs: Y BiasDropoutResidualOut DropoutMaskOut LnMean LnVariance
  attrs:
    dropout_rate: [float, 0.5]
    is_test: [bool, false]
    dropout_fix_seed: [bool, true]
    dropout_seed: [int, 1]
    dropout_implementation: [string, downgrade_in_infer]
    ln_epsilon: [float, 1.0e-5]
  pir: pd_op.fused_bias_dropout_residual_layer_norm
  one_way: true
  note: *first_two

pd_op.top_p_sampling:
  operands: x ps threshold? topp_seed?
  attrs: {seed: [i64, -1], k: [i32, 0], mode: [str, truncate]}
  results: out ids topk_scores? topk_ids?
  domains: {x: probability, ps: probability, threshold: probability}
  note: A seed for each row (topp_seed) is refused.
  traits: random

top_p_sampling:
  inputs: x ps threshold?
  outputs: out ids
  attrs: {seed: [int, -1]}
  pir: pd_op.top_p_sampling
  fixed: {mode: truncated}
  one_way: true
