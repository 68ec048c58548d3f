# Optimiser steps. Paddle 3 has them only in place.

pd_op.sgd_:
  operands: param learning_rate grad master_param?
  attrs: {multi_precision: [bool, false]}
  results: param_out master_param_out?
  in_place: {param_out: param, master_param_out: master_param}
  note: &no_master Master weights are refused, since Paddle keeps them only on accelerators.

sgd:
  inputs: Param LearningRate Grad MasterParam?
  outputs: ParamOut MasterParamOut?
  attrs: {multi_precision: [bool, false]}
  refuse: multi_precision MasterParam
  pir: pd_op.sgd_
  note: *no_master

pd_op.momentum_:
  operands: param grad velocity learning_rate master_param?
  attrs:
    mu: f32
    use_nesterov: [bool, false]
    regularization_method: [str, ""]
    regularization_coeff: [f32, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [f32, 1.0]
  results: param_out velocity_out master_param_out?
  in_place: {param_out: param, velocity_out: velocity, master_param_out: master_param}
  note: &as_on_cpu As in Paddle on the CPU, rescale_grad has no effect. Master weights are refused.

momentum:
  inputs: Param Grad Velocity LearningRate MasterParam?
  outputs: ParamOut VelocityOut MasterParamOut?
  attrs:
    mu: float
    use_nesterov: [bool, false]
    regularization_method: [string, ""]
    regularization_coeff: [float, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [float, 1.0]
  refuse: multi_precision MasterParam
  pir: pd_op.momentum_
  note: *as_on_cpu

pd_op.sparse_momentum:
  operands: param grad velocity index learning_rate master_param? axis=i32
  attrs:
    mu: f32
    use_nesterov: [bool, false]
    regularization_method: [str, ""]
    regularization_coeff: [f32, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [f32, 1.0]
  results: param_out velocity_out master_param_out?
  domains: {index: {kind: index, into: param, axis: axis}, axis: axis}
  note: &by_shapes An axis that is a tensor must follow from the shapes. Master weights are refused.

sparse_momentum:
  inputs: Param Grad Velocity Index Axis? LearningRate MasterParam?
  outputs: ParamOut VelocityOut MasterParamOut?
  attrs:
    mu: float
    use_nesterov: [bool, false]
    regularization_method: [string, ""]
    regularization_coeff: [float, 0.0]
    multi_precision: [bool, false]
    rescale_grad: [float, 1.0]
    axis: [int, 0]
  refuse: multi_precision MasterParam
  pir: pd_op.sparse_momentum
  names: {axis: [Axis, axis]}
  note: *by_shapes

pd_op.adam_: &pir_adam
  operands: >-
    param grad learning_rate moment1 moment2 moment2_max? beta1_pow beta2_pow master_param? skip_update?
    beta1=f32 beta2=f32 epsilon=f32
  attrs: &pir_adam_attrs
    lazy_mode: [bool, false]
    min_row_size_to_use_multithread: [i64, 1000]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
    amsgrad: [bool, false]
  results: param_out moment1_out moment2_out moment2_max_out? beta1_pow_out beta2_pow_out master_param_out?
  in_place:
    param_out: param
    moment1_out: moment1
    moment2_out: moment2
    moment2_max_out: moment2_max
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    master_param_out: master_param
  domains: {moment2: positive, moment2_max: positive, beta1_pow: probability, beta2_pow: probability}
  note: *no_master

adam: &adam
  inputs: >-
    Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam? SkipUpdate?
    Beta1Tensor? Beta2Tensor? EpsilonTensor?
  outputs: ParamOut Moment1Out Moment2Out Beta1PowOut Beta2PowOut MasterParamOut?
  attrs: &adam_attrs
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-8]
    lazy_mode: [bool, false]
    min_row_size_to_use_multithread: [long, 1000]
    multi_precision: [bool, false]
    use_global_beta_pow: [bool, false]
  ignore: min_row_size_to_use_multithread
  refuse: multi_precision MasterParam
  pir: pd_op.adam_
  names: {beta1: [Beta1Tensor, beta1], beta2: [Beta2Tensor, beta2], epsilon: [EpsilonTensor, epsilon]}
  note: *no_master

pd_op.adamw_:
  <<: *pir_adam
  attrs:
    <<: *pir_adam_attrs
    lr_ratio: [f32, 1.0]
    coeff: [f32, 0.01]
    with_decay: [bool, false]

adamw:
  <<: *adam
  attrs:
    <<: *adam_attrs
    lr_ratio: [float, 1.0]
    coeff: [float, 0.01]
    with_decay: [bool, false]
  pir: pd_op.adamw_

# The optimisers besides SGD, momentum and Adam. Paddle 3 has most of them only in place.

pd_op.adagrad_:
  operands: param grad moment learning_rate master_param?
  attrs: {epsilon: [f32, 1.0e-06], multi_precision: [bool, false]}
  results: param_out moment_out master_param_out?
  in_place: {param_out: param, moment_out: moment, master_param_out: master_param}
  domains: {moment: positive}
  note: *no_master

adagrad:
  inputs: Param Grad Moment LearningRate MasterParam?
  outputs: ParamOut MomentOut MasterParamOut?
  attrs: {epsilon: [float, 1.0e-06], multi_precision: [bool, false]}
  pir: pd_op.adagrad_
  refuse: &master multi_precision MasterParam
  note: *no_master

pd_op.decayed_adagrad:
  operands: param grad moment learning_rate
  attrs: {decay: [f32, 0.95], epsilon: [f32, 1.0e-06]}
  results: param_out moment_out
  domains: {moment: positive}

decayed_adagrad:
  inputs: Param Grad Moment LearningRate
  outputs: ParamOut MomentOut
  attrs: {decay: [float, 0.95], epsilon: [float, 1.0e-06]}
  pir: pd_op.decayed_adagrad

pd_op.adadelta_:
  operands: param grad avg_squared_grad avg_squared_update learning_rate master_param?
  attrs: {rho: [f32, 0.95], epsilon: [f32, 1.0e-06], multi_precision: [bool, false]}
  results: param_out moment_out inf_norm_out master_param_out?
  in_place:
    param_out: param
    moment_out: avg_squared_grad
    inf_norm_out: avg_squared_update
    master_param_out: master_param
  domains: {avg_squared_grad: positive, avg_squared_update: positive}
  note: *no_master

adadelta:
  inputs: Param Grad AvgSquaredGrad AvgSquaredUpdate LearningRate MasterParam?
  outputs: ParamOut AvgSquaredGradOut AvgSquaredUpdateOut MasterParamOut?
  attrs: {rho: [float, 0.95], epsilon: [float, 1.0e-06], multi_precision: [bool, false]}
  pir: pd_op.adadelta_
  names: {moment_out: AvgSquaredGradOut, inf_norm_out: AvgSquaredUpdateOut}
  refuse: *master
  note: *no_master

pd_op.adamax_:
  operands: param grad learning_rate moment inf_norm beta1_pow master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    multi_precision: [bool, false]
  results: param_out moment_out inf_norm_out master_param_out?
  in_place: {param_out: param, moment_out: moment, inf_norm_out: inf_norm, master_param_out: master_param}
  domains: {inf_norm: positive, beta1_pow: probability}
  note: *no_master

adamax:
  inputs: Param Grad LearningRate Moment InfNorm Beta1Pow MasterParam?
  outputs: ParamOut MomentOut InfNormOut MasterParamOut?
  attrs:
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-08]
    multi_precision: [bool, false]
  pir: pd_op.adamax_
  refuse: *master
  note: *no_master

pd_op.rmsprop_:
  operands: param mean_square grad moment learning_rate mean_grad? master_param?
  attrs:
    epsilon: [f32, 1.0e-10]
    decay: [f32, 0.9]
    momentum: [f32, 0.0]
    centered: [bool, false]
    multi_precision: [bool, false]
  results: param_out moment_out mean_square_out mean_grad_out? master_param_outs?
  in_place:
    param_out: param
    moment_out: moment
    mean_square_out: mean_square
    mean_grad_out: mean_grad
    master_param_outs: master_param
  domains: {mean_square: positive}
  note: *no_master

rmsprop:
  inputs: Param MeanSquare Grad Moment LearningRate MeanGrad? MasterParam?
  outputs: ParamOut MomentOut MeanSquareOut MeanGradOut MasterParamOut?
  attrs:
    epsilon: [float, 1.0e-10]
    decay: [float, 0.9]
    momentum: [float, 0.0]
    centered: [bool, false]
    multi_precision: [bool, false]
  pir: pd_op.rmsprop_
  names: {master_param_outs: MasterParamOut}
  refuse: *master
  note: *no_master

pd_op.lamb_:
  operands: param grad learning_rate moment1 moment2 beta1_pow beta2_pow master_param? skip_update?
  attrs:
    weight_decay: f32
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-06]
    always_adapt: [bool, false]
    multi_precision: [bool, false]
  results: param_out moment1_out moment2_out beta1_pow_out beta2_pow_out master_param_outs?
  in_place:
    param_out: param
    moment1_out: moment1
    moment2_out: moment2
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    master_param_outs: master_param
  domains: {moment2: positive, beta1_pow: probability, beta2_pow: probability}
  note: *no_master

