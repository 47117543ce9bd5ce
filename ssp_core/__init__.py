"""Compiled loops: arrays and a random stream in, arrays out. Callers validate."""
