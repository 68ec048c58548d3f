"""Runs model files outside pirtool, in a process of another Python."""
