"""Counting, subsampling, and whole numbers as text."""
