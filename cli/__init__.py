"""The pirtool command."""
