# Reading and setting a LoD. The dialect `lod` is pirtool's own: no file for Paddle holds its ops.

lod.offsets:
  operands: x
  attrs: {level: [i32, -1]}
  domains: {x: shape}
  note: One level of a LoD, counted back from -1, the innermost. It is written in other ops.
  traits: reads_lod

lod.attach:
  operands: x offsets*?
  note: The rows of x with another LoD. It is written as `lod_reset`, where that is needed.
  traits: moves_elements reads_lod

pd_op.lod_reset:
  operands: x y?
  attrs: {target_lod: [i32s, []], append: [bool, false]}
  traits: moves_elements reads_lod

lod_reset:
  inputs: X Y?
  attrs:
    target_lod: [ints, []]
    append: [bool, false]
  pir: pd_op.lod_reset
  traits: reads_lod

# Ops on the sequences that a LoD divides a tensor into. Those that Paddle 3 dropped are in the dialect `lod`.

pd_op.sequence_pool:
  operands: x
  attrs: {is_test: [bool, false], pooltype: [str, AVERAGE], pad_value: [f32, 0.0]}
  results: out max_index
  auxiliary: max_index
  traits: reads_lod

sequence_pool:
  inputs: X
  outputs: Out MaxIndex
  attrs:
    is_test: [bool, false]
    pooltype: [string, AVERAGE]
    pad_value: [float, 0.0]
  pir: pd_op.sequence_pool
  traits: reads_lod

pd_op.sequence_softmax:
  operands: x
  note: &large Paddle's overflows to NaN for numbers above 88. This one does not.
  traits: reads_lod

sequence_softmax:
  inputs: X
  attrs:
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.sequence_softmax
  note: *large
  traits: reads_lod

pd_op.sequence_conv:
  operands: x padding_data? filter
  attrs:
    context_length: i32
    padding_trainable: [bool, false]
    context_start: [i32, 0]
    context_stride: [i32, 1]
  traits: reads_lod

sequence_conv:
  inputs: X PaddingData? Filter
  attrs:
    paddingTrainable: [bool, false]
    contextLength: int
    contextStart: [int, 0]
    contextStride: [int, 1]
  refuse: contextStride
  pir: pd_op.sequence_conv
  traits: reads_lod

pd_op.row_conv:
  operands: x filter
  traits: reads_lod

row_conv:
  inputs: X Filter
  pir: pd_op.row_conv
  traits: reads_lod

pd_op.sequence_expand:
  operands: x y
  attrs: {ref_level: [i32, -1]}
  domains: {y: shape}
  traits: reads_lod

sequence_expand:
  inputs: X Y
  attrs:
    ref_level: [int, -1]
  pir: pd_op.sequence_expand
  traits: reads_lod

pd_op.im2sequence:
  operands: x y?
  attrs:
    kernels: i32s
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0, 0, 0]]
    out_stride: [i32s, [1, 1]]
  domains: {y: positive}
  traits: reads_lod

im2sequence:
  inputs: X Y?
  attrs:
    kernels: ints
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0, 0, 0]]
    out_stride: [ints, [1, 1]]
  pir: pd_op.im2sequence
  traits: reads_lod

lod.sequence_expand_as:
  operands: x y
  domains: {y: shape}
  traits: reads_lod

sequence_expand_as:
  inputs: X Y
  pir: lod.sequence_expand_as
  traits: reads_lod

lod.sequence_concat:
  operands: x*
  traits: moves_elements reads_lod

sequence_concat:
  inputs: X*
  pir: lod.sequence_concat
  note: &one_level One level of LoD.
  traits: reads_lod

lod.sequence_reverse:
  operands: x
  traits: moves_elements reads_lod

sequence_reverse:
  inputs: X
  outputs: Y
  pir: lod.sequence_reverse
  names: {out: Y}
  traits: reads_lod

lod.sequence_reshape:
  operands: x
  attrs: {new_dim: i32}
  traits: moves_elements reads_lod

sequence_reshape:
  inputs: X
  attrs: {new_dim: int}
  pir: lod.sequence_reshape
  traits: reads_lod

lod.sequence_slice:
  operands: x offset length
  domains: {offset: axis, length: positive}
  traits: moves_elements reads_lod

