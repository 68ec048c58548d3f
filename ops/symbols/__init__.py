"""Sizes that are not known before a program runs."""
