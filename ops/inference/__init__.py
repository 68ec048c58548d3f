"""Infermeta: the types, and the known elements, of an op's results."""
