"""Buffers that have several names: which writes show through them, and how to end the sharing."""
