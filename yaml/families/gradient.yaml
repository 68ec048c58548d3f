# Paddle 3's named gradient ops, with Paddle's own operands. Each is computed from the rules of its parent.
# ops/definitions/layouts.py explains the keys, and what an entry takes from its parent.
# Translation and `grad --native` emit those that are not `plain`. A file also gets plain ops where releases
# differ (releases.yaml), and where Paddle's kernel is wrong for some operands
# (translator/targets/rewrites/gradient_kernels.py).

# First order: activation

pd_op.celu_grad: {operands: x out_grad}
pd_op.elu_grad: {operands: x out out_grad}
pd_op.gelu_grad: {operands: x out_grad, legacy_form: true}
pd_op.hardshrink_grad: {operands: x out_grad}
pd_op.hardsigmoid_grad: {operands: out out_grad}
pd_op.hardswish_grad: {operands: x out_grad}
pd_op.hardtanh_grad: {operands: x out_grad}
pd_op.leaky_relu_grad: {operands: x out_grad}
pd_op.log_softmax_grad: {operands: out out_grad}
pd_op.logsigmoid_grad: {operands: x out_grad}
pd_op.maxout_grad: {operands: x out out_grad}
pd_op.mish_grad: {operands: x out_grad}
pd_op.prelu_grad: {operands: x alpha out_grad, results: x_grad alpha_grad}
pd_op.relu6_grad: {operands: out out_grad}
pd_op.relu_grad: {operands: out out_grad, legacy_form: true}
pd_op.selu_grad: {operands: out out_grad, plain: true}
pd_op.sigmoid_grad: {operands: out out_grad, legacy_form: true}
pd_op.silu_grad: {operands: x out out_grad}
pd_op.soft_relu_grad: {operands: x out out_grad, plain: true}
pd_op.softmax_grad: {operands: out out_grad, legacy_form: true}
pd_op.softplus_grad: {operands: x out_grad}
pd_op.softshrink_grad: {operands: x out_grad}
pd_op.softsign_grad: {operands: x out_grad}
pd_op.stanh_grad: {operands: x out_grad}
pd_op.swish_grad: {operands: x out_grad}
pd_op.tanh_shrink_grad: {operands: x out_grad}
pd_op.thresholded_relu_grad: {operands: x out_grad}

# First order: conv

pd_op.conv2d_grad: {operands: input filter out_grad, results: input_grad filter_grad, legacy_form: true}
pd_op.conv2d_transpose_grad:
  operands: x filter out_grad output_size=ints
  results: x_grad filter_grad
  legacy_form: true
pd_op.conv3d_grad: {operands: input filter out_grad, results: input_grad filter_grad, legacy_form: true}
pd_op.conv3d_transpose_grad: {operands: x filter out_grad, results: x_grad filter_grad}
pd_op.deformable_conv_grad:
  operands: x offset filter mask? out_grad
  results: x_grad offset_grad filter_grad mask_grad
  plain: true
pd_op.depthwise_conv2d_grad:
  operands: input filter out_grad
  results: input_grad filter_grad
  legacy_form: true
pd_op.depthwise_conv2d_transpose_grad:
  operands: x filter out_grad output_size=ints
  results: x_grad filter_grad
pd_op.fold_grad: {operands: x out_grad}
pd_op.unfold_grad: {operands: x out_grad}

# First order: creation

pd_op.fill_diagonal_grad: {operands: out_grad}
pd_op.fill_diagonal_tensor_grad: {operands: out_grad}
pd_op.fill_grad: {operands: out_grad value=f32}
pd_op.multiplex_grad: {operands: inputs* index out_grad, results: inputs_grad*}

# First order: detection

pd_op.psroi_pool_grad:
  operands: x boxes boxes_num? out_grad
pd_op.roi_pool_grad:
  operands: x boxes boxes_num? arg_max out_grad
pd_op.yolo_loss_grad:
  operands: x gt_box gt_label gt_score? objectness_mask gt_match_mask loss_grad
  results: x_grad gt_box_grad gt_label_grad gt_score_grad
  plain: true

# First order: fft

pd_op.fft_c2c_grad: {operands: out_grad}
pd_op.fft_c2r_grad: {operands: out_grad}
pd_op.fft_r2c_grad: {operands: x out_grad}
pd_op.frame_grad: {operands: x out_grad}
pd_op.overlap_add_grad: {operands: x out_grad}
pd_op.stft_grad: {operands: x window out_grad}

# First order: geometric

pd_op.segment_pool_grad:
  operands: x segment_ids out summed_ids? out_grad
pd_op.send_u_recv_grad:
  operands: x src_index dst_index out? dst_count? out_grad
pd_op.send_ue_recv_grad:
  operands: x y src_index dst_index out? dst_count? out_grad
  results: x_grad y_grad
pd_op.send_uv_grad: {operands: x y src_index dst_index out_grad, results: x_grad y_grad, plain: true}

# First order: incubate

pd_op.cvm_grad: {operands: x cvm out_grad, plain: true}
pd_op.flash_attn_grad:
  operands: q k v out softmax_lse? seed_offset? attn_mask? out_grad
  results: q_grad k_grad v_grad
  without: return_softmax is_test rng_name
  plain: true
pd_op.fused_elemwise_activation_grad:
  operands: x? y out intermediate_out? out_grad
  results: x_grad y_grad
  plain: true
