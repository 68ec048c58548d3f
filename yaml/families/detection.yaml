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

# The fixed boxes that the detectors of Paddle 1.x lay over a feature map.

pd_op.anchor_generator:
  operands: input
  attrs:
    anchor_sizes: f32s
    aspect_ratios: f32s
    variances: f32s
    stride: [f32s, [16.0, 16.0]]
    offset: [f32, 0.5]
  results: anchors variances_out
  domains: {input: shape}

anchor_generator:
  inputs: Input
  outputs: Anchors Variances
  attrs:
    anchor_sizes: floats
    aspect_ratios: floats
    variances: floats
    stride: [floats, [16.0, 16.0]]
    offset: [float, 0.5]
  pir: pd_op.anchor_generator
  names: {variances_out: Variances}

# Box ops of Paddle 1.x detectors, which PIR lacks. A box is (left, top, right, bottom).

density_prior_box:
  inputs: Input Image
  outputs: Boxes Variances
  traits: shared_formula
  attrs:
    variances: floats
    clip: [bool, true]
    flatten_to_2d: [bool, false]
    step_w: [float, 0.0]
    step_h: [float, 0.0]
    offset: [float, 0.5]
    fixed_sizes: [floats, []]
    fixed_ratios: [floats, []]
    densities: [ints, []]

iou_similarity:
  inputs: X Y
  traits: shared_formula
  attrs: {box_normalized: [bool, true]}

box_decoder_and_assign:
  inputs: PriorBox PriorBoxVar TargetBox BoxScore
  outputs: DecodeBox OutputAssignBox
  traits: shared_formula
  attrs: {box_clip: [float, 4.135]}

# The training loss of YOLOv3.

pd_op.yolo_loss:
  operands: x gt_box gt_label gt_score?
  attrs:
    anchors: [i32s, []]
    anchor_mask: [i32s, []]
    class_num: [i32, 1]
    ignore_thresh: [f32, 0.7]
    downsample_ratio: [i32, 32]
    use_label_smooth: [bool, true]
    scale_x_y: [f32, 1.0]
  results: loss objectness_mask gt_match_mask
  auxiliary: objectness_mask gt_match_mask
  domains: {gt_box: positive, gt_score: positive}
  note: &square As in Paddle, both coordinates are measured by the height of the grid.

yolov3_loss:
  inputs: X GTBox GTLabel GTScore?
  outputs: Loss ObjectnessMask GTMatchMask
  attrs:
    anchors: [ints, []]
    anchor_mask: [ints, []]
    class_num: [int, 1]
    ignore_thresh: [float, 0.7]
    downsample_ratio: [int, 32]
    use_label_smooth: [bool, true]
    scale_x_y: [float, 1.0]
  pir: pd_op.yolo_loss
  note: *square

# Non-maximum suppression: dropping the boxes that overlap better ones.

pd_op.nms:
  operands: x
  attrs: {threshold: [f32, 1.0]}
  domains: {x: boxes}
  traits: may_select_nothing
  positions: out

nms:
  inputs: Boxes
  outputs: KeepBoxesIdxs
  attrs:
    iou_threshold: [float, 1.0]
  pir: pd_op.nms
  names: {x: Boxes, threshold: iou_threshold, out: KeepBoxesIdxs}

pd_op.multiclass_nms3:
  operands: bboxes scores rois_num?
  attrs:
    score_threshold: f32
    nms_top_k: i32
    keep_top_k: i32
    nms_threshold: [f32, 0.3]
    normalized: [bool, true]
    nms_eta: [f32, 1.0]
    background_label: [i32, 0]
  results: out index nms_rois_num?
  domains: {bboxes: boxes, rois_num: {kind: row_counts, into: bboxes}}
  note: &limits No gradient and no polygons. Scores of rank 2 need the number of boxes in each image, or in a legacy program a LoD.
  traits: may_select_nothing

multiclass_nms3:
  inputs: BBoxes Scores RoisNum?
  outputs: Out Index NmsRoisNum?
  attrs: &multiclass
    score_threshold: float
    nms_top_k: int
    keep_top_k: int
    nms_threshold: [float, 0.3]
    normalized: [bool, true]
    nms_eta: [float, 1.0]
    background_label: [int, 0]
  pir: pd_op.multiclass_nms3
  note: *limits

multiclass_nms2:
  inputs: BBoxes Scores
  outputs: Out Index
  attrs: *multiclass
  pir: pd_op.multiclass_nms3
  one_way: true
  note: &old_limits No gradient and no polygons.

multiclass_nms:
  inputs: BBoxes Scores
  traits: shared_formula
  attrs: *multiclass
  pir: pd_op.multiclass_nms3
  one_way: true
  note: *old_limits

