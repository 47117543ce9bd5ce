"""Oracles and statistical checks that the tests share."""
