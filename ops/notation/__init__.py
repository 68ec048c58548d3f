"""The `pd` notation, in which every rule is written."""