pd_op.fused_softmax_mask_grad: {operands: out out_grad}
pd_op.fused_softmax_mask_upper_triangle_grad: {operands: Out Out_grad, results: X_grad}
pd_op.memory_efficient_attention_grad:
  operands: >-
    query key value bias? cu_seqlens_q? cu_seqlens_k? output logsumexp? seed_and_offset? output_grad
    max_seqlen_q=i64 max_seqlen_k=i64
  results: query_grad key_grad value_grad bias_grad
  without: is_test
  plain: true
pd_op.partial_concat_grad: {operands: x* out_grad, results: x_grad*}
pd_op.partial_sum_grad: {operands: x* out_grad, results: x_grad*}
pd_op.swiglu_grad:
  operands: x y? out_grad
  results: x_grad y_grad

# First order: indexing

pd_op.embedding_grad: {operands: x weight out_grad, results: weight_grad, without: sparse, legacy_form: true}
pd_op.gather_grad: {operands: x index out_grad axis=i32, plain: true}
pd_op.gather_nd_grad: {operands: x index out_grad}
pd_op.index_add_grad: {operands: index add_value out_grad, results: x_grad add_value_grad}
pd_op.index_put_grad: {operands: x indices* value out_grad, results: x_grad value_grad}
pd_op.index_sample_grad: {operands: x index out_grad}
pd_op.index_select_grad: {operands: x index out_grad}
pd_op.masked_fill_grad: {operands: x mask value out_grad, results: x_grad value_grad}
pd_op.masked_select_grad: {operands: x mask out_grad}
pd_op.put_along_axis_grad:
  operands: arr indices values out out_grad
  results: arr_grad values_grad
  plain: true
pd_op.repeat_interleave_grad: {operands: x out_grad}
pd_op.repeat_interleave_with_tensor_index_grad: {operands: x repeats out_grad}
pd_op.scatter_grad: {operands: index updates out_grad, results: x_grad updates_grad, plain: true}
pd_op.scatter_nd_add_grad: {operands: index updates out_grad, results: x_grad updates_grad}
pd_op.take_along_axis_grad: {operands: arr indices out_grad, results: arr_grad}

# First order: linalg

pd_op.addmm_grad: {operands: input x y out_grad, results: input_grad x_grad y_grad}
pd_op.baddbmm_grad: {operands: input x y out_grad, results: input_grad x_grad y_grad, plain: true}
pd_op.bilinear_grad: {operands: x y weight out_grad, results: x_grad y_grad weight_grad bias_grad}
pd_op.bmm_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.cholesky_grad: {operands: out out_grad, plain: true}
pd_op.cholesky_solve_grad: {operands: x y out out_grad, results: x_grad y_grad, plain: true}
pd_op.cross_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.det_grad: {operands: x out out_grad, plain: true}
pd_op.diag_grad: {operands: x out_grad, without: padding_value}
pd_op.diagonal_grad: {operands: x out_grad}
pd_op.dist_grad: {operands: x y out out_grad, results: x_grad y_grad}
pd_op.dot_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.eig_grad:
  operands: out_w out_v out_w_grad? out_v_grad?
  plain: true
pd_op.eigh_grad: {operands: out_w out_v out_w_grad out_v_grad, without: UPLO, plain: true}
pd_op.eigvalsh_grad: {operands: eigenvectors eigenvalues_grad, plain: true}
pd_op.einsum_grad:
  operands: x_shape* inner_cache* out_grad
  results: x_grad*
  parent_values: {x_shape: x}
  plain: true
pd_op.frobenius_norm_grad: {operands: x out out_grad axis=ints}
pd_op.inverse_grad: {operands: out out_grad}
pd_op.kron_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.lu_grad: {operands: x out pivots out_grad}
pd_op.lu_solve_grad: {operands: b lu pivots out out_grad, results: b_grad lu_grad, plain: true}
pd_op.lu_unpack_grad: {operands: x y l u pmat l_grad u_grad, plain: true}
pd_op.matmul_grad: {operands: x y out_grad, results: x_grad y_grad, legacy_form: true}
pd_op.matrix_power_grad: {operands: x out out_grad}
pd_op.multi_dot_grad: {operands: x* out_grad, results: x_grad*}
pd_op.mv_grad: {operands: x vec out_grad, results: x_grad vec_grad}
pd_op.norm_grad: {operands: x norm out_grad, plain: true}
pd_op.p_norm_grad: {operands: x out out_grad, plain: true}
pd_op.qr_grad: {operands: x q r q_grad r_grad, plain: true}
pd_op.renorm_grad: {operands: x out_grad}
pd_op.slogdet_grad: {operands: x out out_grad}
pd_op.slogdet_v2_grad: {operands: x sign logdet sign_grad logdet_grad}
pd_op.solve_grad: {operands: x y out out_grad, results: x_grad y_grad}
pd_op.spectral_norm_grad: {operands: weight u v out_grad, results: weight_grad, plain: true}
pd_op.squared_l2_norm_grad: {operands: x out_grad}
pd_op.svd_grad:
  operands: x u vh s u_grad? vh_grad? s_grad?
pd_op.svdvals_grad: {operands: x s_grad}
pd_op.trace_grad: {operands: x out_grad}
pd_op.triangular_solve_grad: {operands: x y out out_grad, results: x_grad y_grad, plain: true}
pd_op.tril_grad: {operands: out_grad}
pd_op.triu_grad: {operands: out_grad}

# First order: loss

