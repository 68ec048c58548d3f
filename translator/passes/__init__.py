"""Rewrites from PIR to PIR."""
