# By release, the forward ops with CPU kernels for just these dtypes: legacy ops for 2.6,
# and PIR ops for the others. tools/list_kernels.py writes this file.

"2.6":
  bfloat16 float32 float64:
    dropout sgd uniform_random uniform_random_batch_size_like
  bfloat16 float32 float64 complex64 complex128:
    mean
  bool:
    assert
  bool int16 int32 int64 bfloat16 float32 float64:
    where_index
  bool int32 int64 bfloat16 float32 float64 complex64 complex128:
    elementwise_mul
  bool int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    set_value unbind
  bool int32 int64 float16 float32 float64:
    fill_diagonal
  bool int32 int64 float16 float32 float64 complex64 complex128:
    broadcast_tensors tril_triu
  bool int32 int64 float32 float64:
    equal_all expand expand_as_v2 fill_constant_batch_size_like reduce_all reduce_any
  bool int32 int64 float32 float64 complex64 complex128:
    diagonal fill_zeros_like fill_zeros_like2 flip reduce_mean tile
  bool int8 int16 int32 int64 float32 float64 complex64 complex128:
    logical_and logical_not logical_or logical_xor
  bool int8 int32 int64 float32 float64:
    assign_value
  bool int8 uint8 int16 int32 int64:
    bitwise_and bitwise_not bitwise_or bitwise_xor
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    unsqueeze2
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    equal greater_equal greater_than less_equal less_than not_equal
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    assign concat data empty expand_v2 feed fetch fetch_v2 fill_any fill_constant index_put memcpy memcpy_d2h
    memcpy_h2d reduce_sum reshape2 scale share_buffer slice split squeeze2 stack strided_slice transfer_dtype
    transfer_layout transpose2
  bool int8 uint8 int16 int32 int64 float16 float32 float64:
    all_gather all_reduce all_to_all npu_identity p_recv p_recv_array p_send p_send_array reduce_scatter
  bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128:
    fill_diagonal_tensor
  bool int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    elementwise_div gather_nd
  bool int8 uint8 int32 int64 float16 float32 float64:
    c_allgather reduce share_data
  bool int8 uint8 int32 int64 float16 float32 float64 complex64 complex128:
    broadcast
  bool int8 uint8 int32 int64 float32 float64 complex64 complex128:
    shape
  bool uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    fill_any_like size
  bool uint8 int32 int64 float32 float64:
    reverse
  complex64 complex128:
    as_real fft_c2c fft_c2r imag real
  float16 bfloat16:
    weight_quantize
  float16 bfloat16 float32 float64:
    bicubic_interp_v2
  float16 bfloat16 float32 float64 complex64 complex128:
    check_numerics
  float16 float32 float64:
    c_embedding c_softmax_with_cross_entropy erf margin_cross_entropy rrelu
  float32:
    alloc_float_status auc clear_float_status clip_by_norm cudnn_lstm decayed_adagrad dgc_clip_by_norm dgc_momentum
    distributed_fused_lamb distributed_fused_lamb_init distributed_lookup_table fake_channel_wise_quantize_abs_max
    fake_channel_wise_quantize_dequantize_abs_max fake_quantize_abs_max fake_quantize_dequantize_abs_max
    fake_quantize_dequantize_moving_average_abs_max fake_quantize_moving_average_abs_max fake_quantize_range_abs_max
    ftrl fused_seqpool_cvm generate_mask_labels get_float_status hinge_loss im2sequence l1_norm load log_loss
    lookup_table_dequant lrn match_matrix_tensor minus modified_huber_loss moving_average_abs_max_scale nop
    proximal_gd pull_box_sparse pull_sparse pull_sparse_v2 push_dense quantize_linear rank_loss row_conv run_program
    shadow_output var_conv_2d
  float32 float64:
    accuracy adadelta adagrad adam adamax adamw add_position_encoding addmm affine_channel affine_grid allclose
    anchor_generator as_complex attention_lstm average_accumulates batch_fc batch_norm bce_loss bernoulli
    bicubic_interp bilateral_slice bilinear_tensor_product bipartite_match bmm box_clip box_coder
    box_decoder_and_assign bpr_loss brelu ceil celu channel_shuffle check_finite_and_unscale cholesky cholesky_solve
    collect_fpn_proposals complex conv2d conv2d_transpose conv3d conv3d_transpose correlation crf_decoding crop
    cross_entropy cross_entropy2 cvm data_norm deformable_conv_v1 deformable_psroi_pooling density_prior_box
    depthwise_conv2d depthwise_conv2d_transpose detection_map determinant digamma dirichlet dist
    distribute_fpn_proposals distributed_push_sparse dpsgd dropout_nd elu erfinv exponential
    fake_channel_wise_dequantize_max_abs fake_dequantize_max_abs fc fft_r2c floor frobenius_norm fsp fused_adam
    fused_elemwise_activation fused_elemwise_add_activation fused_embedding_fc_lstm fused_embedding_seq_pool
    fused_softmax_mask fused_softmax_mask_upper_triangle fusion_gru fusion_lstm fusion_repeated_fc_relu
    fusion_seqconv_eltadd_relu fusion_seqexpand_concat_fc fusion_seqpool_concat fusion_seqpool_cvm_concat
    fusion_squared_mat_sub gaussian_inplace gaussian_random gelu generate_proposal_labels generate_proposals
    generate_proposals_v2 grid_sampler group_norm gru gru_unit gumbel_softmax hard_shrink hard_sigmoid
    hierarchical_sigmoid huber_loss i0 i0e i1 i1e identity_loss instance_norm inverse iou_similarity kldiv_loss
    label_smooth lamb lars_momentum layer_norm leaky_relu lerp lgamma linear_chain_crf locality_aware_nms log_softmax
    logcumsumexp logit logsumexp lstm lstsq lu lu_unpack matmul matrix_nms matrix_power matrix_rank
    max_pool2d_with_index max_pool3d_with_index maxout merge_selected_rows merged_adam merged_momentum
    mine_hard_examples mish momentum mul multi_dot multiclass_nms multiclass_nms2 multiclass_nms3 multinomial mv nce
    nextafter nll_loss nms norm p_norm pixel_shuffle pixel_unshuffle poisson polygamma polygon_box_transform pool2d
    pool3d positive_negative_pair pow2_decay_with_linear_warmup precision_recall prelu prior_box psroi_pool
    pull_box_extended_sparse pull_gpups_sparse qr random_routing rank_attention reciprocal relu relu6 renorm
    retinanet_detection_output retinanet_target_assign rmsprop rnn round rpn_target_assign rsqrt sampling_id
    self_dp_attention selu sequence_conv sequence_pool sequence_softmax shuffle_channel
    sigmoid_cross_entropy_with_logits similarity_focus slogdeterminant soft_relu softmax softmax_with_cross_entropy
    softshrink solve sparse_momentum spectral_norm spp sqrt squared_l2_norm stft svd swish tanh_shrink
    teacher_student_sigmoid_loss temporal_shift thresholded_relu top_k triangular_solve truncated_gaussian_random
    unfold uniform_random_inplace unpool unpool3d update_loss_scaling viterbi_decode warpctc warprnnt yolo_box
    yolov3_loss
  float32 float64 complex64 complex128:
    acos acosh angle asin asinh atan atanh cos cosh eig eigh eigvals eigvalsh einsum fold hard_swish isclose
    logsigmoid sigmoid silu sin sinh softplus softsign stanh tan tanh
  int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    elementwise_sub
  int16 int32 int64 float32 float64:
    cumsum reshape
  int16 int32 int64 float32 float64 complex64 complex128:
    elementwise_add grad_add
  int32:
    barrier seed
  int32 float32 float64:
    check_memory_continue coalesce_tensor roi_align roi_pool
  int32 int64:
    assign_pos class_center_sample ctc_align full_int_array gather_tree graph_khop_sampler graph_reindex
    graph_sample_neighbors hash limit_by_capacity number_count one_hot_v2 prune_gate_by_capacity randint
    sequence_enumerate sequence_erase shard_index tril_indices triu_indices weighted_sample_neighbors
  int32 int64 bfloat16 float32 float64:
    elementwise_max elementwise_min elementwise_pow repeat_interleave save_combine
  int32 int64 bfloat16 float32 float64 complex64 complex128:
    index_select pad
  int32 int64 float16 bfloat16 float32 float64:
    isfinite_v2 isinf_v2 isnan_v2 log log10 log1p log2
  int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    sum
  int32 int64 float16 float32 float64:
    alltoall atan2 beam_search_decode c_allreduce_max c_allreduce_min c_allreduce_prod c_allreduce_sum c_broadcast
    c_concat c_identity c_reduce_max c_reduce_min c_reduce_prod c_reduce_sum c_reducescatter c_scatter c_split diag_v2
    eye global_gather global_scatter index_add lod_reset mp_allreduce_sum partial_allgather partial_recv partial_send
    recv_v2 segment_pool send_v2
  int32 int64 float16 float32 float64 complex64 complex128:
    exp expm1 kron trace
  int32 int64 float32 float64:
    argsort beam_search bincount clip crop_tensor cross cummax cummin diag_embed elementwise_fmax elementwise_fmin
    elementwise_heaviside elementwise_mod get_tensor_from_selected_rows graph_send_recv graph_send_ue_recv
    graph_send_uv histogram increment is_empty isinf isnan kthvalue linspace logspace masked_select meshgrid mode
    nanmedian partial_sum pow randperm range reduce_amax reduce_amin reduce_max reduce_min reduce_prod scatter
    searchsorted send_and_recv sequence_concat sequence_expand sequence_expand_as sequence_mask sequence_pad
    sequence_reshape sequence_scatter sequence_slice sequence_unpad shuffle_batch square tdm_child tdm_sampler
    top_k_v2 trunc unique unique_consecutive unique_with_counts where
  int32 int64 float32 float64 complex64 complex128:
    abs conj cumprod dot frame index_sample matmul_v2 multiplex overlap_add pad3d partial_concat roll unstack
  int64:
    faster_tokenizer
  int64 complex64 complex128:
    unzip
  int8:
    dequantize_log
  int8 float16 bfloat16 float32 float64:
    lookup_table_v2
  int8 float32:
    pyramid_hash
  int8 float32 float64:
    dequantize_linear
  int8 int16:
    dequantize_abs_max
  int8 int16 bfloat16 float32 float64:
    lookup_table
  int8 int32 int64 bfloat16 float32 float64:
    load_combine
  int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    flatten_contiguous_range
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    elementwise_floordiv save
  int8 uint8 int16 int32 int64 float32 float64:
    sign
  int8 uint8 int32 int64 float32 float64:
    flatten2
  uint8:
    decode_jpeg read_file
  uint8 float16 bfloat16 float32 float64:
    bilinear_interp_v2 linear_interp_v2 trilinear_interp_v2
  uint8 float32 float64:
    bilinear_interp linear_interp nearest_interp trilinear_interp
  uint8 int16 int32 int64 float32 float64:
    arg_max arg_min
  uint8 int32 int64 bfloat16 float32 float64:
    gather
  uint8 int32 int64 float16 bfloat16 float32 float64:
    nearest_interp_v2
  uint8 int32 int64 float32 float64:
    put_along_axis scatter_nd_add sequence_reverse take_along_axis

