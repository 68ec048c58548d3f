"""Shows that two programs are equal for all inputs, by giving equal values one node of a shared graph."""
