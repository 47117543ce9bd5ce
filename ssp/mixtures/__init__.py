"""Normal mixtures under a Gibbs prior."""