"3.0":
  bfloat16 float32 float64:
    rprop sgd sparse_weight_embedding uniform_random_batch_size_like uniform_random_batch_size_like_sr
  bfloat16 float32 float64 complex64 complex128:
    mean_all
  bool int16 int32 int64 bfloat16 float32 float64:
    nonzero
  bool int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_mul multiply multiply_sr
  bool int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    unbind
  bool int32 int64 float16 float32 float64:
    fill_diagonal
  bool int32 int64 float16 float32 float64 complex64 complex128:
    broadcast_tensors tile tril triu
  bool int32 int64 float32 float64:
    allclose equal_all expand_as full_batch_size_like where
  bool int32 int64 float32 float64 complex64 complex128:
    all any diagonal flip fused_elementwise_add fused_elementwise_div mean roll
  bool int8 int16 int32 int64 float32 float64 complex64 complex128:
    logical_and logical_not logical_or logical_xor
  bool int8 int32 int64 float32 float64 complex64 complex128:
    assign_value
  bool int8 uint8 int16 int32 int64:
    bitwise_and bitwise_not bitwise_or bitwise_xor
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    flatten
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    gather unsqueeze
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    copysign greater_equal greater_than less_equal less_than
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    accuracy_check assign cast concat data empty empty_like equal fill full full_with_tensor index_put masked_select
    memcpy memcpy_d2h memcpy_h2d not_equal numel onednn_to_paddle_layout reduce_as reshape scale set set_value
    set_value_with_tensor shadow_feed shadow_feed_tensors slice split squeeze stack strided_slice sum transpose
    view_slice
  bool int8 uint8 int16 int32 int64 float16 float32 float64:
    all_reduce all_to_all npu_identity reduce_scatter
  bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128:
    all_gather broadcast fill_diagonal_tensor
  bool int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    add divide gather_nd
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64:
    split_with_num
  bool int8 uint8 int32 int64 float16 float32 float64:
    reduce share_data share_data_sr
  bool int8 uint8 int32 int64 float32 float64 complex64 complex128:
    shape shape64 shape64_sr shape_sr
  bool uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    full_like
  bool uint8 int32 int64 float32 float64:
    reverse
  complex64 complex128:
    as_real fft_c2c fft_c2r imag real
  float16 bfloat16:
    weight_quantize
  float16 bfloat16 float32 float64:
    bicubic_interp dropout uniform
  float16 bfloat16 float32 float64 complex64 complex128:
    check_numerics gaussian
  float16 float32 float64:
    c_softmax_with_cross_entropy c_softmax_with_multi_label_cross_entropy erf fractional_max_pool2d
    fractional_max_pool3d margin_cross_entropy rrelu
  float16 float32 float64 complex64 complex128:
    c_embedding
  float32:
    auc clip_by_norm clip_by_norm_sr cudnn_lstm decayed_adagrad dgc_clip_by_norm dgc_clip_by_norm_sr dgc_momentum
    distributed_fused_lamb_init fake_channel_wise_quantize_abs_max fake_channel_wise_quantize_dequantize_abs_max
    fake_quantize_abs_max fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max
    fake_quantize_moving_average_abs_max fake_quantize_range_abs_max ftrl ftrl_sr fused_bias_residual_layernorm
    fused_seqpool_cvm hinge_loss im2sequence l1_norm log_loss lookup_table_dequant lrn match_matrix_tensor
    moving_average_abs_max_scale nop quantize_linear rms_norm row_conv
  float32 float64:
    accuracy adadelta adagrad adam adamax adamw add_position_encoding addmm affine_channel affine_grid
    anchor_generator as_complex asgd attention_lstm average_accumulates baddbmm batch_fc batch_norm bce_loss bernoulli
    bilinear binomial bipartite_match bmm box_clip box_coder ceil celu channel_shuffle check_finite_and_unscale
    cholesky cholesky_solve collect_fpn_proposals complex conv2d conv2d_transpose conv3d conv3d_transpose correlation
    crf_decoding cross_entropy_with_softmax cvm deformable_conv depthwise_conv2d depthwise_conv2d_transpose digamma
    dirichlet dist distribute_fpn_proposals dpsgd elu erfinv exponential fake_channel_wise_dequantize_max_abs
    fake_dequantize_max_abs fc fft_r2c floor frobenius_norm fused_adam fused_elemwise_activation
    fused_elemwise_add_activation fused_embedding_fc_lstm fused_softmax_mask fused_softmax_mask_upper_triangle
    fusion_gru fusion_lstm fusion_repeated_fc_relu fusion_seqconv_eltadd_relu fusion_seqpool_concat
    fusion_seqpool_cvm_concat fusion_squared_mat_sub gammaincc gammaln gelu generate_proposals grid_sample group_norm
    gru gru_unit gumbel_softmax hardshrink hardsigmoid hardtanh hsigmoid_loss huber_loss i0 i0e i1 i1e identity_loss
    instance_norm kldiv_loss label_smooth lamb lamb_sr lars_momentum layer_norm leaky_relu legacy_matmul lerp lgamma
    log_softmax logcumsumexp logit logsumexp lp_pool2d lstm lstsq lu lu_solve lu_unpack matmul_with_flatten matrix_nms
    matrix_power matrix_rank matrix_rank_atol_rtol matrix_rank_tol max_pool2d_with_index max_pool3d_with_index maxout
    merge_selected_rows merged_adam merged_momentum mish momentum multi_dot multiclass_nms3 multinomial mv nadam nce
    nextafter nll_loss nms norm p_norm pixel_shuffle pixel_unshuffle poisson polygamma pool2d pool3d prelu prior_box
    psroi_pool radam random_routing rank_attention relu relu6 renorm rmsprop rnn round rsqrt self_dp_attention selu
    sequence_conv sequence_pool sequence_softmax shuffle_channel sigmoid_cross_entropy_with_logits soft_relu softmax
    softshrink solve sparse_momentum spectral_norm sqrt_sr square_sr squared_l2_norm standard_gamma stft svd svdvals
    swiglu swish tanh_shrink temporal_shift thresholded_relu truncated_gaussian_random unfold uniform_inplace
    update_loss_scaling variance viterbi_decode warpctc warprnnt yolo_box yolo_loss
  float32 float64 complex64 complex128:
    acos acosh angle asin asinh atan atanh cos cosh det eig eigh eigvals eigvalsh einsum fold gaussian_inplace
    hardswish inverse isclose logsigmoid qr reciprocal sigmoid silu sin sinh slogdet softplus softsign sqrt stanh tan
    tanh triangular_solve
  int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_sub pad subtract
  int16 int32 int64 float32 float64:
    cumsum
  int32:
    barrier seed
  int32 float32 float64:
    coalesce_tensor roi_align roi_pool
  int32 int64:
    assign_pos class_center_sample ctc_align full_int_array gather_tree graph_khop_sampler graph_sample_neighbors hash
    limit_by_capacity number_count one_hot prune_gate_by_capacity randint reindex_graph shard_index tril_indices
    triu_indices weighted_sample_neighbors
  int32 int64 bfloat16 float32 float64:
    elementwise_pow maximum minimum repeat_interleave repeat_interleave_with_tensor_index
  int32 int64 bfloat16 float32 float64 complex64 complex128:
    index_select
  int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    add_n isfinite isnan log log10 log1p log2
  int32 int64 float16 float32 float64:
    atan2 beam_search_decode c_concat c_identity c_scatter c_split global_gather global_scatter index_add isfinite_sr
    isinf_sr isnan_sr mp_allreduce_sum partial_allgather partial_recv partial_send segment_pool topk
  int32 int64 float16 float32 float64 complex64 complex128:
    diag exp expm1 eye kron trace
  int32 int64 float32 float64:
    amax amin arange argsort beam_search bincount clip crop cummax cummin diag_embed fmax fmin
    get_tensor_from_selected_rows heaviside histogram is_empty kthvalue linspace lod_reset logspace max min mode
    nanmedian partial_sum randperm remainder scatter searchsorted send_u_recv send_ue_recv send_uv sequence_expand
    sequence_mask shuffle_batch tdm_child tdm_sampler trunc unique unique_consecutive
  int32 int64 float32 float64 complex64 complex128:
    abs conj cross cumprod depend dot frame index_sample matmul meshgrid multiplex overlap_add pad3d partial_concat
    pow prod square unstack
  int64:
    faster_tokenizer
  int64 float32 float64:
    unpool unpool3d
  int8:
    dequantize_log
  int8 float16 bfloat16 float32 float64 complex64 complex128:
    embedding
  int8 float32:
    pyramid_hash
  int8 float32 float64:
    dequantize_linear
  int8 int16:
    dequantize_abs_max
  int8 int16 bfloat16 float32 float64:
    lookup_table lookup_table_sr
  int8 uint8 int16 int32 int64:
    bitwise_left_shift bitwise_right_shift
  int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    scale_sr
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    floor_divide
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    isinf
  int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    sign
  uint8:
    decode_jpeg read_file
  uint8 float16 bfloat16 float32 float64:
    bilinear_interp linear_interp trilinear_interp
  uint8 int16 int32 int64 float32 float64:
    argmax argmin
  uint8 int32 int64 float16 bfloat16 float32 float64:
    nearest_interp
  uint8 int32 int64 float32 float64:
    put_along_axis scatter_nd_add take_along_axis