pd_op.bce_loss_grad: {operands: input label out_grad, results: input_grad}
pd_op.cross_entropy_with_softmax_grad:
  operands: label softmax loss_grad
  results: input_grad
  shaped_like: {input: softmax}
  domains: {label: {kind: index, into: softmax, axis: axis, ignored: ignore_index}}
  note: The gradient is right for any soft labels; Paddle's only for those that sum to 1.
  legacy_form: true
pd_op.hinge_loss_grad: {operands: logits labels loss_grad, results: logits_grad}
pd_op.hsigmoid_loss_grad:
  operands: x w label path? code? bias? pre_out out_grad
  results: x_grad w_grad bias_grad
  plain: true
pd_op.huber_loss_grad: {operands: residual out_grad, results: input_grad label_grad}
pd_op.identity_loss_grad: {operands: x out_grad}
pd_op.kldiv_loss_grad: {operands: x label out_grad}
pd_op.label_smooth_grad: {operands: out_grad, results: label_grad}
pd_op.log_loss_grad: {operands: input label out_grad, results: input_grad}
pd_op.margin_cross_entropy_grad: {operands: logits label softmax loss_grad, results: logits_grad}
pd_op.nll_loss_grad:
  operands: input label weight? total_weight out_grad
  results: input_grad
pd_op.sigmoid_cross_entropy_with_logits_grad:
  operands: x label pos_weight? out_grad
  plain: true
pd_op.warprnnt_grad: {operands: input input_lengths warprnntgrad loss_grad, results: input_grad, plain: true}

# First order: manipulation

pd_op.broadcast_tensors_grad: {operands: input* out_grad*, results: input_grad*}
pd_op.concat_grad: {operands: x* out_grad axis=i32, results: x_grad*}
pd_op.crop_grad: {operands: x out_grad offsets=ints}
pd_op.expand_as_grad: {operands: x out_grad, shaped_like: {"y": out_grad}, plain: true}
pd_op.expand_grad: {operands: x out_grad shape=ints}
pd_op.flatten_grad: {operands: x out_grad, without: start_axis stop_axis, domains: {x: shape}}
pd_op.meshgrid_grad: {operands: inputs* out_grad*, results: inputs_grad*}
pd_op.pad3d_grad: {operands: x out_grad paddings=ints}
pd_op.pad_grad: {operands: x out_grad pad_value=f32}
pd_op.reshape_grad: {operands: x out_grad, domains: {x: shape}}
pd_op.roll_grad: {operands: x out_grad shifts=ints}
pd_op.set_value_grad:
  plain: true
  operands: out_grad
  without: axes decrease_axes none_axes shape values
  note: As in Paddle it copies the cotangent, since it is not told which elements were set.
pd_op.set_value_with_tensor_grad:
  operands: values out_grad starts=ints ends=ints steps=ints
  results: x_grad values_grad
  plain: true
pd_op.slice_grad: {operands: input out_grad starts=ints ends=ints, results: input_grad}
pd_op.split_grad: {operands: out_grad* axis=i32, plain: true}
pd_op.squeeze_grad: {operands: x out_grad axis=ints, domains: {x: shape}}
pd_op.stack_grad: {operands: x* out_grad, results: x_grad*}
pd_op.strided_slice_grad: {operands: x out_grad starts=ints ends=ints strides=ints}
pd_op.tile_grad: {operands: x out_grad repeat_times=ints}
pd_op.transpose_grad: {operands: out_grad}
pd_op.unsqueeze_grad: {operands: x out_grad axis=ints, domains: {x: shape}}
pd_op.unstack_grad: {operands: out_grad*, without: num}

# First order: math

pd_op.abs_grad: {operands: x out_grad}
pd_op.acos_grad: {operands: x out_grad}
pd_op.acosh_grad: {operands: x out_grad}
pd_op.add_grad: {operands: x y out_grad, results: x_grad y_grad, attrs: {axis: [i32, -1]}}
pd_op.add_position_encoding_grad: {operands: x out_grad}
pd_op.angle_grad: {operands: x out_grad}
pd_op.asin_grad: {operands: x out_grad}
pd_op.asinh_grad: {operands: x out_grad}
pd_op.atan2_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.atan_grad: {operands: x out_grad}
pd_op.atanh_grad: {operands: x out_grad}
pd_op.ceil_grad: {operands: out_grad}
pd_op.clip_grad: {operands: x out_grad min=f32 max=f32}
pd_op.complex_grad: {operands: real imag out_grad, results: real_grad imag_grad}
pd_op.copysign_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.cos_grad: {operands: x out_grad}
pd_op.cosh_grad: {operands: x out_grad}
pd_op.digamma_grad: {operands: x out_grad}
pd_op.divide_grad: {operands: x y out out_grad, results: x_grad y_grad, attrs: {axis: [i32, -1]}}
pd_op.elementwise_pow_grad: {operands: x y out_grad, results: x_grad y_grad, plain: true}
pd_op.erf_grad: {operands: x out_grad}
pd_op.erfinv_grad: {operands: out out_grad}
pd_op.exp_grad: {operands: out out_grad}
pd_op.expm1_grad: {operands: out out_grad}
pd_op.floor_grad: {operands: out_grad}
pd_op.fmax_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.fmin_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.gammaincc_grad: {operands: x y out_grad, results: y_grad, plain: true}
pd_op.gammaln_grad: {operands: x out_grad}
pd_op.heaviside_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.i0_grad: {operands: x out_grad}
pd_op.i0e_grad: {operands: x out out_grad}
pd_op.i1_grad: {operands: x out out_grad}
pd_op.i1e_grad: {operands: x out out_grad}
pd_op.imag_grad: {operands: out_grad}
pd_op.l1_norm_grad: {operands: x out_grad}
pd_op.lerp_grad: {operands: x y weight out out_grad, results: x_grad y_grad}
pd_op.lgamma_grad: {operands: x out_grad}
pd_op.log10_grad: {operands: x out_grad}
pd_op.log1p_grad: {operands: x out_grad}
pd_op.log2_grad: {operands: x out_grad}
pd_op.log_grad: {operands: x out_grad}
pd_op.logit_grad: {operands: x out_grad}
pd_op.maximum_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.minimum_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.multiply_grad: {operands: x y out_grad, results: x_grad y_grad, attrs: {axis: [i32, -1]}}
pd_op.polygamma_grad: {operands: x out_grad}
pd_op.pow_grad: {operands: x out_grad, attrs: {"y": [f32, -1.0]}}
pd_op.real_grad: {operands: out_grad}
pd_op.reciprocal_grad: {operands: out out_grad}
pd_op.remainder_grad: {operands: x y out_grad, results: x_grad y_grad}
pd_op.round_grad: {operands: out_grad, without: decimals}
pd_op.rsqrt_grad: {operands: out out_grad}
pd_op.sin_grad: {operands: x out_grad}
pd_op.sinh_grad: {operands: x out_grad}
pd_op.sqrt_grad: {operands: out out_grad}
pd_op.square_grad: {operands: x out_grad}
pd_op.subtract_grad: {operands: x y out_grad, results: x_grad y_grad, attrs: {axis: [i32, -1]}}
pd_op.tan_grad: {operands: x out_grad}
pd_op.tanh_grad: {operands: out out_grad, legacy_form: true}
pd_op.trunc_grad: {operands: out_grad, results: input_grad}
pd_op.where_grad: {operands: condition x y out_grad, results: x_grad y_grad}

