"""Enumeration of small partitions."""

from collections import Counter
from math import factorial, prod


def set_partitions(n):
    """Every labelling of n draws by order of first appearance."""
    labellings = [()]
    for _ in range(n):
        labellings = [(*old, j) for old in labellings for j in range(max(old, default=-1) + 2)]
    return labellings


def integer_partitions(n, largest=None):
    """Every descending tuple of positive counts that sums to n."""
    if n == 0:
        return [()]
    firsts = range(1, min(n, largest or n) + 1)
    return [(first, *rest) for first in firsts for rest in integer_partitions(n - first, first)]


def arrangements(counts):
    """How many set partitions have these block sizes."""
    repeats = Counter(counts).values()
    return factorial(sum(counts)) // prod(map(factorial, [*counts, *repeats]))
