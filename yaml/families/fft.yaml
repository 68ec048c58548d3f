# Fourier transforms, and cutting a signal into frames.

pd_op.fft_c2c:
  operands: x
  attrs: {axes: i64s, normalization: str, forward: bool}
  traits: complex_gradient

fft_c2c:
  inputs: X
  attrs: {axes: longs, normalization: string, forward: bool}
  pir: pd_op.fft_c2c

pd_op.fft_r2c:
  operands: x
  attrs: {axes: i64s, normalization: str, forward: bool, onesided: bool}
  traits: complex_gradient

fft_r2c:
  inputs: X
  attrs: {axes: longs, normalization: string, forward: bool, onesided: bool}
  pir: pd_op.fft_r2c

pd_op.fft_c2r:
  operands: x
  attrs: {axes: i64s, normalization: str, forward: bool, last_dim_size: [i64, 0]}
  traits: complex_gradient

fft_c2r:
  inputs: X
  attrs: {axes: longs, normalization: string, forward: bool, last_dim_size: [long, 0]}
  pir: pd_op.fft_c2r

pd_op.frame:
  operands: x
  attrs: {frame_length: i32, hop_length: i32, axis: [i32, -1]}
  traits: moves_elements
  linear: x

frame:
  inputs: X
  attrs: {frame_length: int, hop_length: int, axis: [int, -1]}
  pir: pd_op.frame

pd_op.overlap_add:
  operands: x
  attrs: {hop_length: i32, axis: [i32, -1]}
  linear: x

overlap_add:
  inputs: X
  attrs: {hop_length: int, axis: [int, -1]}
  pir: pd_op.overlap_add

pd_op.stft:
  operands: x window
  attrs: {n_fft: i32, hop_length: i32, normalized: bool, onesided: bool}

stft:
  inputs: X Window
  attrs: {n_fft: int, hop_length: int, normalized: bool, onesided: bool}
  pir: pd_op.stft
