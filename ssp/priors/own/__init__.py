"""Priors from users' own functions."""
