"""The numerical work behind the two mixed families."""
