# Resizing of the spatial axes. In Paddle the attribute interp_method, not the op's name, picks the
# method, so all these ops share one signature and one set of rules.

pd_op.nearest_interp: &pir
  operands: x out_size? size_tensor*? scale_tensor?
  attrs:
    data_format: [str, NCHW]
    out_d: [i32, -1]
    out_h: [i32, -1]
    out_w: [i32, -1]
    scale: [f64s, []]
    interp_method: str
    align_corners: [bool, false]
    align_mode: [i32, 0]
  results: output
  domains: {out_size: positive, size_tensor: positive}

pd_op.bilinear_interp: *pir

pd_op.bicubic_interp: *pir

pd_op.linear_interp: &pir_linear
  <<: *pir
  domains: {out_size: positive, size_tensor: positive}
  note: >-
    With align_mode 0, an axis resized to length 1 takes its centre in Paddle 3.3 and its first element
    in Paddle 2.6. Translation makes up for that.

pd_op.trilinear_interp: *pir_linear

nearest_interp_v2: &v2
  inputs: X OutSize? SizeTensor*? Scale?
  attrs: &v2_attrs
    data_layout: [string, NCHW]
    out_d: [int, 0]
    out_h: [int, 0]
    out_w: [int, 0]
    scale: [floats, []]
    interp_method: [string, bilinear]
    align_corners: [bool, true]
    align_mode: [int, 1]
  pir: pd_op.nearest_interp
  names: {scale_tensor: Scale, data_format: data_layout, output: Out}

bilinear_interp_v2: {<<: *v2, pir: pd_op.bilinear_interp}

bicubic_interp_v2: {<<: *v2, pir: pd_op.bicubic_interp}

linear_interp_v2: {<<: *v2, pir: pd_op.linear_interp}

trilinear_interp_v2: {<<: *v2, pir: pd_op.trilinear_interp}

# The first versions have one scale for all axes. It sets the size, but not the step between samples.
nearest_interp: &v1
  <<: *v2
  attrs: {<<: *v2_attrs, scale: [float, 0.0]}
  one_way: true

bilinear_interp: {<<: *v1, pir: pd_op.bilinear_interp}

bicubic_interp: {<<: *v1, pir: pd_op.bicubic_interp}

linear_interp: {<<: *v1, pir: pd_op.linear_interp}

trilinear_interp: {<<: *v1, pir: pd_op.trilinear_interp}