# First order: norm

pd_op.batch_norm_grad:
  operands: x scale? bias? mean_out? variance_out? saved_mean saved_variance reserve_space? out_grad
  results: x_grad scale_grad bias_grad
  parent_values: {mean_out: mean, variance_out: variance}
  shaped_like: {mean: saved_mean, variance: saved_variance}
  legacy_form: true
pd_op.group_norm_grad:
  operands: x scale? bias? y mean variance y_grad
  results: x_grad scale_grad bias_grad
pd_op.instance_norm_grad:
  operands: x scale? bias? saved_mean saved_variance y_grad
  results: x_grad scale_grad bias_grad
  plain: true
pd_op.layer_norm_grad:
  operands: x scale? bias? mean variance out_grad
  results: x_grad scale_grad bias_grad
  domains: {variance: gain}
  legacy_form: true
pd_op.rms_norm_grad:
  operands: x scale? invvar y_grad
  results: x_grad scale_grad
  plain: true

# First order: pooling

pd_op.fractional_max_pool2d_grad: {operands: x mask out_grad}
pd_op.fractional_max_pool3d_grad: {operands: x mask out_grad}
pd_op.lp_pool2d_grad: {operands: x out out_grad}
pd_op.max_pool2d_with_index_grad: {operands: x mask out_grad, plain: true}
pd_op.max_pool3d_with_index_grad: {operands: x mask out_grad, plain: true}
pd_op.pool2d_grad: {operands: x out out_grad kernel_size=ints, legacy_form: true}
pd_op.pool3d_grad: {operands: x out out_grad}
pd_op.unpool3d_grad: {operands: x indices out out_grad, plain: true}
pd_op.unpool_grad: {operands: x indices out out_grad output_size=ints, plain: true}

# First order: random

pd_op.dropout_grad:
  operands: mask? out_grad p=f32
  without: seed fix_seed
  legacy_form: true
pd_op.gaussian_inplace_grad: {operands: out_grad}
pd_op.gumbel_softmax_grad: {operands: out out_grad, without: temperature hard, plain: true}
pd_op.poisson_grad: {operands: out_grad}
pd_op.rrelu_grad: {operands: x noise out_grad, without: lower upper is_test}
pd_op.shuffle_batch_grad: {operands: shuffle_idx out_grad, plain: true}
pd_op.uniform_inplace_grad: {operands: out_grad}

# First order: reduction

pd_op.amax_grad: {operands: x out out_grad, attrs: {reduce_all: [bool, false]}}
pd_op.amin_grad: {operands: x out out_grad, attrs: {reduce_all: [bool, false]}}
pd_op.cummax_grad: {operands: x indices out_grad}
pd_op.cummin_grad: {operands: x indices out_grad}
pd_op.cumprod_grad: {operands: x out out_grad}
pd_op.cumsum_grad: {operands: x out_grad axis=i32}
pd_op.logcumsumexp_grad: {operands: x out out_grad}
pd_op.logsumexp_grad: {operands: x out out_grad}
pd_op.max_grad: {operands: x out out_grad axis=ints, attrs: {reduce_all: [bool, false]}}
pd_op.mean_all_grad: {operands: x out_grad}
pd_op.mean_grad: {operands: x out_grad axis=ints, attrs: {reduce_all: [bool, false]}, domains: {axis: axis}}
pd_op.min_grad: {operands: x out out_grad axis=ints, attrs: {reduce_all: [bool, false]}}
pd_op.prod_grad: {operands: x out out_grad axis=ints, plain: true}
pd_op.reduce_as_grad: {operands: x target out_grad}
pd_op.sum_grad: {operands: x out_grad axis=ints, without: dtype, attrs: {reduce_all: [bool, false]}}

