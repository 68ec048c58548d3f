# Making and decoding the boxes of a detector.

pd_op.prior_box:
  operands: input image
  attrs:
    min_sizes: f32s
    max_sizes: [f32s, []]
    aspect_ratios: [f32s, []]
    variances: [f32s, []]
    flip: [bool, true]
    clip: [bool, true]
    step_w: [f32, 0.0]
    step_h: [f32, 0.0]
    offset: [f32, 0.5]
    min_max_aspect_ratios_order: [bool, false]
  results: out var

prior_box:
  inputs: Input Image
  outputs: Boxes Variances
  attrs:
    min_sizes: floats
    max_sizes: [floats, []]
    aspect_ratios: [floats, []]
    variances: [floats, []]
    flip: [bool, true]
    clip: [bool, true]
    step_w: [float, 0.0]
    step_h: [float, 0.0]
    offset: [float, 0.5]
    min_max_aspect_ratios_order: [bool, false]
  pir: pd_op.prior_box
  names: {out: Boxes, var: Variances}

pd_op.box_coder:
  operands: prior_box prior_box_var? target_box
  attrs:
    code_type: [str, encode_center_size]
    box_normalized: [bool, true]
    axis: [i32, 0]
    variance: [f32s, []]
  results: output_box
  note: &misread Paddle misreads the attribute variance when it decodes float64 boxes; pirtool uses its value.

box_coder:
  inputs: PriorBox PriorBoxVar? TargetBox
  outputs: OutputBox
  attrs:
    code_type: [string, encode_center_size]
    box_normalized: [bool, true]
    axis: [int, 0]
    variance: [floats, []]
  pir: pd_op.box_coder
  note: *misread

pd_op.yolo_box:
  operands: x img_size
  attrs:
    anchors: [i32s, []]
    class_num: [i32, 1]
    conf_thresh: [f32, 0.01]
    downsample_ratio: [i32, 32]
    clip_bbox: [bool, true]
    scale_x_y: [f32, 1.0]
    iou_aware: [bool, false]
    iou_aware_factor: [f32, 0.5]
  results: boxes scores
  domains: {img_size: positive}

yolo_box:
  inputs: X ImgSize
  outputs: Boxes Scores
  attrs:
    anchors: [ints, []]
    class_num: [int, 1]
    conf_thresh: [float, 0.01]
    downsample_ratio: [int, 32]
    clip_bbox: [bool, true]
    scale_x_y: [float, 1.0]
    iou_aware: [bool, false]
    iou_aware_factor: [float, 0.5]
  pir: pd_op.yolo_box
