"""Reading files: bytes become a `Table`, whose layout is inferred, and which becomes tallies."""
