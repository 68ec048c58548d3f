"""PIR: operations over SSA values."""
