"""Numerical methods that know nothing of priors."""
