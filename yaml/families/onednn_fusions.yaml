# What Paddle's passes for oneDNN write. Translation takes each apart again. Their integer forms are refused.

fused_conv2d:
  inputs: Input Filter Bias? ResidualData?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    padding_algorithm: [string, EXPLICIT]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    data_format: [string, NCHW]
    mkldnn_data_type: [string, float32]
    fuse_activation: [string, ""]
    fuse_residual_connection: [bool, false]
    force_fp32_output: [bool, false]
    use_mkldnn: [bool, true]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
  ignore: &choice use_mkldnn force_fp32_output
  refuse: mkldnn_data_type

fused_conv3d:
  inputs: Input Filter Bias? ResidualData?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    padding_algorithm: [string, EXPLICIT]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    data_format: [string, NCHW]
    mkldnn_data_type: [string, float32]
    fuse_activation: [string, ""]
    fuse_residual_connection: [bool, false]
    force_fp32_output: [bool, false]
    use_mkldnn: [bool, true]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
  ignore: *choice
  refuse: mkldnn_data_type

fused_elementwise_add: &elementwise
  inputs: X Y
  attrs:
    axis: [int, -1]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    fused_output_scale: [float, 1.0]
    fused_unsqueeze2_axes: [ints, []]
    scale_x: [float, 1.0]
    scale_y: [float, 1.0]
    scale_out: [float, 1.0]
    use_mkldnn: [bool, true]
  ignore: use_mkldnn
  refuse: scale_x scale_y scale_out

fused_elementwise_sub: *elementwise

fused_elementwise_mul: *elementwise

fused_elementwise_div: *elementwise

fused_matmul:
  inputs: X Y ResidualData?
  attrs:
    trans_x: [bool, false]
    trans_y: [bool, false]
    matmul_alpha: [float, 1.0]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    fused_output_scale: [float, 1.0]
    fused_reshape_X: [ints, []]
    fused_transpose_X: [ints, []]
    fused_reshape_Y: [ints, []]
    fused_transpose_Y: [ints, []]
    fused_reshape_Out: [ints, []]
    fused_transpose_Out: [ints, []]
    mkldnn_data_type: [string, float32]
    Scale_x: [float, 1.0]
    Scale_y: [float, 1.0]
    Scale_in_eltwise: [float, 0.0]
    Scale_out: [float, 1.0]
    use_mkldnn: [bool, true]
    force_fp32_output: [bool, false]
  ignore: *choice
  refuse: mkldnn_data_type Scale_x Scale_y Scale_in_eltwise Scale_out

fused_softplus:
  inputs: X
  attrs:
    beta: [float, 1.0]
    threshold: [float, 20.0]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    use_mkldnn: [bool, true]
  ignore: threshold use_mkldnn

fused_transpose:
  inputs: X
  outputs: Out XShape?
  attrs:
    axis: ints
    fused_squeeze2_axes: [ints, []]
    fused_unsqueeze2_axes: [ints, []]
    fused_reshape2_shape: [ints, []]
    scale: [float, 1.0]
    shift: [float, 0.0]
    output_data_type: [string, ""]
    use_mkldnn: [bool, true]
  ignore: data_format use_mkldnn
  refuse: scale shift output_data_type
