"""Reverse-mode differentiation of PIR programs."""