# First order: rnn

pd_op.gru_unit_grad:
  operands: input hidden_prev weight bias? gate reset_hidden_prev hidden_grad
  results: input_grad hidden_prev_grad weight_grad bias_grad
pd_op.rnn_grad:
  operands: x pre_state* weight_list* sequence_length? out dropout_state_out reserve out_grad state_grad*
  results: x_grad pre_state_grad* weight_list_grad*
  legacy_form: true

# First order: search

pd_op.argsort_grad: {operands: indices x out_grad}
pd_op.kthvalue_grad: {operands: x indices out_grad, plain: true}
pd_op.median_grad: {operands: x out medians out_grad, plain: true}
pd_op.mode_grad: {operands: x indices out_grad, plain: true}
pd_op.nanmedian_grad:
  operands: x out? medians out_grad
  plain: true
pd_op.topk_grad: {operands: x indices out_grad k=i32}

# First order: sequence

pd_op.warpctc_grad:
  operands: logits logits_length? warpctcgrad loss_grad
  results: logits_grad
  plain: true

# First order: vision

pd_op.affine_grid_grad: {operands: input output_grad output_shape=ints, results: input_grad}
pd_op.bicubic_interp_grad:
  operands: x out_size? size_tensor*? scale_tensor? output_grad
  plain: true
pd_op.bilinear_interp_grad:
  operands: x out_size? size_tensor*? scale_tensor? output_grad
pd_op.channel_shuffle_grad: {operands: out_grad}
pd_op.grid_sample_grad: {operands: x grid out_grad, results: x_grad grid_grad}
pd_op.linear_interp_grad:
  operands: x out_size? size_tensor*? scale_tensor? output_grad
  plain: true
pd_op.nearest_interp_grad:
  operands: x out_size? size_tensor*? scale_tensor? output_grad
pd_op.pixel_shuffle_grad: {operands: out_grad}
pd_op.pixel_unshuffle_grad: {operands: out_grad}
pd_op.roi_align_grad:
  operands: x boxes boxes_num? out_grad
  plain: true
pd_op.temporal_shift_grad: {operands: out_grad}
pd_op.trilinear_interp_grad:
  operands: x out_size? size_tensor*? scale_tensor? output_grad
  plain: true

# Second order

pd_op.cos_double_grad: &optional_double
  operands: x grad_out? grad_x_grad
  results: x_grad grad_out_grad
  note: Without grad_out there is no x_grad.
pd_op.sin_double_grad: *optional_double

pd_op.celu_double_grad: &double_from_x {operands: x grad_out grad_x_grad, results: x_grad grad_out_grad}
pd_op.acos_double_grad: {<<: *double_from_x, plain: true}
pd_op.elu_double_grad: {<<: *double_from_x, plain: true}
pd_op.log_double_grad: *double_from_x
pd_op.pow_double_grad: {<<: *double_from_x, plain: true}
pd_op.softplus_double_grad: *double_from_x
pd_op.square_double_grad: *double_from_x

pd_op.tanh_double_grad: &double_from_out {operands: out grad_out grad_x_grad, results: out_grad grad_out_grad}
pd_op.sigmoid_double_grad: *double_from_out
pd_op.sqrt_double_grad: {operands: out grad_x grad_x_grad, results: out_grad grad_out_grad}
pd_op.rsqrt_double_grad: {operands: out grad_x grad_x_grad, results: out_grad grad_out_grad}

pd_op.abs_double_grad: {operands: x grad_x_grad, results: grad_out_grad}
pd_op.clip_double_grad: {operands: x grad_x_grad min=f32 max=f32, results: grad_out_grad}
pd_op.leaky_relu_double_grad: {operands: x grad_x_grad, results: grad_out_grad}
pd_op.relu_double_grad: {operands: out grad_x_grad, results: grad_out_grad}
pd_op.pad_double_grad: {operands: grad_x_grad pad_value=f32, results: grad_out_grad, plain: true}
pd_op.pad3d_double_grad: {operands: grad_x_grad paddings=ints, results: grad_out_grad, plain: true}
pd_op.pool2d_double_grad: {operands: x grad_x_grad kernel_size=ints, results: grad_out_grad, plain: true}
pd_op.reshape_double_grad: {operands: grad_out grad_x_grad, results: grad_out_grad}

# `axis` aligns the operands as it does in the legacy IR.
pd_op.multiply_double_grad: &binary_double
  operands: x y grad_out grad_x_grad? grad_y_grad?
  results: x_grad y_grad grad_out_grad
pd_op.matmul_double_grad: *binary_double
pd_op.add_double_grad: &linear_double
  operands: y grad_out grad_x_grad? grad_y_grad?
  results: grad_out_grad
  shaped_like: {x: grad_x_grad grad_out}
pd_op.subtract_double_grad: *linear_double
pd_op.divide_double_grad:
  operands: y out grad_out grad_x? grad_x_grad? grad_y_grad?
  results: y_grad out_grad grad_out_grad
  shaped_like: {x: grad_x_grad out}

pd_op.conv2d_grad_grad: &convolution_twice
  operands: input filter grad_out grad_input_grad? grad_filter_grad?
  results: input_grad filter_grad grad_out_grad
