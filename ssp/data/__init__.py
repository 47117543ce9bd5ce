"""Samples and truths, in memory."""
