"""Judges two models that are only meant to be alike, such as a quantised one and its original."""