pd_op.conv3d_double_grad: *convolution_twice
pd_op.depthwise_conv2d_double_grad: {<<: *convolution_twice, plain: true}
pd_op.conv2d_transpose_double_grad:
  operands: x filter grad_out grad_x_grad grad_filter_grad output_size=ints
  results: x_grad filter_grad grad_out_grad
  plain: true

pd_op.batch_norm_double_grad:
  operands: >-
    x scale? out_mean? out_variance? saved_mean saved_variance grad_out grad_x_grad? grad_scale_grad?
    grad_bias_grad?
  results: x_grad scale_grad grad_out_grad
  parent_values: {out_mean: mean_out, out_variance: variance_out}
  shaped_like: {bias: grad_bias_grad}
  plain: true
pd_op.instance_norm_double_grad:
  operands: x scale? saved_mean saved_variance grad_y grad_x_grad? grad_scale_grad? grad_bias_grad?
  results: x_grad scale_grad grad_y_grad
  shaped_like: {bias: grad_bias_grad}
  plain: true

# Third order

pd_op.cos_triple_grad: &triple_from_x
  operands: x grad_out_forward? grad_x_grad_forward? grad_x_grad grad_out_grad_grad?
  results: x_grad grad_out_forward_grad grad_x_grad_forward_grad
  parent_values: &forward {grad_out_forward: grad_out, grad_x_grad_forward: grad_x_grad}
  cotangents: {grad_x_grad: x_grad}
  gradients: &of_forward {grad_out_forward_grad: grad_out, grad_x_grad_forward_grad: grad_x_grad}
pd_op.sin_triple_grad: *triple_from_x

pd_op.tanh_triple_grad:
  operands: out grad_out_forward grad_x_grad_forward grad_out_new_grad? grad_out_grad_grad?
  results: out_grad grad_out_forward_grad grad_x_grad_forward_grad
  parent_values: *forward
  cotangents: {grad_out_new_grad: out_grad}
  gradients: *of_forward

pd_op.sigmoid_triple_grad:
  operands: out fwd_grad_out grad_grad_x grad_out_grad grad_grad_out_grad?
  results: out_grad fwd_grad_out_grad grad_grad_x_grad
  parent_values: {fwd_grad_out: grad_out, grad_grad_x: grad_x_grad}
  cotangents: {grad_out_grad: out_grad, grad_grad_out_grad: grad_out_grad}
  gradients: {fwd_grad_out_grad: grad_out, grad_grad_x_grad: grad_x_grad}

pd_op.add_triple_grad:
  operands: grad_grad_x grad_grad_y grad_grad_out_grad
  results: grad_grad_x_grad grad_grad_y_grad
  parent_values: {grad_grad_x: grad_x_grad, grad_grad_y: grad_y_grad}
  cotangents: {grad_grad_out_grad: grad_out_grad}
  gradients: {grad_grad_x_grad: grad_x_grad, grad_grad_y_grad: grad_y_grad}
  shaped_like: {y: grad_grad_y, grad_out: grad_grad_out_grad}

pd_op.multiply_triple_grad:
  operands: x y fwd_grad_out fwd_grad_grad_x? fwd_grad_grad_y? grad_x_grad? grad_y_grad? grad_grad_out_grad?
  results: x_grad y_grad fwd_grad_out_grad fwd_grad_grad_x_grad fwd_grad_grad_y_grad
  parent_values: {fwd_grad_out: grad_out, fwd_grad_grad_x: grad_x_grad, fwd_grad_grad_y: grad_y_grad}
  cotangents: &of_double {grad_x_grad: x_grad, grad_y_grad: y_grad, grad_grad_out_grad: grad_out_grad}
  gradients:
    {fwd_grad_out_grad: grad_out, fwd_grad_grad_x_grad: grad_x_grad, fwd_grad_grad_y_grad: grad_y_grad}

pd_op.matmul_triple_grad:
  operands: x y grad_out grad_grad_x? grad_grad_y? grad_x_grad? grad_y_grad? grad_grad_out_grad?
  results: x_grad y_grad grad_out_grad grad_grad_x_grad grad_grad_y_grad
  parent_values: {grad_grad_x: grad_x_grad, grad_grad_y: grad_y_grad}
  cotangents: *of_double
  gradients: {grad_grad_x_grad: grad_x_grad, grad_grad_y_grad: grad_y_grad}

pd_op.pow_triple_grad:
  operands: x grad_out grad_grad_x grad_x_grad grad_grad_out_grad?
  results: x_grad grad_out_grad grad_grad_x_grad
  parent_values: {grad_grad_x: grad_x_grad}
  cotangents: {grad_x_grad: x_grad, grad_grad_out_grad: grad_out_grad}
  gradients: {grad_grad_x_grad: grad_x_grad}
  plain: true

# Legacy gradient ops have no schema of their own in Paddle. `T_grad` is supported for every supported
# op T, with T's attributes and the regular layout (see ops/definitions/layouts.py). Only the others are listed.
# What no layout can say is in ops/autodiff/recovery.py.

# First order

affine_channel_grad: {gradient_of: affine_channel, shaped_like: {Bias: Scale}}

batch_norm_grad:
  gradient_of: batch_norm
  # The running statistics are read only where they stay as they were.
  parent_values: {MeanOut: Mean, VarianceOut: Variance}
  shaped_like: {Mean: SavedMean Scale, Variance: SavedVariance Scale}
  ignore: ReserveSpace

cross_entropy_grad2: {gradient_of: cross_entropy2}

einsum_grad:
  gradient_of: einsum
  parent_values: {x_shape: Operands}
  ignore: InnerCache

