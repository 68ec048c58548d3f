"""Infermeta, kernels and gradient rules: one module for each file in yaml/families."""
