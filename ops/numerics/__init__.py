"""Arithmetic that the rules of several ops share. No module here registers an op."""
