"""Samples from a truth, as counts."""
