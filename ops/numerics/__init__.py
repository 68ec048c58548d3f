"""NumPy arithmetic that the kernels of several ops use."""
