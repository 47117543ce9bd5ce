"""Priors, laws and truths written as text. They are parsed, never evaluated."""
