# Legacy ops that the layers of Paddle 1.x write, and that Paddle 2.6 no longer has.

cos_sim:
  inputs: X Y
  outputs: Out XNorm YNorm
  traits: shared_formula

squared_l2_distance:
  inputs: X Y
  outputs: Out sub_result
  traits: shared_formula

smooth_l1_loss:
  inputs: X Y InsideWeight? OutsideWeight?
  outputs: Out Diff
  attrs: {sigma: [float, 1.0]}
  traits: shared_formula

margin_rank_loss:
  inputs: X1 X2 Label
  outputs: Out Activated
  attrs: {margin: [float, 0.0]}
  traits: shared_formula

sigmoid_focal_loss:
  inputs: X Label FgNum
  attrs: {gamma: [float, 2.0], alpha: [float, 0.25]}
  traits: shared_formula

mean_iou:
  inputs: Predictions Labels InWrongs*? InCorrects*? InMeanIou*?
  outputs: OutMeanIou OutWrong OutCorrect
  attrs: {num_classes: int}
  traits: shared_formula

one_hot:
  inputs: X depth_tensor?
  attrs:
    depth: [int, -1]
    dtype: [dtype, float32]
    allow_out_of_range: [bool, false]
  traits: shared_formula

diag:
  inputs: Diagonal
  traits: shared_formula

expand_as:
  inputs: X target_tensor
  traits: shared_formula

pad_constant_like:
  inputs: X Y
  attrs: {pad_value: [float, 0.0]}
  traits: shared_formula

space_to_depth:
  inputs: X
  attrs: {blocksize: [long, 2]}
  traits: shared_formula

isfinite:
  inputs: X
  traits: shared_formula

equal_reduce:
  inputs: X Y
  attrs: {axis: [int, -1]}
  refuse: axis
  traits: shared_formula

gaussian_random_batch_size_like:
  inputs: Input
  attrs:
    shape: ints
    input_dim_idx: [int, 0]
    output_dim_idx: [int, 0]
    mean: [float, 0.0]
    std: [float, 1.0]
    seed: [int, 0]
    dtype: [dtype, float32]
  traits: shared_formula
