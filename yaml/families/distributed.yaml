# Data-parallel training. Each op is kept in a translation, and run as if its group had one process.

pd_op.c_allreduce_sum: &collective
  operands: x
  attrs: &on_a_ring {ring_id: [i32, 0], use_calc_stream: [bool, false], use_model_parallel: [bool, false]}
  traits: effect collective
  note: &alone Runs as a group of one.

c_allreduce_sum: &legacy_reduction
  inputs: X
  attrs: {ring_id: [int, 0], use_calc_stream: [bool, false], use_model_parallel: [bool, false]}
  refuse: Cond
  pir: pd_op.c_allreduce_sum
  traits: collective
  note: *alone

pd_op.all_reduce:
  <<: *collective
  attrs: {ring_id: [i32, 0], reduce_type: [i32, 0]}

all_reduce:
  inputs: x
  outputs: out
  attrs: {ring_id: [int, 0], reduce_type: [int, 0]}
  pir: pd_op.all_reduce
  traits: collective
  note: *alone

c_allreduce_max: &other_reduction
  <<: *legacy_reduction
  ignore: use_calc_stream use_model_parallel
  pir: pd_op.all_reduce
  fixed: {reduce_type: 1}
  one_way: true
c_allreduce_min: {<<: *other_reduction, fixed: {reduce_type: 2}}
c_allreduce_prod: {<<: *other_reduction, fixed: {reduce_type: 3}}

pd_op.broadcast:
  <<: *collective
  attrs: {ring_id: [i32, 0], root: [i32, 0]}

c_broadcast:
  inputs: X
  attrs: {ring_id: [int, 0], root: [int, 0], use_calc_stream: [bool, false]}
  ignore: use_calc_stream
  pir: pd_op.broadcast
  traits: collective
  note: *alone

broadcast:
  inputs: x
  outputs: out
  attrs: {ring_id: [int, 0], root: [int, 0]}
  pir: pd_op.broadcast
  traits: collective
  one_way: true
  note: *alone

# A batch norm whose statistics are those of all processes. Paddle 3 has it only in place.

pd_op.sync_batch_norm:
  operands: x mean variance scale bias
  attrs: &norm_settings
    is_test: [bool, false]
    momentum: [f32, 0.9]
    epsilon: [f32, 1.0e-5]
    data_format: [str, NCHW]
    use_global_stats: [bool, false]
    trainable_statistics: [bool, false]
  results: out mean_out variance_out saved_mean saved_variance reserve_space?
  auxiliary: reserve_space
  in_place: {mean_out: mean, variance_out: variance}
  domains: {variance: gain, scale: gain}
  traits: collective
  note: &synchronised Runs as a group of one. With running statistics it becomes batch_norm.

sync_batch_norm:
  inputs: X Scale Bias Mean Variance MomentumTensor?
  outputs: Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace?
  attrs: &legacy_norm_settings
    is_test: [bool, false]
    momentum: [float, 0.9]
    epsilon: [float, 1.0e-5]
    data_layout: [string, NCHW]
    use_global_stats: [bool, false]
    trainable_statistics: [bool, false]
  ignore: MomentumTensor
  pir: pd_op.sync_batch_norm
  names: {out: "Y", data_format: data_layout, reserve_space: null}
  traits: collective
  note: *synchronised

pd_op.sync_batch_norm_grad:
  operands: x scale bias saved_mean saved_variance reserve_space? out_grad
  attrs: *norm_settings
  results: x_grad scale_grad bias_grad
  traits: collective
  note: *alone

sync_batch_norm_grad:
  inputs: X Scale Bias SavedMean SavedVariance ReserveSpace? Y@GRAD MeanOut? VarianceOut?
  outputs: X@GRAD? Scale@GRAD? Bias@GRAD?
  attrs: *legacy_norm_settings
  ignore: ReserveSpace MeanOut VarianceOut
  refuse: is_test use_global_stats trainable_statistics
  pir: pd_op.sync_batch_norm_grad
  names:
    {out_grad: Y@GRAD, x_grad: X@GRAD, scale_grad: Scale@GRAD, bias_grad: Bias@GRAD, data_format: data_layout,
     reserve_space: null, is_test: null, use_global_stats: null, trainable_statistics: null}
  traits: collective
  note: *alone

# These order the work of a device's streams.

pd_op.sync_calc_stream:
  operands: x
  traits: effect

c_sync_calc_stream:
  inputs: X
  pir: pd_op.sync_calc_stream

pd_op.sync_comm_stream:
  operands: x*
  attrs: {ring_id: [i32, 0]}
  results: out*
  traits: effect

c_sync_comm_stream: &waiting
  inputs: X*
  outputs: Out*
  attrs: {ring_id: [int, 0]}
  pir: pd_op.sync_comm_stream

c_wait_comm: {<<: *waiting, one_way: true}
c_wait_compute: {<<: *waiting, ignore: ring_id, one_way: true}

pd_op.depend:
  operands: x dep*
  domains: {dep: shape}

depend:
  inputs: X Dep*
  pir: pd_op.depend

# A startup program joins its group with these. Paddle 3 does that in `fleet.init`, and has no ops for it.

c_gen_nccl_id: &joining
  outputs: Out?
  attrs: {endpoint: [string, ""], other_endpoints: [strings, []], rank: [int, 0], ring_id: [int, 0]}
  ignore: endpoint other_endpoints rank ring_id
  note: Left out of a translation, since Paddle 3 joins the group in fleet.init.

c_comm_init:
  <<: *joining
  inputs: X?
  attrs: {nranks: [int, 1], rank: [int, 0], device_id: [int, -1], ring_id: [int, 0], endpoints: [string, ""]}
  ignore: X nranks rank device_id ring_id endpoints

# One buffer for several tensors.

pd_op.coalesce_tensor:
  operands: input*
  attrs:
    dtype: dtype
    copy_data: [bool, false]
    set_constant: [bool, false]
    persist_output: [bool, false]
    constant: [f32, 0.0]
    use_align: [bool, true]
    align_size: [i32, -1]
    size_of_dtype: [i32, -1]
    concated_shapes: [i64s, []]
    concated_ranks: [i64s, []]
  results: output* fused_output

coalesce_tensor:
  inputs: Input*
  outputs: Output* FusedOutput
  attrs:
    dtype: dtype
    copy_data: [bool, false]
    set_constant: [bool, false]
    persist_output: [bool, false]
    constant: [float, 0.0]
    use_align: [bool, true]
    align_size: [int, -1]
    user_defined_size_of_dtype: [int, -1]
    concated_shapes: [longs, []]
    concated_ranks: [longs, []]
  ignore: persist_output concated_shapes concated_ranks check_name
  refuse: user_defined_size_of_dtype
  pir: pd_op.coalesce_tensor
  names: {size_of_dtype: null, persist_output: null, concated_shapes: null, concated_ranks: null}