lamb:
  inputs: Param Grad LearningRate Moment1 Moment2 Beta1Pow Beta2Pow MasterParam? SkipUpdate?
  outputs: ParamOut Moment1Out Moment2Out Beta1PowOut? Beta2PowOut? MasterParamOut?
  attrs:
    weight_decay: float
    beta1: [float, 0.9]
    beta2: [float, 0.999]
    epsilon: [float, 1.0e-06]
    always_adapt: [bool, false]
    multi_precision: [bool, false]
  pir: pd_op.lamb_
  names: {master_param_outs: MasterParamOut}
  refuse: *master
  note: *no_master

pd_op.ftrl:
  operands: param squared_accumulator linear_accumulator grad learning_rate
  attrs: {l1: [f32, 0.0], l2: [f32, 0.0], lr_power: [f32, -0.5]}
  results: param_out squared_accum_out linear_accum_out
  domains: {squared_accumulator: positive, learning_rate: positive}

ftrl:
  inputs: Param SquaredAccumulator LinearAccumulator Grad LearningRate
  outputs: ParamOut SquaredAccumOut LinearAccumOut
  attrs: {l1: [float, 0.0], l2: [float, 0.0], lr_power: [float, -0.5]}
  pir: pd_op.ftrl

pd_op.dpsgd:
  operands: param grad learning_rate
  attrs:
    clip: [f32, 10.0]
    batch_size: [f32, 16.0]
    sigma: [f32, 1.0]
    seed: [i32, 0]
  results: param_out
  note: &no_gradient No gradient.
  traits: random

