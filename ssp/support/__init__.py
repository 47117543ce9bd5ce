"""Checks, progress, threads, text and files: plumbing that every layer may import."""
