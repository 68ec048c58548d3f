"""Formulas that a legacy op's kernel and its translation share, one module a family.

A fault in one is on both sides of a diff, so each such op has the trait `shared_formula`, is listed as
trusted, and needs an answer that Paddle recorded. tests/ops/test_shared.py holds that nothing else is shared.
"""
