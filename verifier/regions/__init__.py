"""Cuts out each region where a proof stops, and tests it by itself."""
