"""Runs programs of either IR with NumPy."""