sequence_slice:
  inputs: X Offset Length
  pir: lod.sequence_slice
  traits: reads_lod

lod.sequence_pad:
  operands: x pad_value
  attrs: {padded_length: [i32, -1]}
  results: out length
  auxiliary: length
  traits: moves_elements reads_lod

sequence_pad:
  inputs: X PadValue
  outputs: Out Length
  attrs:
    padded_length: [int, -1]
  pir: lod.sequence_pad
  note: *one_level
  traits: reads_lod

lod.sequence_unpad:
  operands: x length
  domains: {length: {kind: index, into: x, axis: 1}}
  traits: moves_elements reads_lod

sequence_unpad:
  inputs: X Length
  pir: lod.sequence_unpad
  traits: reads_lod

lod.sequence_scatter:
  operands: x ids updates
  domains: {ids: {kind: index, into: x, axis: 1}}
  traits: reads_lod

sequence_scatter:
  inputs: X Ids Updates
  pir: lod.sequence_scatter
  traits: reads_lod

lod.sequence_erase:
  operands: x
  attrs: {tokens: i32s}
  traits: moves_elements reads_lod

sequence_erase:
  inputs: X
  attrs: {tokens: ints}
  pir: lod.sequence_erase
  traits: reads_lod

lod.sequence_enumerate:
  operands: x
  attrs: {win_size: i32, pad_value: [i32, 0]}
  traits: moves_elements reads_lod

sequence_enumerate:
  inputs: X
  attrs:
    win_size: int
    pad_value: [int, 0]
    "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@": [bool, true]
  ignore: "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@"
  pir: lod.sequence_enumerate
  traits: reads_lod

# Hashing each row of ids, as n-gram models do before they look them up.

pd_op.hash:
  operands: x
  attrs: {num_hash: [i32, 1], mod_by: [i64, 100000], runtime_shape: [bool, true]}
  positions: out
  lod: x

hash:
  inputs: X
  attrs: {num_hash: [int, 1], mod_by: [long, 100000]}
  pir: pd_op.hash

# Boxes that a LoD divides among images.

pd_op.box_clip:
  operands: input im_info
  results: output
  domains: {im_info: positive}
  traits: reads_lod

box_clip:
  inputs: Input ImInfo
  outputs: Output
  pir: pd_op.box_clip
  traits: reads_lod

# What DynamicRNN is made of. PIR has none of these ops, so they become ordinary ones.

lod_rank_table:
  inputs: X
  attrs:
    level: [int, 0]
  refuse: level
  traits: reads_lod shared_formula

max_sequence_len:
  inputs: RankTable
  traits: reads_lod shared_formula

lod_tensor_to_array:
  inputs: X RankTable
  traits: reads_lod shared_formula

array_to_lod_tensor:
  inputs: X RankTable
  traits: reads_lod shared_formula

shrink_rnn_memory:
  inputs: X RankTable I
  traits: reads_lod shared_formula

reorder_lod_tensor_by_rank:
  inputs: X RankTable
  traits: reads_lod shared_formula

# Recurrent cells over ragged sequences. The input is already projected.

pd_op.lstm:
  operands: input h0? c0? weight bias
  attrs:
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    is_test: [bool, false]
    gate_activation: [str, sigmoid]
    cell_activation: [str, tanh]
    candidate_activation: [str, tanh]
  results: hidden cell batch_gate batch_cell_pre_act
  auxiliary: batch_gate batch_cell_pre_act
  note: &scratch The results whose names begin with "batch" are Paddle's scratch space, and are not computed.
  traits: reads_lod

lstm:
  inputs: Input H0? C0? Weight Bias
  outputs: Hidden Cell BatchGate BatchCellPreAct
  attrs: &lstm
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    gate_activation: [string, sigmoid]
    cell_activation: [string, tanh]
    candidate_activation: [string, tanh]
  pir: pd_op.lstm
  note: *scratch
  traits: reads_lod

lod.lstmp:
  operands: input h0? c0? weight proj_weight bias
  attrs:
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    cell_clip: [f32, 0.0]
    proj_clip: [f32, 0.0]
    gate_activation: [str, sigmoid]
    cell_activation: [str, tanh]
    candidate_activation: [str, tanh]
    proj_activation: [str, tanh]
  results: projection cell
  traits: reads_lod

