"""Passes that work around what some runtime lacks or gets wrong. A target lists those that it needs."""
