"""The numerical work behind `PoissonKingman`. Throughout, t = log x, g = log(x ρ(x)), y = log u."""