lstmp:
  inputs: Input H0? C0? Weight ProjWeight Bias
  outputs: Projection Cell BatchGate BatchCellPreAct BatchHidden
  attrs:
    <<: *lstm
    cell_clip: [float, 0.0]
    proj_clip: [float, 0.0]
    proj_activation: [string, tanh]
  pir: lod.lstmp
  one_way: true
  note: As in Paddle 1.8, a proj_activation other than identity applies the cell_activation.
  traits: reads_lod

pd_op.gru:
  operands: input h0? weight bias?
  attrs:
    activation: [str, tanh]
    gate_activation: [str, sigmoid]
    is_reverse: [bool, false]
    origin_mode: [bool, false]
    is_test: [bool, false]
  results: batch_gate batch_reset_hidden_prev batch_hidden hidden
  auxiliary: batch_gate batch_reset_hidden_prev batch_hidden
  note: *scratch
  traits: reads_lod

gru:
  inputs: Input H0? Weight Bias?
  outputs: Hidden BatchGate BatchResetHiddenPrev BatchHidden
  attrs:
    activation: [string, tanh]
    gate_activation: [string, sigmoid]
    is_reverse: [bool, false]
    origin_mode: [bool, false]
  pir: pd_op.gru
  note: *scratch
  traits: reads_lod

# A projection and a sequence op in one, as Paddle's inference passes write them. Translation takes each apart.

pd_op.fusion_gru:
  operands: x h0? weight_x weight_h bias?
  attrs:
    activation: [str, tanh]
    gate_activation: [str, sigmoid]
    is_reverse: [bool, false]
    use_seq: [bool, true]
    origin_mode: [bool, false]
    force_fp32_output: [bool, false]
  results: reordered_h0? xx? batched_input? batched_out? hidden
  note: As in Paddle, origin_mode has no effect. Scratch results are not computed.
  traits: reads_lod

fusion_gru:
  inputs: X H0? WeightX WeightH Bias?
  outputs: ReorderedH0 XX BatchedInput BatchedOut Hidden
  attrs:
    activation: [string, tanh]
    gate_activation: [string, sigmoid]
    is_reverse: [bool, false]
    use_seq: [bool, true]
    origin_mode: [bool, false]
    use_mkldnn: [bool, false]
    mkldnn_data_type: [string, float32]
    Scale_data: [float, 1.0]
    Shift_data: [float, 0.0]
    Scale_weights: [floats, [1.0]]
    force_fp32_output: [bool, false]
  ignore: use_seq force_fp32_output
  refuse: &integers mkldnn_data_type Scale_data Shift_data Scale_weights
  note: As in Paddle, origin_mode counts only with use_mkldnn. Scratch outputs are not computed.
  traits: reads_lod shared_formula

pd_op.fusion_lstm:
  operands: x weight_x weight_h bias h0? c0?
  attrs:
    <<: &fused_lstm
      use_peepholes: [bool, true]
      is_reverse: [bool, false]
      use_seq: [bool, true]
      gate_activation: [str, sigmoid]
      cell_activation: [str, tanh]
      candidate_activation: [str, tanh]
    scale_data: [f32, 1.0]
    shift_data: [f32, 0.0]
    scale_weights: [f32s, [1.0]]
    force_fp32_output: [bool, false]
  results: >-
    hidden cell xx? batched_input? batched_hidden? batched_cell? reordered_h0? reordered_c0? checked_cell?
  note: &no_scratch Scratch results are not computed.
  traits: reads_lod

fusion_lstm:
  inputs: X WeightX WeightH Bias H0? C0?
  outputs: Hidden Cell XX BatchedInput BatchedHidden BatchedCell ReorderedH0 ReorderedC0 CheckedCell
  attrs:
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    use_seq: [bool, true]
    gate_activation: [string, sigmoid]
    cell_activation: [string, tanh]
    candidate_activation: [string, tanh]
    use_mkldnn: [bool, false]
    mkldnn_data_type: [string, float32]
    Scale_data: [float, 1.0]
    Shift_data: [float, 0.0]
    Scale_weights: [floats, [1.0]]
    force_fp32_output: [bool, false]
  ignore: use_seq use_mkldnn force_fp32_output
  refuse: *integers
  note: Scratch outputs are not computed.
  traits: reads_lod shared_formula

