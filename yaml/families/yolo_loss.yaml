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
