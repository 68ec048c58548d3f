"""Compares two programs, and explains a difference."""
