"""Holds generated gradients against finite differences."""
