"""Linear algebra, as in `paddle.linalg`."""
