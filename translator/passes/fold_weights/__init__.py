"""Folds batch norms, scales and biases into the convolution or matrix product before them."""

from pirtool.translator.passes.fold_weights.folding import fold_weights

__all__ = ["fold_weights"]
