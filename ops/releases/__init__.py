"""Kernels of the legacy ops that mean something else in other releases than 2.6."""