dpsgd:
  inputs: Param Grad LearningRate
  outputs: ParamOut
  attrs:
    clip: [float, 10.0]
    batch_size: [float, 16.0]
    sigma: [float, 1.0]
    seed: [int, 0]
  pir: pd_op.dpsgd
  note: *no_gradient

pd_op.nadam_:
  operands: param grad learning_rate momentum_decay_pow beta2_pow mu_product moment1 moment2 master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    momentum_decay: [f32, 0.004]
    multi_precision: [bool, false]
  results: >-
    param_out momentum_decay_pow_out beta2_pow_out mu_product_out moment1_out moment2_out master_param_out?
  in_place:
    param_out: param
    momentum_decay_pow_out: momentum_decay_pow
    beta2_pow_out: beta2_pow
    mu_product_out: mu_product
    moment1_out: moment1
    moment2_out: moment2
    master_param_out: master_param
  domains: {momentum_decay_pow: probability, beta2_pow: probability, mu_product: probability, moment2: positive}
  note: *no_master

pd_op.radam_:
  operands: param grad learning_rate beta1_pow beta2_pow rho moment1 moment2 master_param?
  attrs:
    beta1: [f32, 0.9]
    beta2: [f32, 0.999]
    epsilon: [f32, 1.0e-08]
    multi_precision: [bool, false]
  results: param_out beta1_pow_out beta2_pow_out rho_out moment1_out moment2_out master_param_out?
  in_place:
    param_out: param
    beta1_pow_out: beta1_pow
    beta2_pow_out: beta2_pow
    rho_out: rho
    moment1_out: moment1
    moment2_out: moment2
    master_param_out: master_param
  domains: {beta1_pow: probability, beta2_pow: probability, moment2: positive}
  note: *no_master

pd_op.asgd_:
  operands: param grad learning_rate d y n master_param?
  attrs: {multi_precision: [bool, false]}
  results: param_out d_out y_out master_param_out?
  in_place: {param_out: param, d_out: d, y_out: "y", master_param_out: master_param}
  domains: {"n": positive}
  note: *no_master

pd_op.rprop_:
  operands: param grad prev learning_rate master_param? learning_rate_range etas
  attrs: {multi_precision: [bool, false]}
  results: param_out prev_out learning_rate_out master_param_out?
  in_place: {param_out: param, prev_out: prev, learning_rate_out: learning_rate, master_param_out: master_param}
  note: *no_master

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
  refuse: *master
  note: As in Paddle on the CPU, rescale_grad counts only in the plainest setting. Master weights are refused.
  traits: shared_formula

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
  traits: shared_formula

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
  note: *no_master
  traits: shared_formula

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
  traits: shared_formula

proximal_gd:
  inputs: Param Grad LearningRate
  outputs: ParamOut
  attrs: {l1: [float, 0.0], l2: [float, 0.0]}
  traits: shared_formula

check_finite_and_unscale:
  inputs: X* Scale
  outputs: Out* FoundInfinite
  traits: shared_formula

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
  traits: shared_formula

pow2_decay_with_linear_warmup:
  inputs: LearningRate Step
  outputs: LearningRateOut StepOut
  attrs:
    warmup_steps: long
    total_steps: long
    base_lr: float
    end_lr: float
  traits: shared_formula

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

# A sparse gradient is held as a dense one (translator/legacy/sparse.py), so these only hand it on.

merge_selected_rows: &dense_rows
  inputs: X
  pir: pd_op.assign
  one_way: true

get_tensor_from_selected_rows:
  <<: *dense_rows
  note: Only where the rows are merged and then summed, as for a global norm.
