"""Samples and truths."""
