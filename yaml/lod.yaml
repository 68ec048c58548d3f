# How a LoD, the offsets that divide a tensor's rows into sequences, gets from op to op. See docs/sequences.md.

# Of the ops with the trait `reads_lod`, the ones that are written under their own name for Paddle 3, since it runs them right.
kept: >-
  pd_op.sequence_pool pd_op.sequence_conv pd_op.sequence_expand pd_op.sequence_softmax pd_op.row_conv
  pd_op.im2sequence pd_op.lstm pd_op.gru pd_op.crf_decoding pd_op.warpctc pd_op.ctc_align pd_op.edit_distance
  pd_op.box_clip pd_op.add_position_encoding pd_op.chunk_eval pd_op.fusion_seqpool_concat
  pd_op.fusion_seqpool_cvm_concat pd_op.match_matrix_tensor

# Any other op either drops the LoD or hands it on. The keys of a group:
#   from, to  The operand or input slot that has it, and the results or output slots that get it. Default: the first.
#   rows      `any`: whatever the result's shape. `reshaped`: while a row keeps its size. Default: unless the
#             number of rows changes.
#   unless    The attributes or operands that hold axes. The LoD is dropped if the first axis is among them.

# As measured in Paddle 3.3.1.
pir:
  - rows: any
    ops: add subtract multiply maximum minimum
  - ops: >-
      acos acosh asin asinh assign atan atanh batch_norm bmm cast ceil celu clip cos cosh dropout elu erf exp expm1
      floor gelu group_norm hardsigmoid hardswish hardtanh instance_norm layer_norm leaky_relu log log10 log1p log2
      log_softmax logsigmoid matmul mish embedding one_hot pool2d pool3d prelu reciprocal relu relu6 rsqrt scale selu
      sigmoid sigmoid_cross_entropy_with_logits sign silu sin sinh softmax softplus softshrink softsign sqrt square
      stanh swish tan tanh tanh_shrink thresholded_relu where add_n
  - {rows: reshaped, ops: reshape flatten squeeze unsqueeze}
  - {unless: axis axes, ops: concat gather index_select slice}
  - {unless: axis, to: out indices, ops: topk argsort}
  - {to: softmax loss, ops: cross_entropy_with_softmax}

# As measured in Paddle 2.6.2, and the ops that handed it on in 1.8.5, when such models were made.
legacy:
  - rows: any
    ops: >-
      elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_max elementwise_min elementwise_pow
      elementwise_mod elementwise_floordiv elementwise_fmax elementwise_fmin elementwise_heaviside grad_add
  - ops: >-
      abs acos acosh affine_channel asin asinh assign atan atanh batch_norm bce_loss bilinear_tensor_product
      bitwise_and bitwise_not bitwise_or bitwise_xor bmm brelu cast ceil celu clip clip_by_norm conv2d conv3d cos cosh
      cos_sim cross_entropy cross_entropy2 cumprod cumsum cvm data_norm depthwise_conv2d digamma dropout elu equal erf
      erfinv exp expm1 fc fill_any_like fill_zeros_like floor gelu greater_equal greater_than grid_sampler group_norm
      hard_shrink hard_sigmoid hard_swish huber_loss instance_norm label_smooth layer_norm leaky_relu less_equal
      less_than lgamma log log10 log1p log2 log_loss log_softmax logical_and logical_not logical_or logical_xor logit
      logsigmoid lrn matmul matmul_v2 mish mul mv norm not_equal one_hot one_hot_v2 pool2d pool3d pow prelu reciprocal
      relu relu6 round rsqrt scale selu sigmoid sigmoid_cross_entropy_with_logits sign silu sin sinh soft_relu softmax
      softplus softshrink softsign sqrt square stanh sum swish tan tanh tanh_shrink thresholded_relu trunc
      hash fused_elemwise_add_activation fake_quantize_abs_max fake_quantize_range_abs_max
      fake_quantize_moving_average_abs_max fake_quantize_dequantize_abs_max
      fake_quantize_dequantize_moving_average_abs_max fake_dequantize_max_abs fake_channel_wise_dequantize_max_abs
      moving_average_abs_max_scale quantize_linear dequantize_linear
  - {from: X, ops: where iou_similarity}
  - {from: PriorBox, to: DecodeBox OutputAssignBox, ops: box_decoder_and_assign}
  - {from: Ids, ops: lookup_table lookup_table_v2}
  - {from: Index, ops: index_sample}
  - {to: Softmax Loss, ops: softmax_with_cross_entropy}
  - {rows: reshaped, ops: reshape reshape2 flatten flatten2 flatten_contiguous_range squeeze squeeze2 unsqueeze unsqueeze2}
  - {unless: axis, to: Out Indices, ops: top_k top_k_v2 argsort kthvalue}
  - unless: axis axes dim
    ops: concat split gather index_select slice stack reduce_sum reduce_mean reduce_max reduce_min reduce_prod
  - {ops: expand tile pad}

# Legacy detection ops that divide boxes among images. Each maps a slot of boxes to the slot of their counts:
# a LoD stands in for counts that are not given, and the counts of a result are also its LoD.
counted:
  roi_align: &regions {inputs: {ROIs: RoisNum}}
  roi_pool: *regions
  psroi_pool: *regions
  prroi_pool: {inputs: {ROIs: BatchRoINums}}
  generate_proposals: &proposals {outputs: {RpnRois: RpnRoisNum, RpnRoiProbs: RpnRoisNum}}
  generate_proposals_v2: *proposals
  collect_fpn_proposals: {inputs: {MultiLevelScores: MultiLevelRoIsNum}, outputs: {FpnRois: RoisNum}}
  distribute_fpn_proposals: {inputs: {FpnRois: RoisNum}, outputs: {MultiFpnRois: MultiLevelRoIsNum}}
  multiclass_nms: {inputs: {BBoxes: RoisNum}, outputs: {Out: NmsRoisNum}}
  multiclass_nms2: {inputs: {BBoxes: RoisNum}, outputs: {Out: NmsRoisNum, Index: NmsRoisNum}}
  multiclass_nms3: {inputs: {BBoxes: RoisNum}}

# Of those, the ones whose boxes no longer have a LoD in Paddle 2.6.2, so that no output is given one for them.
bare_in_2.6: [generate_proposals_v2]
