# Attention and gated activations in one op. Translation writes plain ops, which run on every device.

pd_op.swiglu:
  operands: x y?

pd_op.flash_attn:
  operands: q k v fixed_seed_offset? attn_mask?
  attrs:
    dropout: [f32, 0.0]
    causal: [bool, false]
    return_softmax: [bool, false]
    is_test: [bool, false]
    rng_name: [str, ""]
  results: out softmax? softmax_lse? seed_offset?
  note: &first_only Only the first result is computed.
  traits: random

flash_attn:
  inputs: q k v fixed_seed_offset? attn_mask?
  outputs: out softmax softmax_lse seed_offset
  attrs:
    dropout: [float, 0.0]
    causal: [bool, false]
    return_softmax: [bool, false]
    is_test: [bool, false]
    rng_name: [string, ""]
  pir: pd_op.flash_attn
  one_way: true
  note: *first_only

pd_op.memory_efficient_attention:
  operands: >-
    query key value bias? cu_seqlens_q? cu_seqlens_k? causal_diagonal? seqlen_k? max_seqlen_q=i64
    max_seqlen_k=i64
  attrs:
    causal: bool
    dropout_p: f64
    scale: f32
    is_test: bool
  results: output logsumexp? seed_and_offset?
  note: &packed Only the first result is computed, and packed sequences are refused.
  traits: random

memory_efficient_attention:
  inputs: >-
    query key value bias? cu_seqlens_q? cu_seqlens_k? causal_diagonal? seqlen_k? MaxSeqlenQTensor?
    MaxSeqlenKTensor?
  outputs: output logsumexp seed_and_offset
  attrs:
    max_seqlen_q: float
    max_seqlen_k: float
    causal: bool
    dropout_p: float64
    scale: float
    is_test: bool
  pir: pd_op.memory_efficient_attention
  one_way: true
  refuse: cu_seqlens_q cu_seqlens_k causal_diagonal seqlen_k MaxSeqlenQTensor MaxSeqlenKTensor
  note: *packed

pd_op.multihead_matmul:
  operands: input w bias bias_qk?
  attrs:
    transpose_q: [bool, false]
    transpose_k: [bool, true]
    transpose_v: [bool, false]
    alpha: [f32, 1.0]
    head_number: [i32, 1]
  note: &plain As in Paddle, the three attributes on transposing have no effect.

multihead_matmul:
  inputs: Input W Bias BiasQK?
  attrs:
    transpose_Q: [bool, false]
    transpose_K: [bool, true]
    transpose_V: [bool, false]
    alpha: [float, 1.0]
    head_number: [int, 1]
  pir: pd_op.multihead_matmul
  one_way: true
  note: *plain

pd_op.self_dp_attention:
  operands: x
  attrs: {alpha: [f32, 1.0], head_number: [i32, 1]}

self_dp_attention:
  inputs: X
  attrs: {alpha: [float, 1.0], head_number: [int, 1]}
  pir: pd_op.self_dp_attention
  one_way: true

pd_op.fused_softmax_mask:
  operands: x mask

fused_softmax_mask:
  inputs: X Mask
  pir: pd_op.fused_softmax_mask
  one_way: true

pd_op.fused_softmax_mask_upper_triangle:
  operands: X
  results: Out

fused_softmax_mask_upper_triangle:
  inputs: X
  pir: pd_op.fused_softmax_mask_upper_triangle
  one_way: true
