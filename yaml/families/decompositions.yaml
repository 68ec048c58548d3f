# Singular values, eigenvalues and QR.

pd_op.svd:
  operands: x
  attrs: {full_matrices: [bool, false]}
  results: u s vh
  note: No gradient flows through the vectors that `full_matrices` adds, or the phase of a complex one.
  traits: free_choice complex_gradient

svd:
  inputs: X
  outputs: U S VH
  attrs: {full_matrices: [bool, false]}
  pir: pd_op.svd

pd_op.svdvals:
  operands: x
  results: s

pd_op.qr:
  operands: x
  attrs: {mode: [str, reduced]}
  results: q r
  note: No gradient flows through the columns that the mode `complete` adds.
  traits: free_choice complex_gradient

qr:
  inputs: X
  outputs: Q R
  attrs: {mode: [string, reduced]}
  pir: pd_op.qr

pd_op.eigh:
  operands: x
  attrs: {UPLO: [str, L]}
  results: out_w out_v
  note: Only one triangle is read, and gets the whole gradient. None flows through the phase of a complex vector.
  traits: free_choice complex_gradient

eigh:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  attrs: {UPLO: [string, L]}
  pir: pd_op.eigh
  names: &eigen {out_w: Eigenvalues, out_v: Eigenvectors}

pd_op.eigvalsh:
  operands: x
  attrs: {uplo: [str, L], is_test: [bool, false]}
  results: eigenvalues eigenvectors
  traits: free_choice

eigvalsh:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  attrs: {UPLO: [string, L], is_test: [bool, false]}
  pir: pd_op.eigvalsh

pd_op.eig:
  operands: x
  results: out_w out_v
  note: No gradient flows through the phase of a complex vector.
  traits: free_choice complex_gradient

eig:
  inputs: X
  outputs: Eigenvalues Eigenvectors
  pir: pd_op.eig
  names: *eigen

pd_op.eigvals: {operands: x, traits: free_choice}
eigvals: {inputs: X, pir: pd_op.eigvals}
