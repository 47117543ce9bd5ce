"""Whether a prior is consistent: by theorem, by simulation, and along a sample."""
