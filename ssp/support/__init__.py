"""Checks, limits, workers, results, text and files: plumbing that every layer may import."""
