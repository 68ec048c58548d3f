"""Running one op on arrays."""
