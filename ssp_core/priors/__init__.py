"""Urns, the law of the number of species, and the integrals behind some families."""
