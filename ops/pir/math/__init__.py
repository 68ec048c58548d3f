"""Arithmetic, element by element, as in `paddle.tensor.math`."""
