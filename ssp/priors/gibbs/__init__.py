"""What all Gibbs priors share: `Gibbs` itself is in family.py."""
