"""Translate, differentiate and verify PaddlePaddle programs without Paddle."""

__version__ = "0.1.0"
