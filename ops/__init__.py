"""What is known about one op: its signature, types, NumPy kernel and gradient rule."""
