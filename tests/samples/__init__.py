"""The table of samples that drives the tests of every op: one module a family."""