expand_as_v2_grad: {gradient_of: expand_as_v2, shaped_like: {"Y": Out@GRAD}}

fused_elemwise_activation_grad:
  gradient_of: fused_elemwise_activation
  outputs: IntermediateOut@GRAD?
  note: IntermediateOut@GRAD is refused if anything reads it.

meshgrid_grad: {gradient_of: meshgrid, cotangents: {outputs@GRAD: Out}}

softmax_with_cross_entropy_grad: {gradient_of: softmax_with_cross_entropy, shaped_like: {Logits: Softmax}}

# Second order, of functions whose slope is computed from their input

cos_double_grad: &from_input
  gradient_of: cos_grad
  parent_values: {X: X, grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {X@GRAD: X, grad_out@GRAD: Out@GRAD}
celu_grad_grad: {<<: *from_input, gradient_of: celu_grad}
elu_grad_grad: {<<: *from_input, gradient_of: elu_grad}
log_grad_grad: {<<: *from_input, gradient_of: log_grad}
sin_double_grad: {<<: *from_input, gradient_of: sin_grad}
softplus_double_grad: {<<: *from_input, gradient_of: softplus_grad}
square_grad_grad: {<<: *from_input, gradient_of: square_grad}
pow_double_grad:
  <<: *from_input
  gradient_of: pow_grad
  parent_values: {X: X, FactorTensor: FactorTensor, grad_out: Out@GRAD}

# ... from their output

tanh_grad_grad: &from_output
  gradient_of: tanh_grad
  parent_values: {Out: Out, grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {Out@GRAD: Out, grad_out@GRAD: Out@GRAD}
sqrt_grad_grad: {<<: *from_output, gradient_of: sqrt_grad, parent_values: {Out: Out, grad_x: X@GRAD}}
rsqrt_grad_grad: {<<: *from_output, gradient_of: rsqrt_grad, parent_values: {Out: Out, grad_x: X@GRAD}}
sigmoid_grad_grad:
  <<: *from_output
  gradient_of: sigmoid_grad
  parent_values: {Out: Out, fwd_grad_out: Out@GRAD}
  gradients: {Out@GRAD: Out, fwd_grad_out@GRAD: Out@GRAD}

# ... and of those that are linear in pieces

leaky_relu_grad_grad: &piecewise
  gradient_of: leaky_relu_grad
  parent_values: {X: X}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {grad_out@GRAD: Out@GRAD}
  shaped_like: {Out@GRAD: grad_x@GRAD}
abs_double_grad: {<<: *piecewise, gradient_of: abs_grad, parent_values: {x: X}}
clip_double_grad: {<<: *piecewise, gradient_of: clip_grad, parent_values: {X: X, Min: Min, Max: Max}}
relu_grad_grad: {<<: *piecewise, gradient_of: relu_grad, parent_values: {Out: Out}}
pad3d_double_grad:
  <<: *piecewise
  gradient_of: pad3d_grad
  parent_values: {Paddings: Paddings}
  shaped_like: {X: grad_x@GRAD}
pool2d_double_grad:
  <<: *piecewise
  gradient_of: pool2d_grad
  parent_values: {}
  shaped_like: {X: grad_x@GRAD}
  note: Only for average pooling, as in Paddle. The op is not told where the maxima were.

reshape2_grad_grad:
  gradient_of: reshape2_grad
  parent_values: {DOut: Out@GRAD}
  cotangents: {DDX: X@GRAD}
  gradients: {DDOut: Out@GRAD}
  shaped_like: {X: DDX}

# Second order, of two operands

elementwise_add_grad_grad: &sum
  gradient_of: elementwise_add_grad
  parent_values: {"Y": "Y", DOut: Out@GRAD}
  cotangents: &both {DDX: X@GRAD, DDY: Y@GRAD}
  gradients: {DDOut: Out@GRAD}
  shaped_like: {X: DDX DOut}
elementwise_sub_grad_grad: {<<: *sum, gradient_of: elementwise_sub_grad}

elementwise_mul_grad_grad:
  gradient_of: elementwise_mul_grad
  parent_values: &factors {X: X, "Y": "Y", DOut: Out@GRAD}
  cotangents: *both
  gradients: {X@GRAD: X, Y@GRAD: "Y", DDOut: Out@GRAD}

elementwise_div_grad_grad:
  gradient_of: elementwise_div_grad
  parent_values: {"Y": "Y", Out: Out, DX: X@GRAD}
  cotangents: *both
  gradients: {Y@GRAD: "Y", DOut: Out, DDOut: Out@GRAD}
  shaped_like: {X: DX DDX Out}
  note: Y@GRAD and DOut are refused where X was broadcast, since DX then no longer holds what they need.

matmul_grad_grad: &old_product
  gradient_of: matmul_grad
  parent_values: *factors
  cotangents: *both
  gradients: {DX: X, DY: "Y", DDOut: Out@GRAD}
mul_grad_grad: {<<: *old_product, gradient_of: mul_grad}

matmul_v2_grad_grad:
  gradient_of: matmul_v2_grad
  parent_values: {X: X, "Y": "Y", grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_y@GRAD: Y@GRAD}
  gradients: {X@GRAD: X, Y@GRAD: "Y", grad_out@GRAD: Out@GRAD}

# Second order, of layers

conv2d_grad_grad: &convolution_double
  gradient_of: conv2d_grad
  parent_values: {Input: Input, Filter: Filter, grad_out: Output@GRAD}
  cotangents: {grad_input@GRAD: Input@GRAD, grad_filter@GRAD: Filter@GRAD}
  gradients: {Input@GRAD: Input, Filter@GRAD: Filter, grad_out@GRAD: Output@GRAD}
conv3d_grad_grad: {<<: *convolution_double, gradient_of: conv3d_grad}
depthwise_conv2d_grad_grad: {<<: *convolution_double, gradient_of: depthwise_conv2d_grad}
conv2d_transpose_grad_grad:
  <<: *convolution_double
  gradient_of: conv2d_transpose_grad
  cotangents: {grad_x@GRAD: Input@GRAD, grad_filter@GRAD: Filter@GRAD}

batch_norm_grad_grad:
  gradient_of: batch_norm_grad
  parent_values:
    {X: X, Scale: Scale, Mean: Mean, Variance: Variance, SavedMean: SavedMean, SavedVariance: SavedVariance,
     DY: Y@GRAD}
  cotangents: {DDX: X@GRAD, DDScale: Scale@GRAD, DDBias: Bias@GRAD}
  gradients: {DX: X, DScale: Scale, DDY: Y@GRAD}
  shaped_like: {Bias: DDBias}

instance_norm_double_grad:
  gradient_of: instance_norm_grad
  parent_values: {x: X, fwd_scale: Scale, saved_mean: SavedMean, saved_variance: SavedVariance, grad_y: Y@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_scale@GRAD: Scale@GRAD, grad_bias@GRAD: Bias@GRAD}
  gradients: {x@GRAD: X, fwd_scale@GRAD: Scale, grad_y@GRAD: Y@GRAD}

# Third order

cos_triple_grad: &wave
  gradient_of: cos_double_grad
  parent_values: {X: X, grad_out_forward: grad_out, grad_x_grad_forward: grad_x@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_out_grad@GRAD: grad_out@GRAD}
  gradients: {X@GRAD: X, grad_out_forward@GRAD: grad_out, grad_x_grad_forward@GRAD: grad_x@GRAD}
sin_triple_grad: {<<: *wave, gradient_of: sin_double_grad}

tanh_triple_grad:
  gradient_of: tanh_grad_grad
  parent_values: {Out: Out, grad_out_forward: grad_out, grad_x_grad_forward: grad_x@GRAD}
  cotangents: {grad_out_new@GRAD: Out@GRAD, grad_out_grad@GRAD: grad_out@GRAD}
  gradients: {Out@GRAD: Out, grad_out_forward@GRAD: grad_out, grad_x_grad_forward@GRAD: grad_x@GRAD}

sigmoid_triple_grad:
  gradient_of: sigmoid_grad_grad
  parent_values: {Out: Out, fwd_grad_out: fwd_grad_out, grad_grad_x: grad_x@GRAD}
  cotangents: {grad_out@GRAD: Out@GRAD, grad_grad_out@GRAD: fwd_grad_out@GRAD}
  gradients: {Out@GRAD: Out, fwd_grad_out@GRAD: fwd_grad_out, grad_grad_x@GRAD: grad_x@GRAD}

pow_triple_grad:
  gradient_of: pow_double_grad
  parent_values: {X: X, FactorTensor: FactorTensor, grad_out: grad_out, grad_grad_x: grad_x@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_grad_out@GRAD: grad_out@GRAD}
  gradients: {X@GRAD: X, grad_out@GRAD: grad_out, grad_grad_x@GRAD: grad_x@GRAD}

elementwise_add_triple_grad:
  gradient_of: elementwise_add_grad_grad
  parent_values: {DDX: DDX, DDY: DDY}
  cotangents: {D_DDOut: DDOut}
  gradients: {D_DDX: DDX, D_DDY: DDY}
  shaped_like: {"Y": DDY D_DDOut, DOut: D_DDOut}

elementwise_mul_triple_grad:
  gradient_of: elementwise_mul_grad_grad
  parent_values: {X: X, "Y": "Y", DOut: DOut, DDX: DDX, DDY: DDY}
  cotangents: {D_DX: X@GRAD, D_DY: Y@GRAD, D_DDOut: DDOut}
  gradients: {D_X: X, D_Y: "Y", D_DOut: DOut, D_DDX: DDX, D_DDY: DDY}

matmul_v2_triple_grad:
  gradient_of: matmul_v2_grad_grad
  parent_values: {X: X, "Y": "Y", grad_out: grad_out, grad_grad_x: grad_x@GRAD, grad_grad_y: grad_y@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_y@GRAD: Y@GRAD, grad_grad_out@GRAD: grad_out@GRAD}
  gradients:
    {X@GRAD: X, Y@GRAD: "Y", grad_out@GRAD: grad_out, grad_grad_x@GRAD: grad_x@GRAD,
     grad_grad_y@GRAD: grad_y@GRAD}

# Legacy gradient ops whose slope at a kink is not that of the PIR op (ops.shared.gradient.py)

clip_grad: {gradient_of: clip, traits: shared_formula}
dist_grad: {gradient_of: dist, traits: shared_formula}
elementwise_max_grad: {gradient_of: elementwise_max, traits: shared_formula}
elementwise_min_grad: {gradient_of: elementwise_min, traits: shared_formula}
p_norm_grad: {gradient_of: p_norm, traits: shared_formula}
reduce_max_grad: {gradient_of: reduce_max, traits: shared_formula}
reduce_min_grad: {gradient_of: reduce_min, traits: shared_formula}