"3.1":
  bfloat16 float32 float64:
    rprop sgd sparse_weight_embedding uniform_random_batch_size_like uniform_random_batch_size_like_sr
  bfloat16 float32 float64 complex64 complex128:
    mean_all
  bool int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    nonzero
  bool int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_mul index_select multiply multiply_sr
  bool int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    unbind
  bool int32 int64 float16 float32 float64:
    fill_diagonal
  bool int32 int64 float16 float32 float64 complex64 complex128:
    broadcast_tensors tril triu
  bool int32 int64 float32 float64:
    allclose equal_all expand_as full_batch_size_like
  bool int32 int64 float32 float64 complex64 complex128:
    all any diagonal flip fused_elementwise_add fused_elementwise_div mean roll where
  bool int8 int16 int32 int64 float32 float64 complex64 complex128:
    logical_and logical_not logical_or logical_xor
  bool int8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    assign_value
  bool int8 uint8 int16 int32 int64:
    bitwise_and bitwise_not bitwise_or bitwise_xor
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    flatten
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    gather unsqueeze
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    copysign
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    accuracy_check assign cast concat data empty empty_like equal fill full full_with_tensor greater_equal
    greater_than index_elementwise_get index_elementwise_put index_elementwise_put_with_tensor index_put less_equal
    less_than masked_fill masked_select memcpy memcpy_d2h memcpy_h2d not_equal numel onednn_to_paddle_layout reduce_as
    reshape scale set set_value set_value_with_tensor shadow_feed shadow_feed_tensors slice split squeeze stack
    strided_slice sum transpose view_slice
  bool int8 uint8 int16 int32 int64 float16 float32 float64:
    all_reduce all_to_all npu_identity reduce_scatter
  bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128:
    all_gather broadcast fill_diagonal_tensor tile
  bool int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    add divide gather_nd
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64:
    split_with_num
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    shape64
  bool int8 uint8 int32 int64 float16 float32 float64:
    reduce share_data share_data_sr
  bool int8 uint8 int32 int64 float32 float64 complex64 complex128:
    shape shape64_sr shape_sr
  bool uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    full_like
  bool uint8 int32 int64 float32 float64:
    reverse
  complex64 complex128:
    as_real fft_c2c fft_c2r imag real
  float16 bfloat16:
    weight_quantize
  float16 bfloat16 float32 float64:
    bicubic_interp dropout uniform
  float16 bfloat16 float32 float64 complex64 complex128:
    check_numerics gaussian
  float16 float32 float64:
    c_softmax_with_cross_entropy c_softmax_with_multi_label_cross_entropy erf fractional_max_pool2d
    fractional_max_pool3d margin_cross_entropy rrelu
  float16 float32 float64 complex64 complex128:
    c_embedding
  float32:
    auc clip_by_norm clip_by_norm_sr cudnn_lstm decayed_adagrad dgc_clip_by_norm dgc_clip_by_norm_sr dgc_momentum
    distributed_fused_lamb_init fake_channel_wise_quantize_abs_max fake_channel_wise_quantize_dequantize_abs_max
    fake_quantize_abs_max fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max
    fake_quantize_moving_average_abs_max fake_quantize_range_abs_max ftrl ftrl_sr fused_bias_residual_layernorm
    fused_seqpool_cvm hinge_loss im2sequence l1_norm log_loss lookup_table_dequant lrn match_matrix_tensor
    moving_average_abs_max_scale nop quantize_linear rms_norm row_conv
  float32 float64:
    accuracy adadelta adagrad adam adamax adamw add_position_encoding addmm affine_channel affine_grid
    anchor_generator as_complex asgd attention_lstm average_accumulates baddbmm batch_fc batch_norm bce_loss bernoulli
    bilinear binomial bipartite_match bmm box_clip box_coder ceil celu channel_shuffle check_finite_and_unscale
    cholesky cholesky_solve collect_fpn_proposals complex conv2d conv2d_transpose conv3d conv3d_transpose correlation
    crf_decoding cross_entropy_with_softmax cvm deformable_conv depthwise_conv2d depthwise_conv2d_transpose digamma
    dirichlet dist distribute_fpn_proposals dpsgd elu erfinv exponential fake_channel_wise_dequantize_max_abs
    fake_dequantize_max_abs fc fft_r2c floor fused_adam fused_elemwise_activation fused_elemwise_add_activation
    fused_embedding_fc_lstm fused_softmax_mask fused_softmax_mask_upper_triangle fusion_gru fusion_lstm
    fusion_repeated_fc_relu fusion_seqconv_eltadd_relu fusion_seqpool_concat fusion_seqpool_cvm_concat
    fusion_squared_mat_sub gammaincc gammaln gelu generate_proposals grid_sample group_norm gru gru_unit
    gumbel_softmax hardshrink hardsigmoid hardtanh hsigmoid_loss huber_loss i0 i0e i1 i1e identity_loss instance_norm
    kldiv_loss label_smooth lamb lamb_sr lars_momentum layer_norm leaky_relu legacy_matmul lerp lgamma log_softmax
    logcumsumexp logit logsumexp lp_pool2d lstm lstsq matmul_with_flatten matrix_nms max_pool2d_with_index
    max_pool3d_with_index maxout merge_selected_rows merged_adam merged_momentum mish momentum multi_dot
    multiclass_nms3 multinomial mv nadam nce nextafter nll_loss nms norm p_norm pixel_shuffle pixel_unshuffle poisson
    polygamma pool2d pool3d prelu prior_box psroi_pool radam random_routing rank_attention relu relu6 renorm rmsprop
    rnn rsqrt self_dp_attention selu sequence_conv sequence_pool sequence_softmax shuffle_channel
    sigmoid_cross_entropy_with_logits soft_relu softmax softshrink solve sparse_momentum spectral_norm sqrt_sr
    square_sr squared_l2_norm standard_gamma stft svdvals swiglu swish tanh_shrink temporal_shift thresholded_relu
    truncated_gaussian_random unfold uniform_inplace update_loss_scaling variance viterbi_decode warpctc warprnnt
    yolo_box yolo_loss
  float32 float64 complex64 complex128:
    acos acosh angle asin asinh atan atanh cos cosh det eig eigh eigvals eigvalsh einsum fold frobenius_norm
    gaussian_inplace hardswish inverse isclose logsigmoid lu lu_solve lu_unpack matrix_power matrix_rank
    matrix_rank_atol_rtol matrix_rank_tol qr reciprocal sigmoid silu sin sinh slogdet softplus softsign sqrt stanh svd
    tan tanh triangular_solve
  int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_sub pad subtract
  int16 int32 int64 float32 float64 complex64 complex128:
    cumsum
  int32:
    barrier seed
  int32 float32 float64:
    coalesce_tensor roi_align roi_pool
  int32 int64:
    assign_pos class_center_sample ctc_align full_int_array gather_tree graph_khop_sampler graph_sample_neighbors hash
    limit_by_capacity number_count one_hot prune_gate_by_capacity randint reindex_graph shard_index tril_indices
    triu_indices weighted_sample_neighbors
  int32 int64 bfloat16 float32 float64:
    maximum minimum repeat_interleave repeat_interleave_with_tensor_index
  int32 int64 bfloat16 float32 float64 complex64 complex128:
    elementwise_pow
  int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    add_n isfinite isnan log log10 log1p log2
  int32 int64 float16 float32 float64:
    atan2 beam_search_decode c_concat c_identity c_scatter c_split global_gather global_scatter index_add isfinite_sr
    isinf_sr isnan_sr mp_allreduce_sum partial_allgather partial_recv partial_send segment_pool topk
  int32 int64 float16 float32 float64 complex64 complex128:
    diag exp expm1 eye kron trace
  int32 int64 float32 float64:
    amax amin arange argsort beam_search bincount clip crop cummax cummin diag_embed fmax fmin
    get_tensor_from_selected_rows heaviside histogram is_empty kthvalue linspace lod_reset logspace max min mode
    nanmedian partial_sum randperm rint scatter searchsorted send_u_recv send_ue_recv send_uv sequence_expand
    sequence_mask shuffle_batch tdm_child tdm_sampler trunc unique unique_consecutive
  int32 int64 float32 float64 complex64 complex128:
    abs conj cross cumprod depend dot frame index_sample matmul meshgrid multiplex overlap_add pad3d partial_concat
    pow prod remainder round square unstack
  int64:
    faster_tokenizer
  int64 float32 float64:
    unpool unpool3d
  int8:
    dequantize_log
  int8 float16 bfloat16 float32 float64 complex64 complex128:
    embedding
  int8 float32:
    pyramid_hash
  int8 float32 float64:
    dequantize_linear
  int8 int16:
    dequantize_abs_max
  int8 int16 bfloat16 float32 float64:
    lookup_table lookup_table_sr
  int8 uint8 int16 int32 int64:
    bitwise_left_shift bitwise_right_shift
  int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    scale_sr
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    floor_divide
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    isinf
  int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    sign
  uint8:
    decode_jpeg read_file
  uint8 float16 bfloat16 float32 float64:
    bilinear_interp linear_interp trilinear_interp
  uint8 int16 int32 int64 float32 float64:
    argmax argmin
  uint8 int32 int64 float16 bfloat16 float32 float64:
    nearest_interp
  uint8 int32 int64 float32 float64:
    put_along_axis scatter_nd_add take_along_axis

