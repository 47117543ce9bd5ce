"""Fitting priors to counts, and forecasting new species."""
