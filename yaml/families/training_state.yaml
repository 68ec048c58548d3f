# Steps of many parameters at once, loss scaling, and other state of training. PIR gets them in plain ops.

merged_momentum:
  inputs: Param* Grad* Velocity* LearningRate* MasterParam*?
  outputs: ParamOut* VelocityOut* MasterParamOut*?
  attrs:
    mu: float
    use_nesterov: [bool, false]
    regularization_method: [strings, []]
    regularization_coeff: [floats, []]
    multi_precision: [bool, false]
    rescale_grad: [float, 1.0]
  refuse: &master multi_precision MasterParam
  note: As in Paddle on the CPU, rescale_grad counts only in the plainest setting. Master weights are refused.

lars_momentum:
  inputs: Param* Grad* Velocity* LearningRate* MasterParam*?
  outputs: ParamOut* VelocityOut* MasterParamOut*?
  attrs:
    mu: float
    lars_coeff: [float, 0.001]
    lars_weight_decay: [floats, [0.0005]]
    epsilon: [float, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [float, 1.0]
  refuse: *master
  note: Master weights are refused.

merged_adam:
  inputs: Param* Grad* LearningRate* Moment1* Moment2* Beta1Pow* Beta2Pow* MasterParam*?
  outputs: ParamOut* Moment1Out* Moment2Out* Beta1PowOut* Beta2PowOut* MasterParamOut*?
  attrs:
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-08]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
  tensor_attrs: beta1 beta2 epsilon
  refuse: *master
  note: &no_master Master weights are refused, since Paddle keeps them only on accelerators.

fused_adam:
  inputs: Params* Grads* LearningRate Moments1* Moments2* Beta1Pows* Beta2Pows* MasterParams*? SkipUpdate?
  outputs: ParamsOut* Moments1Out* Moments2Out* Beta1PowsOut* Beta2PowsOut* MasterParamsOut*?
  attrs:
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-08]
    chunk_size: int
    weight_decay: [float, 0.0]
    use_adamw: [bool, false]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
  tensor_attrs: beta1 beta2 epsilon
  ignore: chunk_size
  refuse: multi_precision MasterParams
  note: *no_master

proximal_gd:
  inputs: Param Grad LearningRate
  outputs: ParamOut
  attrs: {l1: [float, 0.0], l2: [float, 0.0]}

check_finite_and_unscale:
  inputs: X* Scale
  outputs: Out* FoundInfinite

update_loss_scaling:
  inputs: X* FoundInfinite PrevLossScaling InGoodSteps InBadSteps StopUpdate?
  outputs: Out* LossScaling OutGoodSteps OutBadSteps
  attrs:
    incr_every_n_steps: int
    decr_every_n_nan_or_inf: int
    incr_ratio: float
    decr_ratio: float
    stop_update: [bool, false]
  note: &in_place It means what it does in Paddle when each output is written to its input.

pow2_decay_with_linear_warmup:
  inputs: LearningRate Step
  outputs: LearningRateOut StepOut
  attrs:
    warmup_steps: long
    total_steps: long
    base_lr: float
    end_lr: float

pd_op.average_accumulates_:
  operands: param in_sum_1 in_sum_2 in_sum_3 in_num_accumulates in_old_num_accumulates in_num_updates
  attrs:
    average_window: [f32, 0.0]
    max_average_window: [i64, 9223372036854775807]
    min_average_window: [i64, 10000]
  results: out_sum_1 out_sum_2 out_sum_3 out_num_accumulates out_old_num_accumulates out_num_updates
  in_place:
    out_sum_1: in_sum_1
    out_sum_2: in_sum_2
    out_sum_3: in_sum_3
    out_num_accumulates: in_num_accumulates
    out_old_num_accumulates: in_old_num_accumulates
    out_num_updates: in_num_updates

average_accumulates:
  inputs: param in_sum_1 in_sum_2 in_sum_3 in_num_accumulates in_old_num_accumulates in_num_updates
  outputs: out_sum_1 out_sum_2 out_sum_3 out_num_accumulates out_old_num_accumulates out_num_updates
  attrs:
    average_window: [float, 0.0]
    max_average_window: [long, 9223372036854775807]
    min_average_window: [long, 10000]
  pir: pd_op.average_accumulates_
  note: *in_place