"3.2":
  bfloat16 float32 float64:
    rprop sgd sparse_weight_embedding uniform_random_batch_size_like uniform_random_batch_size_like_sr
  bfloat16 float32 float64 complex64 complex128:
    mean_all
  bool int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    nonzero
  bool int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_mul index_select multiply multiply_sr
  bool int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    unbind
  bool int32 int64 float16 float32 float64:
    fill_diagonal
  bool int32 int64 float16 float32 float64 complex64 complex128:
    broadcast_tensors tril triu
  bool int32 int64 float32 float64:
    allclose equal_all expand_as full_batch_size_like
  bool int32 int64 float32 float64 complex64 complex128:
    all any diagonal flip fused_elementwise_add fused_elementwise_div mean roll where
  bool int8 int16 int32 int64 float32 float64 complex64 complex128:
    logical_and logical_not logical_or logical_xor
  bool int8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    assign_value
  bool int8 uint8 int16 int32 int64:
    bitwise_and bitwise_not bitwise_or bitwise_xor
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    flatten
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    gather unsqueeze
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    copysign
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    accuracy_check assign cast concat data empty empty_like equal fill full full_like full_with_tensor greater_equal
    greater_than index_elementwise_get index_elementwise_put index_elementwise_put_with_tensor index_put less_equal
    less_than masked_fill masked_select memcpy memcpy_d2h memcpy_h2d not_equal numel onednn_to_paddle_layout reduce_as
    reshape scale set set_value set_value_with_tensor shadow_feed shadow_feed_tensors slice split squeeze stack
    strided_slice sum transpose view_slice
  bool int8 uint8 int16 int32 int64 float16 float32 float64:
    all_reduce all_to_all npu_identity reduce_scatter
  bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128:
    all_gather broadcast fill_diagonal_tensor tile
  bool int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    add divide gather_nd
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64:
    split_with_num
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    shape64
  bool int8 uint8 int32 int64 float16 float32 float64:
    reduce share_data share_data_sr
  bool int8 uint8 int32 int64 float32 float64 complex64 complex128:
    shape shape64_sr shape_sr
  bool uint8 int32 int64 float32 float64:
    reverse
  complex64 complex128:
    as_real fft_c2c fft_c2r imag real
  float16 bfloat16:
    weight_quantize
  float16 bfloat16 float32 float64:
    bicubic_interp dropout uniform
  float16 bfloat16 float32 float64 complex64 complex128:
    check_numerics gaussian
  float16 float32 float64:
    c_softmax_with_cross_entropy c_softmax_with_multi_label_cross_entropy erf fractional_max_pool2d
    fractional_max_pool3d margin_cross_entropy pool2d pool3d rrelu
  float16 float32 float64 complex64 complex128:
    c_embedding
  float32:
    auc clip_by_norm clip_by_norm_sr cudnn_lstm decayed_adagrad dgc_clip_by_norm dgc_clip_by_norm_sr dgc_momentum
    distributed_fused_lamb_init fake_channel_wise_quantize_abs_max fake_channel_wise_quantize_dequantize_abs_max
    fake_quantize_abs_max fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max
    fake_quantize_moving_average_abs_max fake_quantize_range_abs_max ftrl ftrl_sr fused_bias_residual_layernorm
    fused_seqpool_cvm hinge_loss im2sequence l1_norm log_loss lookup_table_dequant lrn match_matrix_tensor
    moving_average_abs_max_scale nop quantize_linear rms_norm row_conv
  float32 float64:
    accuracy adadelta adagrad adam adamax adamw add_position_encoding addmm affine_channel affine_grid
    anchor_generator as_complex asgd attention_lstm average_accumulates baddbmm batch_fc batch_norm bce_loss bernoulli
    bilinear binomial bipartite_match bmm box_clip box_coder celu channel_shuffle check_finite_and_unscale cholesky
    cholesky_solve collect_fpn_proposals complex conv2d conv2d_transpose conv3d conv3d_transpose correlation
    crf_decoding cross_entropy_with_softmax cvm deformable_conv depthwise_conv2d depthwise_conv2d_transpose digamma
    dirichlet dist distribute_fpn_proposals dpsgd elu erfinv exponential fake_channel_wise_dequantize_max_abs
    fake_dequantize_max_abs fc fft_r2c fused_adam fused_elemwise_activation fused_elemwise_add_activation
    fused_embedding_fc_lstm fused_softmax_mask fused_softmax_mask_upper_triangle fusion_gru fusion_lstm
    fusion_repeated_fc_relu fusion_seqconv_eltadd_relu fusion_seqpool_concat fusion_seqpool_cvm_concat
    fusion_squared_mat_sub gammaincc gammaln gelu generate_proposals grid_sample group_norm gru gru_unit
    gumbel_softmax hardshrink hardsigmoid hardtanh hsigmoid_loss huber_loss i0 i0e i1 i1e identity_loss instance_norm
    kldiv_loss label_smooth lamb lamb_sr lars_momentum layer_norm leaky_relu legacy_matmul lerp lgamma log_softmax
    logcumsumexp logit logsumexp lp_pool2d lstm lstsq matmul_with_flatten matrix_nms max_pool2d_with_index
    max_pool3d_with_index maxout merge_selected_rows merged_adam merged_momentum mish momentum multi_dot
    multiclass_nms3 multinomial mv nadam nce nextafter nll_loss nms norm p_norm pixel_shuffle pixel_unshuffle poisson
    polygamma prelu prior_box psroi_pool radam random_routing rank_attention relu relu6 renorm rmsprop rnn rsqrt
    self_dp_attention selu sequence_conv sequence_pool sequence_softmax shuffle_channel
    sigmoid_cross_entropy_with_logits soft_relu softmax softshrink solve sparse_momentum spectral_norm sqrt_sr
    square_sr squared_l2_norm standard_gamma stft svdvals swiglu swish tanh_shrink temporal_shift thresholded_relu
    truncated_gaussian_random unfold uniform_inplace update_loss_scaling variance viterbi_decode warpctc warprnnt
    yolo_box yolo_loss
  float32 float64 complex64 complex128:
    acos acosh angle asin asinh atan atanh cos cosh det eig eigh eigvals eigvalsh einsum fold frobenius_norm
    gaussian_inplace hardswish inverse isclose logsigmoid lu lu_solve lu_unpack matrix_power matrix_rank
    matrix_rank_atol_rtol matrix_rank_tol qr reciprocal sigmoid silu sin sinh slogdet softplus softsign sqrt stanh svd
    tan tanh triangular_solve
  int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_sub pad subtract
  int32:
    barrier seed
  int32 float32 float64:
    coalesce_tensor roi_align roi_pool
  int32 int64:
    assign_pos class_center_sample ctc_align full_int_array gather_tree graph_khop_sampler graph_sample_neighbors hash
    limit_by_capacity number_count one_hot prune_gate_by_capacity randint reindex_graph shard_index tril_indices
    triu_indices weighted_sample_neighbors
  int32 int64 bfloat16 float32 float64:
    maximum minimum repeat_interleave repeat_interleave_with_tensor_index
  int32 int64 bfloat16 float32 float64 complex64 complex128:
    elementwise_pow
  int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    add_n isfinite isnan log log10 log1p log2
  int32 int64 float16 float32 float64:
    atan2 beam_search_decode c_concat c_identity c_scatter c_split global_gather global_scatter index_add isfinite_sr
    isinf_sr isnan_sr mp_allreduce_sum partial_allgather partial_recv partial_send segment_pool topk
  int32 int64 float16 float32 float64 complex64 complex128:
    diag exp expm1 eye kron trace
  int32 int64 float32 float64:
    amax amin arange beam_search bincount clip crop cummax cummin diag_embed fmax fmin get_tensor_from_selected_rows
    heaviside histogram is_empty kthvalue linspace lod_reset logspace max median min mode nanmedian partial_sum
    randperm rint scatter searchsorted send_u_recv send_ue_recv send_uv sequence_expand sequence_mask shuffle_batch
    tdm_child tdm_sampler trunc unique unique_consecutive
  int32 int64 float32 float64 complex64 complex128:
    abs conj cross cumprod depend dot frame index_sample matmul meshgrid multiplex overlap_add pad3d partial_concat
    pow prod remainder round square unstack
  int64:
    faster_tokenizer
  int64 float32 float64:
    unpool unpool3d
  int8:
    dequantize_log
  int8 float16 bfloat16 float32 float64 complex64 complex128:
    embedding
  int8 float32:
    pyramid_hash
  int8 float32 float64:
    dequantize_linear
  int8 int16:
    dequantize_abs_max
  int8 int16 bfloat16 float32 float64:
    lookup_table lookup_table_sr
  int8 uint8 int16 int32 int64:
    bitwise_left_shift bitwise_right_shift
  int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    scale_sr
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    ceil floor floor_divide
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    isinf
  int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    cumsum sign
  uint8:
    decode_jpeg read_file
  uint8 float16 bfloat16 float32 float64:
    bilinear_interp linear_interp trilinear_interp
  uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    argsort
  uint8 int16 int32 int64 float32 float64:
    argmax argmin put_along_axis take_along_axis
  uint8 int32 int64 float16 bfloat16 float32 float64:
    nearest_interp
  uint8 int32 int64 float32 float64:
    scatter_nd_add

