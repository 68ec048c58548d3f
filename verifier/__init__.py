"""Runs programs with NumPy and compares what they compute."""
