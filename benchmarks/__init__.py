"""Speed and memory, beside real Paddle."""
