"""Checks the inputs that a person gives, and generates them where none are given."""
