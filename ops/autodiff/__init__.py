"""Applies gradient rules, and derives Paddle's `*_grad` ops from them."""
