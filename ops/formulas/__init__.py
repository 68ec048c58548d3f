"""Expressions in the `pd` notation that the rules of several PIR ops use."""
