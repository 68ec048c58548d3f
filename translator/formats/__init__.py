"""Readers and writers of program and weight files."""
