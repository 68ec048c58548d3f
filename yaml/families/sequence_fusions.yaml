# A projection and a sequence op in one, as Paddle's inference passes write them. Translation takes each apart.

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
  traits: reads_lod

fusion_seqconv_eltadd_relu:
  inputs: X Filter Bias
  outputs: Out ColMat
  attrs: {contextLength: int, contextStart: [int, 0], contextStride: [int, 1]}
  refuse: contextStride
  traits: reads_lod

fusion_seqpool_concat:
  inputs: X*
  attrs: {pooltype: [string, SUM], axis: [int, 1]}
  refuse: axis
  traits: reads_lod
