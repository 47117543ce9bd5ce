"""Priors. Each named family has a file; families.py lists them.

interface.py is what a family states, and base.py the calls that follow from that. The folders hold
what Gibbs priors share, and the work behind mixed, Poisson-Kingman and users' own priors.
"""