pd_op.fused_embedding_fc_lstm:
  operands: ids embeddings weight_h bias h0? c0?
  attrs: *fused_lstm
  results: hidden cell xx? batched_input? batched_hidden? batched_cell? reordered_h0? reordered_c0?
  domains: {ids: {kind: index, into: embeddings, axis: 0}, embeddings: table}
  note: *no_scratch
  traits: reads_lod

fused_embedding_fc_lstm:
  inputs: Ids Embeddings WeightH Bias H0? C0?
  outputs: Hidden Cell XX BatchedInput BatchedHidden BatchedCell ReorderedH0 ReorderedC0
  attrs: {<<: *lstm, use_seq: [bool, true]}
  ignore: use_seq
  note: *no_scratch
  traits: reads_lod shared_formula

pd_op.attention_lstm:
  operands: >-
    x c0 h0? attention_weight attention_bias? attention_scalar? attention_scalar_bias? lstm_weight lstm_bias
  attrs: {gate_activation: [str, sigmoid], cell_activation: [str, tanh], candidate_activation: [str, tanh]}
  results: hidden cell attentioned_x? attention_fc_out? lstm_x? lstm_out?
  note: *no_scratch
  traits: reads_lod

attention_lstm:
  inputs: X C0 H0? AttentionWeight AttentionBias? AttentionScalar? AttentionScalarBias? LSTMWeight LSTMBias
  outputs: Hidden Cell AttentionedX AttentionFCOut LSTMX LSTMOUT
  attrs:
    gate_activation: [string, sigmoid]
    cell_activation: [string, tanh]
    candidate_activation: [string, tanh]
  note: *no_scratch
  traits: reads_lod shared_formula

pd_op.fusion_seqconv_eltadd_relu:
  operands: x filter bias
  attrs: {context_length: i32, context_start: [i32, 0], context_stride: [i32, 1]}
  results: out col_mat?
  note: *no_scratch
  traits: reads_lod

fusion_seqconv_eltadd_relu:
  inputs: X Filter Bias
  outputs: Out ColMat
  attrs: {contextLength: int, contextStart: [int, 0], contextStride: [int, 1]}
  refuse: contextStride
  traits: reads_lod shared_formula

pd_op.fusion_seqpool_concat:
  operands: x*
  attrs: {pooltype: [str, SUM], axis: [i32, 1]}
  traits: reads_lod

fusion_seqpool_concat:
  inputs: X*
  attrs: {pooltype: [string, SUM], axis: [int, 1]}
  refuse: axis
  traits: reads_lod shared_formula

pd_op.fusion_seqpool_cvm_concat:
  operands: x* cvm
  attrs: {pooltype: [str, SUM], use_cvm: [bool, true], axis: [i32, 1]}
  domains: {x: positive}
  traits: reads_lod

fusion_seqpool_cvm_concat:
  inputs: X* CVM
  attrs: {pooltype: [string, SUM], use_cvm: [bool, true], axis: [int, 1]}
  refuse: axis use_cvm
  traits: reads_lod shared_formula

fusion_seqexpand_concat_fc:
  inputs: X* FCWeight FCBias?
  outputs: Out FCOut
  attrs: {fc_activation: [string, identity]}
  note: *no_scratch
  traits: reads_lod shared_formula

fused_embedding_seq_pool:
  inputs: W Ids
  attrs:
    combiner: [string, sum]
    padding_idx: [long, -1]
    grad_inplace: [bool, false]
    is_sparse: [bool, false]
  refuse: combiner
  ignore: grad_inplace is_sparse
  traits: reads_lod shared_formula

# Matching two texts: a score for each pair of words, and a convolution over the matrices of such scores.

pd_op.match_matrix_tensor:
  operands: x y w
  attrs: {dim_t: [i32, 1]}
  results: out tmp
  traits: reads_lod

match_matrix_tensor:
  inputs: X Y W
  outputs: Out Tmp
  attrs: {dim_t: [int, 1]}
  traits: reads_lod shared_formula

var_conv_2d:
  inputs: X ROW COLUMN W
  outputs: Out Col
  attrs:
    InputChannel: [int, 1]
    OutputChannel: [int, 1]
    StrideH: [int, 1]
    StrideW: [int, 1]
    KernelH: [int, 1]
    KernelW: [int, 1]
  traits: reads_lod shared_formula