pd_op.matrix_nms:
  operands: bboxes scores
  attrs:
    score_threshold: f32
    nms_top_k: i32
    keep_top_k: i32
    post_threshold: [f32, 0.0]
    use_gaussian: [bool, false]
    gaussian_sigma: [f32, 2.0]
    background_label: [i32, 0]
    normalized: [bool, true]
  results: out index roisnum?
  domains: {bboxes: boxes}
  note: &ties No gradient. Boxes with equal scores stay in their order, which Paddle leaves to an unstable sort.
  traits: may_select_nothing

matrix_nms:
  inputs: BBoxes Scores
  outputs: Out Index RoisNum?
  attrs:
    score_threshold: float
    nms_top_k: int
    keep_top_k: int
    post_threshold: [float, 0.0]
    use_gaussian: [bool, false]
    gaussian_sigma: [float, 2.0]
    background_label: [int, 0]
    normalized: [bool, true]
  pir: pd_op.matrix_nms
  note: *ties

# The regions that a two-stage detector proposes, and their division among the levels of a feature pyramid.

pd_op.generate_proposals:
  operands: scores bbox_deltas im_shape anchors variances
  attrs:
    pre_nms_top_n: i32
    post_nms_top_n: i32
    nms_thresh: f32
    min_size: f32
    eta: f32
    pixel_offset: [bool, true]
  results: rpn_rois rpn_roi_probs rpn_rois_num?
  domains: {im_shape: positive, anchors: boxes, variances: gain}
  note: &no_gradient No gradient.
  traits: may_select_nothing

generate_proposals_v2:
  inputs: Scores BboxDeltas ImShape Anchors Variances
  outputs: RpnRois RpnRoiProbs RpnRoisNum?
  attrs:
    pre_nms_topN: int
    post_nms_topN: int
    nms_thresh: float
    min_size: float
    eta: float
    pixel_offset: [bool, true]
  pir: pd_op.generate_proposals
  note: *no_gradient

generate_proposals:
  inputs: Scores BboxDeltas ImInfo Anchors Variances
  outputs: RpnRois RpnRoiProbs RpnRoisNum?
  traits: shared_formula
  attrs:
    pre_nms_topN: int
    post_nms_topN: int
    nms_thresh: float
    min_size: float
    eta: float
  pir: pd_op.generate_proposals
  names: {im_shape: ImInfo}
  one_way: true
  note: *no_gradient

pd_op.distribute_fpn_proposals:
  operands: fpn_rois rois_num?
  attrs:
    min_level: i32
    max_level: i32
    refer_level: i32
    refer_scale: i32
    pixel_offset: bool
  results: multi_fpn_rois* multi_level_rois_num*? restore_index
  domains: {fpn_rois: boxes, rois_num: {kind: row_counts, into: fpn_rois}}
  note: *no_gradient
  traits: may_select_nothing

distribute_fpn_proposals:
  inputs: FpnRois RoisNum?
  outputs: MultiFpnRois* RestoreIndex MultiLevelRoIsNum*?
  attrs:
    min_level: int
    max_level: int
    refer_level: int
    refer_scale: int
    pixel_offset: [bool, true]
  pir: pd_op.distribute_fpn_proposals
  note: *no_gradient

pd_op.collect_fpn_proposals:
  operands: multi_level_rois* multi_level_scores* multi_level_rois_num*?
  attrs: {post_nms_topn: i32}
  results: fpn_rois rois_num?
  domains: {multi_level_rois: boxes, multi_level_rois_num: {kind: row_counts, into: multi_level_rois}}
  note: &miscount No gradient. Paddle miscounts the images after one that has no boxes; pirtool does not.

collect_fpn_proposals:
  inputs: MultiLevelRois* MultiLevelScores* MultiLevelRoIsNum*?
  outputs: FpnRois RoisNum?
  attrs: {post_nms_topN: int}
  pir: pd_op.collect_fpn_proposals
  note: *miscount

# Pooling each region of an image to one size.

pd_op.roi_pool:
  operands: x boxes boxes_num?
  attrs: {pooled_height: [i32, 1], pooled_width: [i32, 1], spatial_scale: [f32, 1.0]}
  results: out arg_max
  auxiliary: arg_max
  domains: &regions {boxes: boxes, boxes_num: {kind: row_counts, into: boxes}}

roi_pool:
  inputs: X ROIs RoisNum?
  outputs: Out Argmax
  attrs: {pooled_height: [int, 1], pooled_width: [int, 1], spatial_scale: [float, 1.0]}
  pir: pd_op.roi_pool
  names: &names {boxes: ROIs, boxes_num: RoisNum}

pd_op.psroi_pool:
  operands: x boxes boxes_num?
  attrs:
    pooled_height: [i32, 1]
    pooled_width: [i32, 1]
    output_channels: [i32, 1]
    spatial_scale: [f32, 1.0]
  domains: *regions

psroi_pool:
  inputs: X ROIs RoisNum?
  attrs:
    pooled_height: [int, 1]
    pooled_width: [int, 1]
    output_channels: [int, 1]
    spatial_scale: [float, 1.0]
  pir: pd_op.psroi_pool
  names: *names

polygon_box_transform:
  inputs: Input
  outputs: Output
  traits: shared_formula