"3.3":
  bfloat16 float32 float64:
    rprop sgd sparse_weight_embedding truncated_gaussian_random uniform_random_batch_size_like
    uniform_random_batch_size_like_sr
  bfloat16 float32 float64 complex64 complex128:
    mean_all
  bool int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    nonzero
  bool int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_mul index_select multiply multiply_sr
  bool int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    unbind
  bool int32 int64 float16 float32 float64:
    fill_diagonal
  bool int32 int64 float16 float32 float64 complex64 complex128:
    broadcast_tensors tril triu
  bool int32 int64 float32 float64:
    allclose equal_all expand_as full_batch_size_like
  bool int32 int64 float32 float64 complex64 complex128:
    all any diagonal flip fused_elementwise_add fused_elementwise_div mean roll where
  bool int8 int16 int32 int64 float32 float64 complex64 complex128:
    logical_and logical_not logical_or logical_xor
  bool int8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    assign_value
  bool int8 uint8 int16 int32 int64:
    bitwise_and bitwise_not bitwise_or bitwise_xor
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    flatten
  bool int8 uint8 int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    gather unsqueeze
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    copysign
  bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    accuracy_check assign cast concat data empty empty_like equal fill full full_like full_with_tensor greater_equal
    greater_than index_elementwise_get index_elementwise_put index_elementwise_put_with_tensor index_put less_equal
    less_than masked_fill masked_select memcpy memcpy_d2h memcpy_h2d nansum not_equal numel onednn_to_paddle_layout
    reduce_as reshape scale set set_value set_value_with_tensor shadow_feed shadow_feed_tensors slice split squeeze
    stack strided_slice sum transpose view_shape view_slice
  bool int8 uint8 int16 int32 int64 float16 float32 float64:
    all_reduce all_to_all npu_identity reduce_scatter
  bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128:
    all_gather broadcast fill_diagonal_tensor tile
  bool int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    add divide gather_nd
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64:
    split_with_num
  bool int8 uint8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    shape64
  bool int8 uint8 int32 int64 float16 float32 float64:
    reduce share_data share_data_sr
  bool int8 uint8 int32 int64 float32 float64 complex64 complex128:
    shape shape64_sr shape_sr
  bool uint8 int32 int64 float32 float64:
    reverse
  complex64 complex128:
    as_real fft_c2c fft_c2r imag real
  float16 bfloat16:
    weight_quantize
  float16 bfloat16 float32 float64:
    bicubic_interp dropout
  float16 bfloat16 float32 float64 complex64 complex128:
    check_numerics gaussian uniform
  float16 float32 float64:
    c_softmax_with_cross_entropy c_softmax_with_multi_label_cross_entropy erf fractional_max_pool2d
    fractional_max_pool3d margin_cross_entropy pool2d pool3d rrelu
  float16 float32 float64 complex64 complex128:
    c_embedding
  float32:
    auc clip_by_norm clip_by_norm_sr cudnn_lstm decayed_adagrad dgc_clip_by_norm dgc_clip_by_norm_sr dgc_momentum
    distributed_fused_lamb_init fake_channel_wise_quantize_abs_max fake_channel_wise_quantize_dequantize_abs_max
    fake_quantize_abs_max fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max
    fake_quantize_moving_average_abs_max fake_quantize_range_abs_max ftrl ftrl_sr fused_bias_residual_layernorm
    fused_rms_norm_quant fused_seqpool_cvm hinge_loss im2sequence l1_norm log_loss lookup_table_dequant lrn
    match_matrix_tensor moving_average_abs_max_scale nop quantize_linear row_conv
  float32 float64:
    accuracy adadelta adagrad adam adamax adamw add_position_encoding addmm affine_channel affine_grid
    anchor_generator as_complex asgd attention_lstm average_accumulates baddbmm batch_fc batch_norm bce_loss bernoulli
    bilinear binomial bipartite_match bmm box_clip box_coder celu channel_shuffle check_finite_and_unscale cholesky
    cholesky_solve collect_fpn_proposals complex conv2d conv2d_transpose conv3d conv3d_transpose correlation
    crf_decoding cross_entropy_with_softmax cvm deformable_conv depthwise_conv2d depthwise_conv2d_transpose digamma
    dirichlet dist distribute_fpn_proposals dpsgd elu erfinv exponential fake_channel_wise_dequantize_max_abs
    fake_dequantize_max_abs fc fft_r2c fused_adam fused_elemwise_activation fused_elemwise_add_activation
    fused_embedding_fc_lstm fused_softmax_mask fused_softmax_mask_upper_triangle fusion_gru fusion_lstm
    fusion_repeated_fc_relu fusion_seqconv_eltadd_relu fusion_seqpool_concat fusion_seqpool_cvm_concat
    fusion_squared_mat_sub gammaincc gammaln gelu generate_proposals grid_sample group_norm gru gru_unit
    gumbel_softmax hardshrink hardsigmoid hardtanh hsigmoid_loss huber_loss i0 i0e i1 i1e identity_loss instance_norm
    kldiv_loss label_smooth lamb lamb_sr lars_momentum layer_norm leaky_relu legacy_matmul lerp lgamma linear_v2
    log_softmax logcumsumexp logit logsumexp lp_pool2d lstm lstsq matmul_with_flatten matrix_nms max_pool2d_with_index
    max_pool3d_with_index maxout merge_selected_rows merged_adam merged_momentum mish momentum multi_dot
    multiclass_nms3 multinomial mv nadam nce nextafter nll_loss nms norm p_norm pixel_shuffle pixel_unshuffle poisson
    polygamma prelu prior_box psroi_pool radam random_routing rank_attention relu relu6 renorm rmsprop rnn rsqrt
    self_dp_attention selu sequence_conv sequence_pool sequence_softmax shuffle_channel
    sigmoid_cross_entropy_with_logits soft_relu softmax softshrink solve sparse_momentum spectral_norm sqrt_sr
    square_sr squared_l2_norm standard_gamma std stft svdvals swiglu swish tanh_shrink temporal_shift thresholded_relu
    unfold uniform_inplace update_loss_scaling var variance viterbi_decode warpctc warprnnt yolo_box yolo_loss
  float32 float64 complex64 complex128:
    acos acosh angle asin asinh atan atanh cos cosh det eig eigh eigvals eigvalsh einsum fold frobenius_norm
    gaussian_inplace hardswish inverse isclose logsigmoid lu lu_solve lu_unpack matrix_power matrix_rank
    matrix_rank_atol_rtol matrix_rank_tol qr reciprocal sigmoid silu sin sinh slogdet slogdet_v2 softplus softsign
    sqrt stanh svd tan tanh triangular_solve
  int16 int32 int64 bfloat16 float32 float64 complex64 complex128:
    fused_elementwise_sub pad subtract
  int32:
    barrier seed
  int32 float32 float64:
    coalesce_tensor roi_align roi_pool
  int32 int64:
    assign_pos class_center_sample ctc_align full_int_array gather_tree graph_khop_sampler graph_sample_neighbors hash
    limit_by_capacity number_count one_hot prune_gate_by_capacity randint reindex_graph shard_index tril_indices
    triu_indices weighted_sample_neighbors
  int32 int64 bfloat16 float32 float64:
    maximum minimum repeat_interleave repeat_interleave_with_tensor_index
  int32 int64 bfloat16 float32 float64 complex64 complex128:
    elementwise_pow
  int32 int64 float16 bfloat16 float32 float64:
    random
  int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    add_n isfinite isnan log log10 log1p log2
  int32 int64 float16 float32 float64:
    atan2 beam_search_decode c_concat c_identity c_scatter c_split global_gather global_scatter index_add isfinite_sr
    isinf_sr isnan_sr mp_allreduce_sum partial_allgather partial_recv partial_send segment_pool topk
  int32 int64 float16 float32 float64 complex64 complex128:
    diag exp expm1 eye kron trace
  int32 int64 float32 float64:
    amax amin arange beam_search bincount clip crop cummax cummin diag_embed fmax fmin get_tensor_from_selected_rows
    heaviside histogram is_empty kthvalue linspace lod_reset logspace max median min mode nanmedian partial_sum
    randperm rint scatter searchsorted send_u_recv send_ue_recv send_uv sequence_expand sequence_mask shuffle_batch
    tdm_child tdm_sampler trunc unique unique_consecutive
  int32 int64 float32 float64 complex64 complex128:
    abs conj cross cumprod depend dot frame index_sample matmul meshgrid multiplex overlap_add pad3d partial_concat
    pow prod remainder round square unstack
  int64:
    faster_tokenizer
  int64 float32 float64:
    unpool unpool3d
  int8:
    dequantize_log
  int8 float16 bfloat16 float32 float64 complex64 complex128:
    embedding
  int8 float32:
    pyramid_hash
  int8 float32 float64:
    dequantize_linear
  int8 int16:
    dequantize_abs_max
  int8 int16 bfloat16 float32 float64:
    lookup_table lookup_table_sr
  int8 uint8 int16 int32 int64:
    bitwise_left_shift bitwise_right_shift
  int8 uint8 int16 int32 int64 bfloat16 float32 float64:
    scale_sr
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    ceil floor floor_divide trunc_divide
  int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128:
    isinf
  int8 uint8 int16 int32 int64 float32 float64 complex64 complex128:
    cumsum sign
  uint8:
    decode_jpeg read_file
  uint8 float16 bfloat16 float32 float64:
    bilinear_interp interp_antialias linear_interp trilinear_interp
  uint8 int16 int32 int64 float16 bfloat16 float32 float64:
    argsort
  uint8 int16 int32 int64 float32 float64:
    argmax argmin put_along_axis take_along_axis
  uint8 int32 int64 float16 bfloat16 float32 float64:
    nearest_interp
  uint8 int32 int64 float32 float64:
    scatter_nd_add