# Scoring and decoding sequences of labels. Each op takes them ragged, or padded and with their lengths.

pd_op.crf_decoding:
  operands: emission transition label? length?
  results: viterbi_path
  domains: &tags
    label: {kind: index, into: transition, axis: 1}
    length: {kind: index, into: emission, axis: 1}
  traits: reads_lod

crf_decoding:
  inputs: Emission Transition Label? Length?
  outputs: ViterbiPath
  pir: pd_op.crf_decoding
  traits: reads_lod

lod.linear_chain_crf:
  operands: emission transition label length?
  results: log_likelihood
  domains: *tags
  traits: reads_lod

linear_chain_crf:
  inputs: Emission Transition Label Length?
  outputs: LogLikelihood Alpha EmissionExps TransitionExps
  pir: lod.linear_chain_crf
  note: Only LogLikelihood is computed. The other outputs are Paddle's scratch space.
  traits: reads_lod

pd_op.warpctc:
  operands: logits label logits_length? labels_length?
  attrs: {blank: [i32, 0], norm_by_times: [bool, false]}
  results: loss warpctcgrad
  auxiliary: warpctcgrad
  domains:
    label: {kind: index, into: logits, axis: -1}
    logits_length: {kind: index, into: logits, axis: 0}
    labels_length: {kind: index, into: label, axis: 1}
  note: &norm The gradient is that of the loss. Paddle's is divided by the length if norm_by_times is set.
  traits: reads_lod

warpctc:
  inputs: Logits Label LogitsLength? LabelLength?
  outputs: Loss WarpCTCGrad
  attrs:
    blank: [int, 0]
    norm_by_times: [bool, false]
  pir: pd_op.warpctc
  names: {labels_length: LabelLength}
  note: *norm
  traits: reads_lod

pd_op.ctc_align:
  operands: input input_length?
  attrs: {blank: [i32, 0], merge_repeated: [bool, true], padding_value: [i32, 0]}
  results: output output_length?
  domains: {input: positive, input_length: {kind: index, into: input, axis: 1}}
  traits: reads_lod

ctc_align:
  inputs: Input InputLength?
  outputs: Output OutputLength?
  attrs:
    blank: [int, 0]
    merge_repeated: [bool, true]
    padding_value: [int, 0]
  pir: pd_op.ctc_align
  traits: reads_lod

pd_op.edit_distance:
  operands: hyps refs hypslength? refslength?
  attrs: {normalized: [bool, false]}
  results: sequencenum out
  domains:
    hyps: positive
    refs: positive
    hypslength: {kind: index, into: hyps, axis: 1}
    refslength: {kind: index, into: refs, axis: 1}
  traits: reads_lod

edit_distance:
  inputs: Hyps Refs HypsLength? RefsLength?
  outputs: Out SequenceNum
  attrs:
    normalized: [bool, false]
  pir: pd_op.edit_distance
  traits: reads_lod

# Beam search. Each step's LoD has two levels: the hypotheses of each source, and what each one was extended by.

pd_op.beam_search:
  operands: pre_ids pre_scores ids? scores
  attrs: {level: i32, beam_size: i32, end_id: i32, is_accumulated: [bool, true]}
  results: selected_ids selected_scores parent_idx?
  auxiliary: selected_ids parent_idx
  note: &ties Of equal scores in one row of candidates, Paddle may keep another.
  traits: reads_lod

beam_search:
  inputs: pre_ids pre_scores ids? scores
  outputs: selected_ids selected_scores parent_idx?
  attrs:
    level: int
    beam_size: int
    end_id: int
    is_accumulated: [bool, true]
  pir: pd_op.beam_search
  one_way: true  # Paddle could not measure the offsets of its results, which have more sequences than rows
  note: *ties
  traits: reads_lod

pd_op.beam_search_decode:
  operands: ids scores
  attrs: {beam_size: i32, end_id: i32}
  results: sentence_ids sentence_scores
  state: array
  traits: reads_lod

beam_search_decode:
  inputs: Ids Scores
  outputs: SentenceIds SentenceScores
  attrs:
    beam_size: int
    end_id: int
  pir: pd_op.beam_search_decode
  one_way: true
  traits: reads_lod
