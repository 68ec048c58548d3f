"""Reshaping, broadcasting, joining and slicing, as in `paddle.tensor.manipulation`."""
